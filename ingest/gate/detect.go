package gate

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/gate/checks"
)

// Detect proposes the lint and test commands of the project at root; either may be nil. A
// Makefile's targets come first, since they are what the project's own people run.
func Detect(root string) (lint, test []string) {
	for _, detect := range []func(project) (lint, test []string){detectMake, detectGo, detectRust, detectNode, detectPython} {
		foundLint, foundTest := detect(project(root))
		if lint == nil {
			lint = foundLint
		}
		if test == nil {
			test = foundTest
		}
	}
	return lint, test
}

// project is a project's top directory.
type project string

func (p project) has(patterns ...string) bool {
	entries, _ := os.ReadDir(string(p))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, entry.Name())
			return matched
		})
	})
}

func (p project) text(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		all.WriteString(checks.Read(string(p), name) + "\n")
	}
	return all.String()
}

func detectMake(p project) (lint, test []string) {
	makefile := p.text("GNUmakefile", "Makefile", "makefile")
	target := func(names ...string) []string {
		for _, name := range names {
			if regexp.MustCompile(`(?m)^(?:[\w-]+ +)*` + name + `(?: +[\w-]+)* *::?(?:[^=:]|$)`).MatchString(makefile) {
				return []string{"make", name}
			}
		}
		return nil
	}
	return target("lint"), target("test", "check")
}

func detectGo(p project) (lint, test []string) {
	if !p.has("go.mod") {
		return nil, nil
	}
	lint = []string{"go", "vet", "./..."}
	if p.has(".golangci.*") {
		lint = []string{"golangci-lint", "run"}
	}
	return lint, []string{"go", "test", "./..."}
}

func detectRust(p project) (lint, test []string) {
	if !p.has("Cargo.toml") {
		return nil, nil
	}
	return []string{"cargo", "clippy", "--all-targets"}, []string{"cargo", "test"}
}

func detectNode(p project) (lint, test []string) {
	if !p.has("package.json") {
		return nil, nil
	}
	manifest := gjson.Parse(p.text("package.json"))
	manager, _, _ := strings.Cut(manifest.Get("packageManager").Str, "@")
	switch {
	case manager == "pnpm" || p.has("pnpm-lock.yaml"):
		manager = "pnpm"
	case manager == "yarn" || p.has("yarn.lock"):
		manager = "yarn"
	case manager == "bun" || p.has("bun.lock*"):
		manager = "bun"
	default:
		manager = "npm"
	}
	switch {
	case manifest.Get("scripts.lint").Exists():
		lint = []string{manager, "run", "lint"}
	case manifest.Get("scripts.typecheck").Exists():
		lint = []string{manager, "run", "typecheck"}
	case p.has("eslint.config.*", ".eslintrc*"):
		lint = []string{"npx", "--no-install", "eslint"}
	case p.has("tsconfig.json"):
		lint = []string{"npx", "--no-install", "tsc", "--noEmit"}
	}
	// `npm init` writes a test script that only fails.
	if script := manifest.Get("scripts.test").Str; script != "" && !strings.Contains(script, "no test specified") {
		test = []string{manager, "run", "test"}
	}
	return lint, test
}

func detectPython(p project) (lint, test []string) {
	if !p.has("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "pytest.ini", "conftest.py", "test_*.py") {
		return nil, nil
	}
	var runner []string
	switch {
	case p.has("uv.lock"):
		runner = []string{"uv", "run"}
	case p.has("poetry.lock"):
		runner = []string{"poetry", "run"}
	}
	settings := p.text("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
	switch {
	case p.has("ruff.toml", ".ruff.toml") || strings.Contains(settings, "ruff"):
		lint = slices.Concat(runner, []string{"ruff", "check"})
	case p.has(".flake8") || strings.Contains(settings, "flake8"):
		lint = slices.Concat(runner, []string{"flake8"})
	}
	if p.has("pytest.ini", "conftest.py", "test_*.py", "tests", "test") || strings.Contains(settings, "pytest") {
		test = slices.Concat(runner, []string{"pytest"})
	}
	return lint, test
}
