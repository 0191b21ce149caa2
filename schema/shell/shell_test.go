package shell_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/harness/harness/schema/shell"
)

var shop = shell.Place{Dir: "/home/dev/shop", Root: "/home/dev/shop", Home: "/home/dev"}

func TestWhatIsListed(t *testing.T) {
	for command, want := range map[string]string{
		`sudo -u dev env A=1 /usr/bin/go test ./... >out 2>&1`: "go test ./... > out",
		`for f in a b; do touch "$f.txt"; done`:                "touch a.txt | touch b.txt",
		`cp x{,.bak} ~/y "$Z"/w`:                               "cp x x.bak /home/dev/y ${Z}/w",
		`echo "$(date)" | tee -a log`:                          "date | echo $(...) | tee -a log",
		`bash -ec 'make "$1"' _ all`:                           "bash -ec | make all",
		`find src -name '*.go' -exec gofmt -l {} +`:            "find src -name *.go -exec gofmt -l {} + | gofmt -l src/**/*.go",
		"cat >> notes <<'E'\nreboot\nE":                        "cat >> notes",
		"python3 -c 'print(1)' data.json":                      "python3 -c data.json",
		"a=1 # nothing runs":                                   "",
	} {
		var got []string
		for _, c := range shell.Parse(command, shop).Commands {
			got = append(got, c.String())
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("%s\n\tgot  %s\n\twant %s", command, strings.Join(got, " | "), want)
		}
	}
}

func TestDirectories(t *testing.T) {
	script := shell.Parse(`(cd web && pwd); pwd; cd "$X"; pwd; cd /opt/*; pwd`, shop)
	var got []shell.Word
	for _, c := range script.Commands {
		if c.Program == "pwd" {
			got = append(got, script.DirOf(&c))
		}
	}
	want := []shell.Word{{Text: "/home/dev/shop/web"}, {Text: "/home/dev/shop"}, {Text: "${X}", State: shell.Unknown}, {Text: "/opt/*", State: shell.Glob}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPhrases(t *testing.T) {
	for _, c := range []struct {
		command, phrase string
		want            bool
	}{
		{"git -C x -c a=b push origin", "git push", true},
		{"cd api && timeout 60 go test -race ./...", "go test", true},
		{"go test ./... -race", "go test -race", true},
		{"go test -run TestCart ./...", "go test -run TestCart", true},
		{"gh -R acme/shop pr create --fill", "gh pr create", true},
		{"./scripts/check.sh", "scripts/check.sh", true},
		{"uv run pytest -q", "pytest", true},
		{"uv run pytest -q", "uv run pytest", true},
		{"sudo make install", "sudo", true},
		{"echo go test", "go test", false},
		{"git stash push", "git push", false},
		{"git commit -m push", "git push", false},
		{"go test ./...", "go test -race", false},
		{"npm run test:unit", "npm run test", false},
		{"ls", "", false},
	} {
		if got := shell.Parse(c.command, shop).Runs(c.phrase); got != c.want {
			t.Errorf("%q runs %q: got %v", c.command, c.phrase, got)
		}
	}
}

func TestABrokenCommandKeepsWhatCanBeRead(t *testing.T) {
	script := shell.Parse("make build\nshred 'x\ngit push", shop)
	if !script.Broken || script.Suspect != "shred" || !script.Runs("make build") || !script.Runs("git push") {
		t.Errorf("got %+v", script)
	}
}
