package edits

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/schema"
)

func patchOf(edits ...Edit) string {
	var text schema.Text
	Store(&text, edits, func(text string) string { return text })
	return text.Patch
}

func TestGitAppliesTheStoredPatch(t *testing.T) {
	dir := t.TempDir()
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "}\n", "\n", "long line\n", "c\r\n"}), 0, 12)
	rapid.Check(t, func(r *rapid.T) {
		text := func(name string) string { return strings.Join(lines.Draw(r, name), "") }
		start, end := text("start"), text("end")+rapid.SampledFrom([]string{"", "unended"}).Draw(r, "last")
		before, after := start+text("old")+end, start+text("new")+end
		if before == after {
			return
		}
		patch := "--- a/file\n+++ b/file\n" + patchOf(Between("file", before, after))
		for name, content := range map[string]string{"file": before, "patch": patch} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				r.Fatal(err)
			}
		}
		_, err := git.Run(t.Context(), dir, "apply", "--whitespace=nowarn", "patch")
		if got, _ := os.ReadFile(filepath.Join(dir, "file")); err != nil || string(got) != after {
			r.Fatalf("%v: got %q, want %q, from\n%s", err, got, after, patch)
		}
	})
}

func TestAChangeAmongRepeatedLinesKeepsItsContext(t *testing.T) {
	const end = "a\na\na\na\n"
	patch := patchOf(Between("file", "a\n\n"+end, "\na\n"+end))
	if !strings.HasSuffix(patch, " a\n a\n a\n") {
		t.Errorf("the hunk ends without context:\n%s", patch)
	}
}

func TestAPatchIsReadFileByFile(t *testing.T) {
	edits := FromPatch("*** Begin Patch\n*** Add File: new.go\n+one\n*** Update File: old.go\n*** Move to: moved.go\n" +
		"@@ func f\n kept\n-was\n+is\n*** End of File\n *** Delete File: gone.go\n*** End Patch\n+stray\n")
	if len(edits) != 3 || edits[1].From != "old.go" || edits[1].Path != "moved.go" || edits[2].Op != schema.EditDelete {
		t.Fatalf("got %+v", edits)
	}
	if got, want := patchOf(edits...), "@@ -0,0 +1,1 @@\n+one\n@@\n kept\n-was\n+is\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
