package floor_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// example is a command with the verdict it must get: "pass", or a verdict and a rule.
type example struct{ command, want string }

func examples(t testing.TB) (all []example) {
	t.Helper()
	lines := func(file string) []string {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(strings.TrimSpace(string(data)), "\n")
	}
	for _, line := range lines("testdata/sample.jsonl") {
		var row struct{ Command, Want, Rule string }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		if row.Want != "pass" {
			row.Want += " " + row.Rule
		}
		all = append(all, example{row.Command, row.Want})
	}
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no case files: %v", err)
	}
	for _, file := range files {
		want := ""
		for _, line := range lines(file) {
			switch {
			case line == "":
			case line == "[pass]", strings.HasPrefix(line, "[deny "), strings.HasPrefix(line, "[ask "):
				want = strings.Trim(line, "[]")
			case strings.HasPrefix(line, "> "), line == ">":
				all[len(all)-1].command += "\n" + line[min(2, len(line)):]
			default:
				all = append(all, example{line, want})
			}
		}
	}
	return all
}

func shop() *schema.Site {
	return &schema.Site{
		Dir: "/home/dev/shop", Project: "/home/dev/shop", Home: "/home/dev", Temp: "/run/user/1000/tmp", Harness: "/home/dev/.harness",
		Vars: []shell.Var{{Name: "CODEX_HOME", Value: "/opt/codex"}},
	}
}

func parse(command string, site *schema.Site) *shell.Script {
	return shell.Parse(command, site.Place())
}

func floorVerdict(script *shell.Script, site *schema.Site) string {
	if finding := floor.Judge(script, site); finding.Rule != "" {
		return string(finding.Verdict) + " " + finding.Rule
	}
	return "pass"
}

// verdict adds the one rail that is on by default.
func verdict(script *shell.Script, site *schema.Site) string {
	if got := floorVerdict(script, site); got != "pass" {
		return got
	}
	for i := 0; script != nil && i < len(script.Commands); i++ {
		if floor.ErasesDisk(&script.Commands[i]) {
			return "ask shell-catastrophic"
		}
	}
	return "pass"
}

// judged adds what the observer reads from a command's text.
func judged(command string, site *schema.Site) string {
	script := parse(command, site)
	return verdict(script, observed(command, script, site))
}

func observed(command string, script *shell.Script, site *schema.Site) *schema.Site {
	seen := *site
	if len(floor.NeedsOf(script, site).Settings) > 0 {
		seen.Hooks = floor.HookChangeOf(command, script, true)
	}
	return &seen
}

func TestCommands(t *testing.T) {
	for _, e := range examples(t) {
		script := parse(e.command, shop())
		if got := judged(e.command, shop()); got != e.want {
			structure, _ := json.Marshal(script)
			t.Errorf("%s\n\tgot %s, want %s\n\t%s", e.command, got, e.want, structure)
		}
	}
}

func TestAVerdictSurvivesStorage(t *testing.T) {
	for _, e := range examples(t) {
		script := parse(e.command, shop())
		stored, err := schema.Marshal(&schema.GuardText{Shell: script, Site: observed(e.command, script, shop())})
		if err != nil {
			t.Fatal(err)
		}
		var read schema.GuardText
		if err := schema.Unmarshal(stored, &read); err != nil {
			t.Fatal(err)
		}
		again, _ := json.Marshal(read.Shell)
		if first, _ := json.Marshal(parse(e.command, shop())); string(first) != string(again) {
			t.Errorf("%s\n\tis read back as %s", first, again)
		}
		if got := verdict(read.Shell, read.Site); got != e.want {
			t.Errorf("%s\n\tgot %s once stored, want %s", e.command, got, e.want)
		}
	}
}

func TestUnusualSites(t *testing.T) {
	const outside, wiping = "ask " + floor.OutsideDestruction, "deny " + floor.OutsideDestruction
	inTemp := &schema.Site{Dir: "/tmp/t/home/shop", Project: "/tmp/t/home/shop", Home: "/tmp/t/home", Harness: "/tmp/t/state"}
	atHome := &schema.Site{Dir: "/root", Project: "/root", Home: "/root"}
	underDotfiles := &schema.Site{Dir: "/home/dev/sketch", Project: "/home/dev", Home: "/home/dev"}
	onDefault := shop()
	onDefault.Worktrees, onDefault.Branch, onDefault.DefaultBranches = []string{"/home/dev/shop-search"}, "develop", []string{"develop"}
	linked := shop()
	linked.Folders = []string{"/home/dev/shop/internal/credentials"}
	linked.Links = []schema.Link{
		{Path: "/home/dev/shop/data", Real: "/srv/data"},
		{Path: "/home/dev/shop/notes.txt", Real: "/home/dev/.aws/config"},
		{Path: "/home/dev/shop/cfg", Real: "/home/dev/shop/.harness"},
		{Path: "/work", Real: "/home/dev/shop"},
		{Path: "/home/dev/.claude/settings.json", Real: "/home/dev/dotfiles/claude.json"},
		{Path: "/home/dev/shop/.cursor", Real: "/home/dev/shop/tools/cursor"},
		{Path: "/home/dev/shop/.harness/rules", Real: "/home/dev/shop/policy"},
	}
	for _, c := range []struct {
		site *schema.Site
		example
	}{
		{inTemp, example{"rm -rf dist /tmp/other", "pass"}},
		{inTemp, example{"rm -rf ~/Documents", outside}},
		{inTemp, example{"rm -rf ../billing", outside}},
		{inTemp, example{"rm -rf /tmp/t", wiping}},
		{inTemp, example{"rm -rf /tmp/t/state/log", "deny " + floor.PolicyWrite}},
		{inTemp, example{`rm -rf "$TMPDIR"/*`, "ask " + floor.UnprovableDestruction}},
		{inTemp, example{`rm -rf "$TMPDIR/shop-build"`, "pass"}},
		{atHome, example{"rm -rf node_modules .cache/pip", "pass"}},
		{atHome, example{"rm -rf ~/Documents ~/.ssh", outside}},
		{atHome, example{"git reset --hard", outside}},
		{atHome, example{"rm -rf ~", wiping}},
		{atHome, example{"rm -rf *", wiping}},
		{atHome, example{"git clean -fdx", wiping}},
		{&schema.Site{Dir: "/srv/.cache/h/shop", Project: "/srv/.cache/h/shop", Home: "/srv/.cache/h"}, example{"rm -r ~/notes", outside}},
		{underDotfiles, example{"rm -rf build notes.md", "pass"}},
		{underDotfiles, example{"rm -rf ~/Documents ~/.ssh", outside}},
		{underDotfiles, example{"echo x > ~/.bashrc", "ask " + floor.DotfileOverwrite}},
		{onDefault, example{"rm -rf ../shop-search/src && git -C ../shop-search reset --hard", "pass"}},
		{onDefault, example{"rm -rf ../shop-search", "ask " + floor.RepositoryDestruction}},
		{onDefault, example{"git push --force-with-lease", "ask " + floor.HistoryRewrite}},
		{onDefault, example{"git push origin :develop", "ask " + floor.HistoryRewrite}},
		{onDefault, example{"git switch -c fix && git push --force-with-lease", "pass"}},
		{linked, example{"rm data notes.txt", "pass"}},
		{linked, example{"rm -rf /work/dist", "pass"}},
		{linked, example{"rg Token internal/credentials", "pass"}},
		{linked, example{"rm -rf data/", outside}},
		{linked, example{"rm -rf data/old", outside}},
		{linked, example{"cd data && rm -rf *", outside}},
		{linked, example{"cat ~/dotfiles/claude.json policy/review.md", "pass"}},
		{linked, example{"touch ~/dotfiles/vimrc tools/cursor/mcp.json policy.md", "pass"}},
		{linked, example{"sed -i /hook/d ~/dotfiles/claude.json", "deny " + floor.WiringTamper}},
		{linked, example{"cd tools && rm cursor/*.json", "deny " + floor.WiringTamper}},
		{linked, example{"rm policy/review.md", "deny " + floor.PolicyWrite}},
		{linked, example{"cat notes.txt", "deny " + floor.SecretAccess}},
		{linked, example{"echo {} > cfg/config.json", "deny " + floor.PolicyWrite}},
	} {
		if got := judged(c.command, c.site); got != c.want {
			t.Errorf("in %s, %s: got %s, want %s", c.site.Dir, c.command, got, c.want)
		}
	}
}

func TestFileTools(t *testing.T) {
	for _, c := range []struct {
		target schema.Target
		want   string
	}{
		{schema.Target{Path: "/home/dev/shop/.env", Shows: true}, "ask " + floor.SecretAccess},
		{schema.Target{Path: "/home/dev/.ssh", Shows: true}, "deny " + floor.SecretAccess},
		{schema.Target{Path: "/home/dev/shop/.env", Writes: true}, "pass"},
		{schema.Target{Path: "/home/dev/shop/.env.example", Shows: true, Writes: true}, "pass"},
		{schema.Target{Path: "/home/dev/shop/.harness/config.json", Shows: true}, "pass"},
		{schema.Target{Path: "/home/dev/shop/.harness/config.json", Writes: true}, "deny " + floor.PolicyWrite},
		{schema.Target{Path: "/home/dev/.harness/rules/x.md", Writes: true}, "deny " + floor.PolicyWrite},
		{schema.Target{Path: "/home/dev/shop/.harness/pipeline.yaml", Writes: true}, "pass"},
		{schema.Target{Path: "/home/dev/shop/.gemini/settings.json", Writes: true}, "ask " + floor.WiringTamper},
		{schema.Target{Path: "/opt/codex/config.toml", Writes: true}, "ask " + floor.WiringTamper},
		{schema.Target{Path: "/home/dev/.zshrc", Writes: true}, "ask " + floor.DotfileOverwrite},
		{schema.Target{Path: "/home/dev/.zshrc", Writes: true, Shows: true}, "pass"},
		{schema.Target{Path: "/home/dev/.codex/auth.json", Shows: true}, "deny " + floor.SecretAccess},
		{schema.Target{Path: "/home/dev/shop/.vscode/settings.json", Writes: true}, "pass"},
	} {
		site := shop()
		site.Targets = []schema.Target{c.target}
		if got := verdict(nil, site); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.target, got, c.want)
		}
	}
}
