package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// maxScope bounds the paths that are recorded of one check.
const maxScope = 16

// The options that take a value, by what they do to a run.
const (
	narrowing = "-run -skip -bench -k -m -t -g -p -w --grep --filter --testNamePattern --test-name-pattern " +
		"--testPathPattern --testPathPatterns --project --package --workspace --test --bin --name --plain-name " +
		"--ignore --exclude --deselect --shard --select --enable-only --new-from-rev"
	widening = "-tags --tags --build-tags --features --enable -E"
	// Another configuration may check anything, so it is compared only with itself.
	replacing = "--config -c"
	neutral   = "-count -timeout -parallel -o -coverprofile -ldflags -n -j -r --timeout --reporter --format --max-warnings " +
		"--tb --workers --maxWorkers --maxfail --cov --ext --outdir --color --max-diagnostics --output-format " +
		"--test-reporter --import --require --retries"
	narrowingFlags = "-short --changed --onlyChanged --lf --last-failed --lib --doc --staged --only"
)

// reach is what a run takes in.
type reach struct{ paths, only, with []string }

// describe gives the check as it is recorded.
func (s *step) describe(root string) schema.Check {
	c := s.check
	dir := shell.Word{Text: cmp.Or(c.dir, ".")}.In(s.dir).Text
	r := c.reach(root, dir)
	check := schema.Check{Kind: c.kind, Result: cmp.Or(s.result, schema.CheckUnknown), Language: c.language, Stashed: s.stashed}
	if c.tool != nil {
		check.Tool = c.tool.name
	}
	check.ID = schema.ID(string(c.kind), check.Tool, c.language, schema.ID(r.paths...), schema.ID(r.only...), schema.ID(r.with...))

	// The output may show what a script ran. That is left out of the ID, since the next run may not show it.
	if len(s.echoed) == 1 {
		ran := *s.echoed[0].check
		ran.packages = c.packages
		r, check.Tool, check.Language = ran.reach(root, dir), ran.tool.name, ran.language
	} else if c.tool == nil {
		check.Tool = s.toolSeen()
	}
	check.Scope = r.paths
	if len(r.paths) > maxScope {
		check.Scope, r.only = []string{scopePath(root, dir)}, slices.Concat(r.only, r.paths)
	}
	if len(r.only) > 0 {
		check.Only = schema.ID(r.only...)
	}
	if slices.ContainsFunc(s.signs, func(g sign) bool { return g.dialect.name == "refusal" }) && s.result == schema.CheckFail {
		return check // A script that does not exist has nothing that a plain run leaves out.
	}
	for _, extra := range r.with {
		check.With = append(check.With, schema.ID(extra))
	}
	return check
}

// toolSeen names the tool whose output a script printed, if there was just one of its kind.
func (s *step) toolSeen() string {
	seen := ""
	for _, g := range s.signs {
		if name := g.dialect.tool; name != "" && g.dialect.kind == s.check.kind {
			if seen != "" && seen != name {
				return ""
			}
			seen = name
		}
	}
	return seen
}

func (c *identity) reach(root, dir string) reach {
	r := reach{only: slices.Clone(c.packages)}
	r.addVariant(c)
	isGo := c.tool != nil && c.language == "go" && c.kind != schema.CheckFormat
	for args := c.args; len(args) > 0; args = args[1:] {
		name, value, attached := strings.Cut(args[0], "=")
		// Node's --test has no value, and neither has the -c of Go or Prettier.
		bare := c.tool != nil && (shell.Listed(c.tool.needs, name) || (isGo && name == "-c"))
		bare = bare || (c.language == "rust" && name == "--workspace")
		valued := shell.Listed(narrowing+" "+widening+" "+replacing+" "+neutral, name)
		if valued && !bare && !attached && len(args) > 1 && !strings.HasPrefix(args[1], "-") {
			args = args[1:]
			value = args[0]
		}
		switch {
		case bare, isGo && name == "-p": // Go's -p says how many packages are built at once.
		case shell.Listed("-race --all-features", name):
			r.with = append(r.with, name)
		case shell.Listed(narrowing, name), shell.Listed(narrowingFlags, name):
			r.only = append(r.only, name+"="+value)
		case shell.Listed(widening, name):
			r.with = append(r.with, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })...)
		case shell.Listed(replacing, name):
			r.only, r.with = append(r.only, value), append(r.with, value)
		case !strings.HasPrefix(name, "-"):
			r.addOperand(args[0], root, dir, isGo)
		}
	}
	if len(r.paths) == 0 {
		// Given no package, Go's own commands take the one in the directory, and none below it.
		r.addOperand(".", root, dir, isGo && c.tool.name == "go")
	}
	for _, list := range []*[]string{&r.paths, &r.only, &r.with} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return r
}

// addVariant reads a script's name beyond its kind: test:unit is a part of test, test:ci is more, and test:e2e is another thing.
func (r *reach) addVariant(c *identity) {
	const plain = "test tests lint typecheck type types tsc format fmt build compile check checks run fix coverage cov quiet verbose"
	words := nameWords(c.script)
	if strings.Contains(c.script, " ") {
		r.with = append(r.with, c.script)
		return
	}
	for _, word := range words {
		switch {
		case shell.Listed(plain, word):
		case shell.Listed("ci all full", word):
			r.with = append(r.with, word)
		case word == "unit" || c.kind == schema.CheckLint || c.kind == schema.CheckTypes:
			r.only = append(r.only, word)
		default:
			r.only, r.with = append(r.only, word), append(r.with, word)
		}
	}
}

// addOperand takes a word for a path if it looks like one, and otherwise for the name of what to run.
func (r *reach) addOperand(operand, root, dir string, goPackage bool) {
	file, test, named := strings.Cut(operand, "::")
	looksLikePath := strings.ContainsAny(file, "/.") || shell.Listed("src lib app test tests spec", file)
	if !looksLikePath || strings.ContainsAny(file, "*?$= ") {
		r.only = append(r.only, operand)
		return
	}
	if named {
		r.only = append(r.only, test)
	}
	file, below := strings.CutSuffix(file, "...")
	scope := scopePath(root, shell.Word{Text: cmp.Or(file, ".")}.In(shell.Word{Text: dir}).Text)
	if goPackage && !below && path.Ext(file) != ".go" {
		scope += "/."
	}
	r.paths = append(r.paths, scope)
}

func scopePath(root, file string) string {
	if inner, inside := relative(root, file); inside {
		return inner
	}
	return "@" + schema.ID(file)
}

func relative(root, file string) (inner string, inside bool) {
	if file == root {
		return ".", true
	}
	inner, inside = strings.CutPrefix(file, strings.TrimSuffix(root, "/")+"/")
	return inner, inside && root != ""
}
