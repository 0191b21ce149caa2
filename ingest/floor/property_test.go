package floor_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

var secrets = redact.New([]byte("key of the test machine"))

// Each is built from halves, so that no scanner takes this file for a leak.
var sampleSecrets = []string{
	"ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8",
	"AKIA" + "Q7W3E9R5T1Y8U2I4",
	"Zx9Qw3Er7Ty1Ui5Op" + "2As8Df4Gh6Jk0LmNbVc",
	"Zx9Qw3Er7Ty1/Ui5Op" + "2As8Df4+Gh6Jk/0LmNbVc",
}

// masked redacts a script in place and returns the site that is stored with it.
func masked(script *shell.Script) *schema.Site {
	site := shop()
	floor.Redact(script, site, secrets.Stored, func(path string) string { return secrets.Mask(path, redact.Shaped, nil) })
	return site
}

func TestRedactionNeverChangesAVerdict(t *testing.T) {
	all := examples(t)
	rapid.Check(t, func(t *rapid.T) {
		for range 40 {
			command := rapid.SampledFrom(all).Draw(t, "example").command
			secret := rapid.SampledFrom(sampleSecrets).Draw(t, "secret")
			glue := rapid.SampledFrom([]string{"%s", "/%s", "%s/", "/%s/", " %s ", " --token=%s ", "=%s"}).Draw(t, "glue")
			at := rapid.IntRange(0, len(command)).Draw(t, "at")
			command = command[:at] + fmt.Sprintf(glue, secret) + command[at:]

			script := parse(command, shop())
			before, commands := floorVerdict(script, shop()), len(script.Commands)
			if after := floorVerdict(script, masked(script)); after != before || len(script.Commands) != commands {
				structure, _ := json.Marshal(script)
				t.Fatalf("%s\n%s became %s\n%s", command, before, after, structure)
			}
		}
	})
}

func TestTheStructureKeepsNoSecretThatTheTextWouldLose(t *testing.T) {
	for _, c := range []struct{ command, secret string }{
		{"curl -H 'Authorization: Bearer hunter2hunter2' https://api.example.test", "hunter2hunter2"},
		{"deploy --password hunter2hunter2", "hunter2hunter2"},
		{"deploy --token=hunter2/hunter2", "hunter2"},
		{`DB_PASSWORD=hunter2hunter2; mysql "-p$DB_PASSWORD"`, "hunter2hunter2"},
		{"git clone https://dev:hunter2hunter2@git.example.test/shop", "hunter2hunter2"},
		{"rm -rf /opt/" + sampleSecrets[3], "Ui5Op2As8Df4"},
		{"cd " + sampleSecrets[0] + " && ls > " + sampleSecrets[0], sampleSecrets[0]},
	} {
		script := parse(c.command, shop())
		masked(script)
		if structure, _ := json.Marshal(script); strings.Contains(string(structure), c.secret) {
			t.Errorf("%s\nis stored as %s", c.command, structure)
		}
	}
}

func TestHugeAndDeepCommandsAreStillJudged(t *testing.T) {
	const size, tail = 256 << 10, "\nrm -rf /opt/x"
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	for name, command := range map[string]string{
		"statements":    fill("ls -l src; "),
		"pipelines":     fill("ls | wc -l\n"),
		"and-list":      fill("true && ") + "true",
		"pipeline":      fill("cat | ") + "cat",
		"arguments":     "touch " + fill("file "),
		"one word":      "echo " + fill(`a"b"$c`),
		"heredoc":       "cat > f <<'E'\n" + fill("line of text\n") + "E",
		"inline code":   "python3 - <<'E'\n" + fill("x = '.abc/d', 'e'\n") + "E",
		"directories":   fill("cd a; ls; "),
		"doubling":      "a=xx; " + fill("a=$a$a; "),
		"appending":     "a=(x); " + fill("a+=(y); "),
		"braces":        "echo " + fill("{a,b}"),
		"wrappers":      fill("sudo ") + "ls",
		"evals":         fill("eval ") + "ls",
		"finds":         fill("find a b -exec ") + "ls",
		"subshells":     fill("( "),
		"substitutions": "echo " + fill("$("),
		"arithmetic":    "echo $((" + fill("1+") + "1))",
		"loops":         strings.Repeat("for a in 1 2 3 4 5 6 7 8; do ", 40) + "ls; " + strings.Repeat("done; ", 40),
		"functions":     "a() { ls; }; b() { " + fill("a; ") + "}; c() { " + fill("b; ") + "}; c",
	} {
		t.Run(name, func(t *testing.T) {
			script := parse(command+tail, shop())
			if got := floorVerdict(script, shop()); got == "pass" {
				t.Error("the command at the end was missed")
			}
			if stored, err := schema.Marshal(script); err != nil || len(stored) > 16*size {
				t.Errorf("stored in %d bytes: %v", len(stored), err)
			}
		})
	}
}

func FuzzShell(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		script := parse(command, shop())
		want := floorVerdict(script, shop())
		stored, err := schema.Marshal(&schema.GuardText{Shell: script, Site: masked(script)})
		if err != nil {
			t.Fatal(err)
		}
		var read schema.GuardText
		if err := schema.Unmarshal(stored, &read); err != nil {
			t.Fatal(err)
		}
		if got := floorVerdict(read.Shell, read.Site); got != want {
			t.Fatalf("%s became %s once redacted and stored", want, got)
		}
	})
}
