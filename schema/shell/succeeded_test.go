package shell_test

import (
	"testing"

	"github.com/harness/harness/schema/shell"
)

func TestSuccessOfALineProvesOnlySomeCommands(t *testing.T) {
	for command, proves := range map[string]bool{
		"go test ./...": true, "cd a && go test 2>&1 && echo ok": true, "echo a; (timeout 9 go test)": true, "yes | go test": true,
		"CI=1 go test $(go list ./...)": true, "set -o pipefail && go test | tail": true, "set -e\ngo test\necho ok": true, "bash -lc 'go test'": true,
		"echo go test": false, "go test | tail": false, "go test || true": false, "true || go test": false, "go test; echo $?": false,
		"! go test": false, "go test &": false, `echo "$(go test)"`: false, "cat <(go test)": false, "sh -c 'go test || true'": false,
		"if false; then go test; fi": false, "f() { go test; }": false, "set -e; set +e; go test; :": false, "set -e; go test && :; :": false,
		"eval 'go test || x=1'": false, "trap 'go test' USR1": false, "go test '": false,
	} {
		if shell.Succeeded(command).Runs("go test") != proves {
			t.Errorf("%q proves `go test`: want %t", command, proves)
		}
	}
}
