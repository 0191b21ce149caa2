package observe

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

func ruleFor(command string, site schema.Site) string {
	script := shell.Parse(command, site.Place())
	respell(&site, script)
	return floor.Judge(script, &site).Rule
}

func TestNamesAreComparedAsTheFileSystemDoes(t *testing.T) {
	home := slashed(t.TempDir())
	for _, dir := range []string{".ssh", "shop/build", "work"} {
		if err := os.MkdirAll(filepath.Join(home, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	site := schema.Site{Dir: home + "/shop", Project: home + "/shop", Home: home}
	for _, c := range []struct{ command, exact, folded string }{
		{"cat ~/.SSH/deploy", "", floor.SecretAccess},
		{"echo > .Claude/Settings.json", "", floor.WiringTamper},
		{"RM -rf ~/work", "", floor.OutsideDestruction},
		{"rm -rf ~/SHOP/build", floor.OutsideDestruction, ""},
		{"cd ../Shop && rm -rf build", floor.OutsideDestruction, ""},
	} {
		for folds, want := range map[bool]string{false: c.exact, true: c.folded} {
			site.FoldsCase = folds
			if got := ruleFor(c.command, site); got != want {
				t.Errorf("%s, ignoring case %t: got %q, want %q", c.command, folds, got, want)
			}
		}
	}
}

func TestGitBashPathsAreOnTheirDrive(t *testing.T) {
	site := schema.Site{Dir: "C:/Users/dev/shop", Project: "C:/Users/dev/shop", Home: "C:/Users/dev"}
	for command, want := range map[string]string{
		"rm -rf /c/Users/dev/shop/build":         "",
		"rm -rf c:/Users/dev/shop/build":         "",
		"cd /c/Users/dev/shop && rm -rf build":   "",
		"rm -rf /d/Users/dev/shop/build":         floor.OutsideDestruction,
		"cat /c/Users/dev/.ssh/deploy":           floor.SecretAccess,
		"echo > /c/Users/dev/.harness/rules/new": floor.PolicyWrite,
	} {
		if got := ruleFor(command, site); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestIgnoresCaseAsksTheFileSystem(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "shop"), 0o700); err != nil {
		t.Fatal(err)
	}
	// Only where case matters can a second directory have the same name in capitals.
	want := os.Mkdir(filepath.Join(dir, "SHOP"), 0o700) != nil
	if got := ignoresCase(slashed(filepath.Join(dir, "shop"))); got != want {
		t.Errorf("got %t, want %t", got, want)
	}
}
