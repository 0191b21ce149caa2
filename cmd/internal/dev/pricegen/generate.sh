#!/usr/bin/env bash
# Rewrites schema/prices/builtin.json from these releases of the two catalogues. Run it as `make prices`.
set -euo pipefail
genai=@pydantic/genai-prices@0.1.13
pi=@earendil-works/pi-ai@1.11.0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(
  cd "$work"
  npm pack --silent "$genai" "$pi" >/dev/null
  tar xzf pydantic-*.tgz
  # The package holds its table as JavaScript.
  node -p 'JSON.stringify(process.argv.slice(1).map((providerId) => require("./package/dist/index.cjs").findProvider({ providerId })))' \
    anthropic openai google >genai.json
)
go run ./cmd/internal/dev/pricegen "$work/genai.json" "$work"/earendil-*.tgz schema/prices/builtin.json
