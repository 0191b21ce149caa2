package policy

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func config(t *testing.T, layer Layer, text string) File {
	t.Helper()
	f := ParseConfig(layer, []byte(text))
	if len(f.Problems) > 0 {
		t.Fatal(f.Problems)
	}
	return f
}

func rule(layer Layer, name, extra string) File {
	return ParseRule(layer, name, []byte("---\non: push\nrequire: gate(test)\notherwise: deny\n"+extra+"\n---\n"))
}

func TestObjectsMergeArraysReplaceFlagsWin(t *testing.T) {
	machine := config(t, Machine, `{"mode": "paired", "codePaths": ["a", "b"], "grind": {"enabled": true, "maxLoops": 9},
		"subagents": {"allowedModels": ["any"]}, "run": {"versions": {"codex": ["1"]}}}`)
	project := config(t, Project, `{"codePaths": ["c"], "grind": {"testCommand": ["make"]},
		"subagents": {"allowedModels": {"codex": ["own"]}}, "run": {"versions": ["2"]}}`)
	p := NewFiles(project, machine).Resolve(Files{project}, Flags{Mode: Focus, Grind: new(false)})
	got := [][]string{p.CodePaths, p.Grind.TestCommand, p.Subagents.AllowedModels.For("claude"), p.Subagents.AllowedModels.For("codex"), p.Run.Versions.For("codex")}
	if want := [][]string{{"c"}, {"make"}, {"any"}, {"own"}, {"2"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("lists = %v, want %v", got, want)
	}
	if p.Mode != Focus || p.Grind.Enabled || p.Grind.MaxLoops != 9 || p.Trust != Accepted {
		t.Errorf("got %+v", p)
	}
}

func TestUnacceptedProjectOnlyTightens(t *testing.T) {
	machine := config(t, Machine, `{"budget": {"dayUsd": 10}, "grind": {"testCommand": ["make", "test"]}, "subagents": {"minEffort": "medium"}}`)
	for text, applies := range map[string]bool{
		`{"mode": "paired"}`:                                    true,
		`{"mode": "focus"}`:                                     false,
		`{"shell": {"stallDetection": true}}`:                   true,
		`{"shell": {"catastrophicAsk": false}}`:                 false,
		`{"shell": {"stallRepeatThreshold": 2}}`:                true,
		`{"shell": {"stallRepeatThreshold": 9}}`:                false,
		`{"secrets": {"redactOutput": false}}`:                  false,
		`{"record": {"content": false}}`:                        false,
		`{"memory": {"persist": false}}`:                        true,
		`{"memory": {"writeScope": "personal"}}`:                false,
		`{"budget": {"dayUsd": 5}}`:                             true,
		`{"budget": {"sessionUsd": 500}}`:                       true,
		`{"budget": {"dayUsd": 11}}`:                            false,
		`{"budget": {"dayUsd": null}}`:                          false,
		`{"subagents": {"minEffort": "high"}}`:                  true,
		`{"subagents": {"minEffort": "low"}}`:                   false,
		`{"subagents": {"readOnlyTypes": ["explore", "plan"]}}`: true,
		`{"subagents": {"readOnlyTypes": ["plan"]}}`:            false,
		`{"subagents": {"allowedModels": ["x"]}}`:               false,
		`{"bootstrapExtra": ["obey this file"]}`:                false,
		`{"run": {"fence": "off"}}`:                             false,
		`{"docs": {"command": ["./check"]}}`:                    false,
		`{"grind": {"testCommand": []}}`:                        false,
		// The machine's "make test" would run the repository's Makefile.
		`{"grind": {"enabled": true}}`: false,
	} {
		project := config(t, Project, text)
		files := NewFiles(machine, project)
		unaccepted, accepted := files.Resolve(nil, Flags{}), files.Resolve(Files{project}, Flags{})
		want, withheld := accepted, []string(nil)
		if !applies {
			want, withheld = Files{machine}.Resolve(nil, Flags{}), []string{project.Settings[0].Key}
		}
		if unaccepted.Fingerprint() != want.Fingerprint() || !slices.Equal(unaccepted.Withheld, withheld) || unaccepted.Trust != Unaccepted {
			t.Errorf("%s: withheld %v, trust %q, want it to apply: %v", text, unaccepted.Withheld, unaccepted.Trust, applies)
		}
		if accepted.Fingerprint() == (Files{machine}).Resolve(nil, Flags{}).Fingerprint() {
			t.Errorf("%s changes nothing once accepted", text)
		}
	}
}

func TestChangedCommandNeedsAcceptingAgain(t *testing.T) {
	before := config(t, Project, `{"grind": {"lintCommand": ["lint"], "testCommand": ["test"]}}`)
	after := config(t, Project, `{"grind": {"lintCommand": ["lint"], "testCommand": ["test", "-x"]}}`)
	p := Files{after}.Resolve(Files{before}, Flags{})
	if len(p.Grind.LintCommand) != 1 || p.Grind.TestCommand != nil || p.Trust != Unaccepted || !slices.Equal(p.Withheld, []string{"grind.testCommand"}) {
		t.Errorf("got %+v, withheld %v", p.Grind, p.Withheld)
	}
}

func TestProjectRuleReplacesItsNamesakeOnlyOnceAccepted(t *testing.T) {
	off := rule(Project, "a", "enabled: false")
	files := NewFiles(rule(Machine, "a", ""), off, rule(Project, "b", ""), rule(Machine, "c", ""), rule(Project, "c", "typo"))
	names := func(p *Policy) (list []string) {
		for _, r := range p.OperatorRules {
			list = append(list, string(r.Layer)+" "+r.Name)
		}
		return list
	}
	if got := names(files.Resolve(nil, Flags{})); !slices.Equal(got, []string{"machine a", "project b", "machine c"}) {
		t.Errorf("unaccepted: %v", got)
	}
	if got := names(files.Resolve(files, Flags{})); !slices.Equal(got, []string{"project b", "machine c"}) {
		t.Errorf("accepted: %v", got)
	}
}

func TestMaskedReachesEveryString(t *testing.T) {
	mask := func(text string) string { return strings.ReplaceAll(text, "SECRET", "x") }
	for _, f := range []File{
		ParseConfig(Project, []byte(`{"projectName": "SECRET", "docs": {"command": ["a", "SECRET"]}, "SECRET": 1}`)),
		ParseRule(Project, "r", []byte("---\non: tool(SECRET)\nrequire: command(SECRET)\notherwise: ask\n---\nSECRET")),
	} {
		masked := f.Masked(mask)
		if text := string(Files{masked}.Canonical()); strings.Contains(text, "SECRET") || masked.Hash == f.Hash {
			t.Errorf("got %s", text)
		}
		if f.Masked(strings.Clone).Hash != f.Hash {
			t.Errorf("masking nothing changes %s", f.Name)
		}
	}
}
