package observe

import (
	"slices"
	"strings"
	"testing"

	"github.com/harness/harness/schema/fingerprint"
	"github.com/harness/harness/schema/shell"
)

func TestWhichCommandsAreChecks(t *testing.T) {
	t.Parallel()
	checks := []string{
		"go test ./...", "cd web && npm run lint 2>&1 | tail", "python3 -m pytest -x", "pytest", "make", "cargo clippy", "./run_tests.sh",
		"sh test.sh", "node --test", "npx vitest run", "mvn clean install test", "timeout 60 bash scripts/check.sh", "yarn test:unit",
	}
	others := []string{
		"grep -r test .", "test -f x", "cat test.sh", "npm ci", "npm install jest", "git checkout test", "make clean", "ls tests",
		"python3 -c 'print(\"a test\")'", "go get gotest.tools", "node server.js",
	}
	for _, command := range slices.Concat(checks, others) {
		if got := slices.ContainsFunc(shell.Parse(command, shell.Place{Dir: "/p"}).Commands, isCheck); got != slices.Contains(checks, command) {
			t.Errorf("%q is a check: %v", command, got)
		}
	}
}

func TestLongFailuresAreToldApartByTheirEnds(t *testing.T) {
	t.Parallel()
	of := func(end string) string {
		return fingerprint.Of("make", 1, nil, bothEnds(strings.Repeat("ok some package\n", 2000)+end))
	}
	if first := of("FAIL TestA (0.1s)"); first != of("FAIL TestA (12.75s)") || first == of("FAIL TestB (0.1s)") {
		t.Error("the fingerprint must follow the failing test, and not its duration")
	}
}
