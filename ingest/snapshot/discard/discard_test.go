package discard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/harness/harness/ingest/snapshot/discard"
	"github.com/harness/harness/schema/shell"
)

// describe writes a target as its path, then the initials of the classes that it hits, and + if no work is lost.
func describe(effects discard.Effects) string {
	var parts []string
	for _, target := range effects.Targets {
		text := strings.TrimPrefix(target.Path, "/shop/")
		if target.Top {
			text = "TOP"
		}
		if target.Within != 0 {
			text += ":"
		}
		for i, initial := range "tuir" {
			if target.Within&(1<<i) != 0 {
				text += string(initial)
			}
		}
		if target.Kept {
			text += "+"
		}
		parts = append(parts, text)
	}
	for _, ref := range effects.Refs {
		parts = append(parts, fmt.Sprintf("ref(%s)", ref.Name))
	}
	return strings.Join(parts, " ")
}

func TestWhatACommandDiscards(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./... 2>&1 | tail":                        "",
		"git reset --hard && git clean -fdx":               "TOP:t /shop:ui",
		"git reset --soft HEAD~":                           "",
		"git clean -ffd lib":                               "lib:ur",
		"git clean -fX":                                    "/shop:i",
		"git clean -nfdx":                                  "",
		"git checkout -- a.go":                             "a.go:t",
		"git checkout -b idea":                             "",
		"git switch -f main":                               "TOP:t",
		"git -C lib restore '*.go'":                        "TOP:t",
		"git restore --staged a.go":                        "",
		"git stash drop; git branch -D idea":               "ref() ref(idea)",
		"git branch -d merged":                             "",
		"git branch | xargs git branch -D":                 "ref(**)",
		"git worktree remove -f ../side":                   "/side:tuir",
		"cd lib && rm -rf old a.go":                        "lib/old:tuir lib/a.go:tuir",
		"rm *.tmp":                                         "*.tmp",
		"rm -r lib/$(cat name)":                            "lib:tui",
		"find lib -name '*.bak' -delete":                   "lib/**/*.bak:tui",
		"echo a > x; echo b >> y; cat < z":                 "x y+",
		"sed -i s/a/b/ x; sed s/a/b/ y":                    "x+",
		`python -c "import shutil; shutil.rmtree('data')"`: "data:tuir",
		"find lib -name '*.bak' | xargs rm":                "lib/**/*.bak",
		"git ls-files -o | xargs rm -f":                    "**/*",
		"for f in $(ls); do rm $f; done":                   "*",
		"mv a b":                                           "b b/a a:tui+",
		"mv a b && rm -rf b":                               "b b/a a:tui b:tuir",
		"git stash -a":                                     "TOP:tui+",
		"git stash -u && git stash drop":                   "TOP:tu ref()",
		"git stash list":                                   "",
		"git pull --autostash":                             "TOP:t+",
		"chmod +x *.sh":                                    "TOP:t+",
		"npx prettier -w .":                                "TOP:t+",
		"rtk git reset --hard":                             "TOP:t",
		"rtk -v proxy git clean -fd":                       "/shop:u",
	} {
		if got := describe(discard.Of(shell.Parse(command, shell.Place{Dir: "/shop", Root: "/shop"}))); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
