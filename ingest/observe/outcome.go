package observe

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/fingerprint"
	"github.com/harness/harness/schema/shell"
)

const maxSearchedBytes = 1 << 20

// noteOutcome records how a finished command came out: whether it was a check, and how it failed.
func (o *Observation) noteOutcome(script *shell.Script) {
	e := o.Event
	if slices.ContainsFunc(script.Commands, isCheck) {
		o.effect().Check = true
		if output := e.Text.Output; e.Kind == schema.ToolFailure && len(output) > schema.InlineBytes && len(output) <= maxSearchedBytes {
			// Masking comes first: half a secret would no longer be recognised.
			e.Text.Telling = handoff.TellingLines(o.Secrets.Stored(output))
		}
	}
	if e.Kind == schema.ToolFailure && !e.Imported() {
		exit := cmp.Or(e.Facts.Tool.Exit, new(-1))
		o.effect().Failure = fingerprint.Of(e.Facts.Tool.CommandID, *exit, nil, o.Secrets.Stored(bothEnds(e.Text.Output)))
	}
}

// bothEnds puts the last lines of a long output ahead of its first, since a
// fingerprint reads only the start, and two failures often differ only at the end.
func bothEnds(output string) string {
	const endBytes, windowBytes = 700, 16 << 10
	if len(output) <= 2*endBytes {
		return output
	}
	// Normalising comes first, or the cut would move with the length of a duration.
	end := fingerprint.Normalize(output[max(0, len(output)-windowBytes):])
	return end[max(0, len(end)-endBytes):] + "\n" + output[:min(len(output), windowBytes)]
}

const (
	checkers = "pytest jest vitest mocha ava tap rspec phpunit pest tox nox ctest bats tsc eslint biome ruff flake8 pylint mypy pyright " +
		"golangci-lint staticcheck shellcheck rubocop make gmake ninja"
	// runners take the name of what to run as an operand.
	runners = "go cargo npm pnpm yarn bun deno npx bunx uv uvx poetry pipenv hatch pdm python python2 python3 node tsx ruby php perl sh bash zsh " +
		"just task mise rake bundle mvn mvnw gradle gradlew dotnet swift mix zig sbt bazel cmake meson composer flutter dart cabal stack dune lein"
	checkWords = "test tests unittest nextest spec specs check checks typecheck lint clippy vet analyze verify build compile ci e2e"
	setupWords = "install i add remove uninstall get init new create clean"
)

// isCheck reports whether a command tests, lints or builds.
func isCheck(c shell.Command) bool {
	switch {
	case c.Program == "test" || c.Program == "":
		return false
	case namesCheck(c.Program) && !shell.Listed("make gmake", c.Program):
		return true
	case !shell.Listed(runners, c.Program) && !shell.Listed(checkers, c.Program):
		return false
	}
	_, first, _ := c.Subcommand()
	if shell.Listed(setupWords, first) && !shell.Listed("mvn mvnw gradle gradlew", c.Program) || first == "ci" && c.Program == "npm" {
		return false
	}
	return shell.Listed(checkers, c.Program) || slices.ContainsFunc(c.Args, func(arg shell.Word) bool {
		return !strings.ContainsAny(arg.Text, " \n") && namesCheck(path.Base(arg.Text))
	})
}

func namesCheck(name string) bool {
	if shell.Listed(checkers, name) {
		return true
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-_.:", r) }) {
		if shell.Listed(checkWords, word) {
			return true
		}
	}
	return false
}
