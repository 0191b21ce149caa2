package check

import (
	"strings"
	"sync"

	"github.com/harness/harness/schema"
)

// A tool is a program that checks.
type tool struct {
	// commands are the ways to call it, with commas between. Each is a program and perhaps a subcommand.
	commands       string
	name, language string
	kind           schema.CheckKind
	// dialects names those that its output is read in.
	dialects string
	// needs lists options of which one must be given for it to check, and not to change files.
	needs string
	// silent says that it prints nothing when all is well, and alwaysZero that it exits 0 whatever it finds.
	silent, alwaysZero bool
}

func allTools() []tool {
	const test, lint, types, format, build = schema.CheckTest, schema.CheckLint, schema.CheckTypes, schema.CheckFormat, schema.CheckBuild
	const biome = "biome biome-error count"
	return []tool{
		{commands: "go test,gotestsum", name: "go", language: "go", kind: test, dialects: "go-test go-build"},
		{commands: "go build", name: "go", language: "go", kind: build, dialects: "go-build", silent: true},
		{commands: "go vet", name: "go", language: "go", kind: lint, dialects: "go-build", silent: true},
		{commands: "golangci-lint run", language: "go", kind: lint, dialects: "golangci-lint go-build"},
		{commands: "staticcheck,fieldalignment,modernize,errcheck,revive", language: "go", kind: lint, dialects: "go-build", silent: true},
		{commands: "gofmt,gofumpt,goimports", language: "go", kind: format, dialects: "gofmt go-build", needs: "-l -d", alwaysZero: true},

		{commands: "node,tsx", name: "node", language: "js", kind: test, dialects: "node node-stack", needs: "--test"},
		{commands: "jest", language: "js", kind: test, dialects: "jest"},
		{commands: "vitest,vitest run", language: "js", kind: test, dialects: "vitest"},
		{commands: "mocha", language: "js", kind: test, dialects: "mocha"},
		{commands: "playwright test", language: "js", kind: test, dialects: "playwright"},
		{commands: "bun test", language: "js", kind: test, dialects: "bun"},
		{commands: "deno test", language: "js", kind: test, dialects: "deno tsc"},
		{commands: "ava,tap,cypress run", language: "js", kind: test, dialects: "node mocha"},
		{commands: "tsc,vue-tsc,tsgo,deno check", name: "tsc", language: "js", kind: types, dialects: "tsc", silent: true},
		{commands: "svelte-check", language: "js", kind: types, dialects: "pyright"},
		{commands: "eslint,next lint", name: "eslint", language: "js", kind: lint, dialects: "eslint", silent: true},
		{commands: "biome check,biome lint,biome ci", language: "js", kind: lint, dialects: biome},
		{commands: "oxlint,stylelint,deno lint", language: "js", kind: lint, dialects: "count eslint"},
		{commands: "prettier", language: "js", kind: format, dialects: "prettier", needs: "--check -c -l --list-different"},
		{
			commands: "vite build,next build,astro build,docusaurus build,webpack,tsup,bun build",
			language: "js", kind: build, dialects: "bundler tsc",
		},

		{commands: "pytest,py.test", name: "pytest", language: "python", kind: test, dialects: "pytest"},
		{commands: "unittest,manage.py test", name: "unittest", language: "python", kind: test, dialects: "unittest unittest-ok"},
		{commands: "ruff check,flake8,pylint", language: "python", kind: lint, dialects: "ruff count"},
		{commands: "ruff format,black,isort", language: "python", kind: format, dialects: "black", needs: "--check --diff --check-only"},
		{commands: "mypy", language: "python", kind: types, dialects: "mypy"},
		{commands: "pyright,basedpyright,ty check", language: "python", kind: types, dialects: "pyright ruff"},

		{commands: "cargo test,cargo nextest", language: "rust", kind: test, dialects: "cargo-test cargo-build"},
		{commands: "cargo build,cargo check", language: "rust", kind: build, dialects: "cargo-build cargo-finished"},
		{commands: "cargo clippy", language: "rust", kind: lint, dialects: "cargo-build cargo-finished"},
		{commands: "cargo fmt", language: "rust", kind: format, dialects: "rustfmt", needs: "--check"},

		{commands: "dart test,flutter test", name: "dart", language: "dart", kind: test, dialects: "dart-test"},
		{commands: "dart analyze,flutter analyze", name: "dart", language: "dart", kind: lint, dialects: "dart-analyze"},
		{commands: "dart format", language: "dart", kind: format, needs: "--set-exit-if-changed"},
		{commands: "flutter build", language: "dart", kind: build, dialects: "bundler compiler jvm"},

		{commands: "dotnet test", language: "dotnet", kind: test, dialects: "dotnet-test compiler"},
		{commands: "dotnet build", language: "dotnet", kind: build, dialects: "compiler"},
		{commands: "swift test,mix test,rails test,ctest,bats", kind: test, dialects: "tests compiler node"},
		{commands: "swift build,ninja,zig build,mix compile", kind: build, dialects: "compiler"},
		{commands: "cmake", kind: build, dialects: "compiler", needs: "--build"},
		{commands: "rspec", language: "ruby", kind: test, dialects: "rspec"},
		{commands: "phpunit,pest,artisan test", name: "phpunit", language: "php", kind: test, dialects: "phpunit"},
		{commands: "markdownlint,markdownlint-cli2", name: "markdownlint", language: "markdown", kind: lint, dialects: "markdownlint"},
		{
			commands: "rubocop,shellcheck,phpstan,pre-commit run,commitlint,actionlint,yamllint,hadolint,swiftlint",
			kind:     lint, dialects: "linters compiler",
		},
	}
}

// tools finds a tool by one of its commands.
var tools = sync.OnceValue(func() map[string]*tool {
	byCommand := map[string]*tool{}
	for _, t := range allTools() {
		for command := range strings.SplitSeq(t.commands, ",") {
			named := t
			if named.name == "" {
				named.name, _, _ = strings.Cut(command, " ")
			}
			byCommand[command] = &named
		}
	}
	return byCommand
})

// runnerLanguage recognises the programs that run a project's named scripts, and gives their language if they have one.
func runnerLanguage(program string) (language string, isRunner bool) {
	switch program {
	case "npm", "pnpm", "yarn", "bun", "deno", "turbo", "nx", "lerna", "ng", "react-scripts":
		return "js", true
	case "tox", "nox", "hatch", "poe":
		return "python", true
	case "gradle", "gradlew", "mvn", "mvnw", "sbt":
		return "jvm", true
	case "make", "gmake", "just", "task", "mise", "rake", "composer", "melos",
		"bazel", "meson", "xcodebuild", "cabal", "stack", "dune", "lein":
		return "", true
	}
	return "", false
}
