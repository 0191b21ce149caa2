package observe

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema/policy"
)

func writePolicyFile(t *testing.T, path, text string, modified time.Time) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, touched := range []string{path, filepath.Dir(path)} {
		if err := os.Chtimes(touched, modified, modified); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPoliciesNoticeEveryChange(t *testing.T) {
	home, root := t.TempDir(), t.TempDir()
	policies := NewPolicies(home, redact.New(nil))
	seen := []string{policies.Snapshot(root).Hash}
	if seen[0] != "" {
		t.Fatalf("hash without files = %q", seen[0])
	}
	old, now := time.Now().Add(-time.Hour), time.Now().Add(time.Second)
	for _, step := range []struct {
		path, text string
		modified   time.Time
	}{
		{filepath.Join(home, "config.json"), `{"grind": {"maxLoops": 1}}`, old},
		{filepath.Join(root, ".harness/config.json"), `{"grind": {"maxLoops": 2}}`, old},
		{filepath.Join(root, ".harness/rules/a.md"), "---\non: push\nrequire: gate(test)\notherwise: deny\n---", old},
		{filepath.Join(root, ".harness/rules/b.MD"), "malformed", old.Add(time.Second)},
		{filepath.Join(root, ".harness/config.json"), `{"grind": {"maxLoops": 3}}`, old.Add(time.Second)},
	} {
		writePolicyFile(t, step.path, step.text, step.modified)
		first, again := policies.Snapshot(root), policies.Snapshot(root)
		if slices.Contains(seen, first.Hash) || &first.Files[0] != &again.Files[0] {
			t.Errorf("after writing %s: the change was missed, or the files were read twice", step.path)
		}
		seen = append(seen, first.Hash)
	}

	// Two writes of one size within one tick of the file system's clock.
	writePolicyFile(t, filepath.Join(home, "config.json"), `{"grind": {"maxLoops": 4}}`, now)
	if policies.Snapshot("").Files.Resolve(nil, policy.Flags{}).Grind.MaxLoops != 4 || policies.byRoot[""].cacheable && time.Since(now) < coarsestFileClock {
		t.Error("a file that was just written is trusted not to change")
	}
}

func TestPoliciesNameWhatCannotBeRead(t *testing.T) {
	user := t.TempDir()
	home := filepath.Join(user, policy.Dir)
	writePolicyFile(t, filepath.Join(home, "config.json/inside"), "", time.Now())
	writePolicyFile(t, filepath.Join(home, "rules/README.md"), "about our rules", time.Now())

	// The user's own directory is no project, though it holds a .harness.
	problems := NewPolicies(home, redact.New(nil)).Snapshot(user).Files.Problems()
	if len(problems) != 1 || problems[0].Error() != "~/.harness/config.json: not a regular file" {
		t.Errorf("problems = %v", problems)
	}
}

func TestPolicySecretsStayOutOfTheLogAndReachTheCommand(t *testing.T) {
	home := t.TempDir()
	writePolicyFile(t, filepath.Join(home, "config.json"), `{"grind": {"testCommand": ["env", "DB=pg://u:hunter2@h", "make"]}}`, time.Now())
	policies := NewPolicies(home, redact.New(nil))
	files := policies.Snapshot("").Files
	if strings.Contains(string(files.Canonical()), "hunter2") {
		t.Errorf("recorded: %s", files.Canonical())
	}
	if argv := policies.Unmask(files.Resolve(nil, policy.Flags{}).Grind.TestCommand); !slices.Equal(argv, []string{"env", "DB=pg://u:hunter2@h", "make"}) {
		t.Errorf("to run: %q", argv)
	}
}
