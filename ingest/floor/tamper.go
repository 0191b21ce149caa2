package floor

import (
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

const (
	policyDir  = ".harness"
	configFile = "config.json"
	rulesDir   = "rules"
)

// registration is a file in which a client registers its hooks. The floor
// keeps its own list, since it must hold whichever adapters are wired.
type registration struct {
	dir, file string
	variable  string // moves the user's copy of dir
}

var registrations = []registration{
	{".claude", "settings.json", "CLAUDE_CONFIG_DIR"},
	{".claude", "settings.local.json", "CLAUDE_CONFIG_DIR"},
	{".codex", "hooks.json", "CODEX_HOME"},
	{".codex", "config.toml", "CODEX_HOME"},
	{".cursor", "hooks.json", "CURSOR_CONFIG_DIR"},
	{".gemini", "settings.json", ""},
}

// WiringVariables lists the environment variables that move a hook registration.
func WiringVariables() []string {
	var variables []string
	for _, r := range registrations {
		if r.variable != "" && !slices.Contains(variables, r.variable) {
			variables = append(variables, r.variable)
		}
	}
	return variables
}

// wiringPaths lists the user's and the project's registration files.
func wiringPaths(recorded *schema.Site) (files []string) {
	for _, r := range registrations {
		for _, dir := range []string{recorded.Home, recorded.Project} {
			if dir != "" {
				files = append(files, path.Join(dir, r.dir, r.file))
			}
		}
		for _, v := range recorded.Vars {
			if v.Name == r.variable {
				files = append(files, path.Join(v.Value, r.file))
			}
		}
	}
	return files
}

// policyPaths lists the machine's and the project's policy files and rule directories.
func policyPaths(recorded *schema.Site) (paths []string) {
	for _, dir := range []string{recorded.Harness, path.Join(recorded.Project, policyDir)} {
		if shell.IsAbs(dir) {
			paths = append(paths, path.Join(dir, configFile), path.Join(dir, rulesDir))
		}
	}
	return paths
}

func (s *site) tampering(c command) Finding {
	for _, r := range c.Redirects {
		if r.Op != shell.Read {
			if finding := s.protect(r.Target.In(c.dir), "A redirect would write to", false); finding.Rule != "" {
				return finding
			}
		}
	}
	if len(c.Mentions) == 0 && s.farFromSettings(c) {
		return Finding{}
	}
	use := usageOf(c)
	for _, mention := range c.Mentions {
		// Code may read a client's settings, but only a known reader is trusted with the policy.
		finding := s.protect(shell.Word{Text: mention.Path}.In(c.dir), c.name()+" could change", false)
		if finding.Rule == PolicyWrite || (finding.Rule != "" && !mention.Unchanged) {
			return finding
		}
	}
	for _, file := range use.changed {
		if file.Text == "" {
			continue
		}
		if finding := s.protect(file.In(use.dir), c.name()+" could change", use.wholeTrees); finding.Rule != "" {
			return finding
		}
	}
	for _, file := range use.handled {
		finding := s.protect(file.In(use.dir), c.name()+" is no known reader, and is given", false)
		if file.Text != "" && finding.Rule == PolicyWrite {
			return finding
		}
	}
	return Finding{}
}

// protect objects to a change of policy or wiring. With wholeTree, a directory stands for the files in it.
func (s *site) protect(file shell.Word, verb string, wholeTree bool) Finding {
	if !s.nearSettings(file) {
		return Finding{}
	}
	// A search beneath the policy directory is handed that directory itself.
	searched, _, _ := strings.Cut(file.Text, "/**/")
	for _, p := range append(s.spellings(file), shell.Word{Text: searched, State: file.State}) {
		if s.isPolicy(p) {
			return deny(PolicyWrite,
				verb+" "+Quote(p.Text)+", which belongs to harness and only the operator may change.",
				"Read it with cat, jq or grep, copy it with `cat FILE > COPY`, and tell the operator what should change.")
		}
	}
	for _, p := range s.spellings(file) {
		if s.isWiring(p) || (wholeTree && s.holdsWiring(p)) {
			return deny(WiringTamper,
				verb+" "+Quote(p.Text)+", where an agent's hooks are registered.",
				"Read it with cat, jq or grep, and tell the operator what should change.")
		}
	}
	return Finding{}
}

// farFromSettings reports whether a command could not name policy or wiring, whatever it
// does with its arguments: they all stay beneath a directory that leads to neither, and name nothing hidden.
func (s *site) farFromSettings(c command) bool {
	if c.dir != s.checkedDir {
		leadsThere := func(p string) bool { return within(p, c.dir.Text) }
		s.checkedDir = c.dir
		settings := slices.Concat(s.harness, s.wiring, s.linkedWiring, s.linkedPolicy)
		s.checkedFar = !s.nearSettings(c.dir) && !slices.ContainsFunc(settings, leadsThere) &&
			!slices.ContainsFunc(s.recorded.Links, func(link schema.Link) bool { return leadsThere(link.Path) })
	}
	return s.checkedFar && !slices.ContainsFunc(c.Args, func(arg shell.Word) bool {
		return arg.State != shell.Literal || !plainPath(arg.Text)
	})
}

// plainPath reports whether text has only relative paths in it, with no hidden or parent directory.
func plainPath(text string) bool {
	text = strings.TrimPrefix(text, "./")
	for i := range len(text) {
		startsName := i == 0 || text[i-1] < '0' || text[i-1] == '=' || text[i-1] == ':'
		hiddenOrAbsolute := startsName && (text[i] == '.' || text[i] == '/')
		attachedToOption := text[i] == '/' && text[0] == '-'
		if hiddenOrAbsolute || attachedToOption {
			return false
		}
	}
	return !strings.HasPrefix(text, "-") || !strings.Contains(text, ".")
}

// nearSettings is a quick test that most paths fail, and that every path to policy or wiring passes.
func (s *site) nearSettings(p shell.Word) bool {
	_, inHome := s.inHarnessHome(p)
	return inHome || p.State != shell.Literal || strings.Contains(p.Text, "/.") || s.real(p.Text) != p.Text ||
		slices.ContainsFunc(s.wiring, func(file string) bool { return within(file, p.Text) }) ||
		among(p, s.linkedWiring) || among(p, s.linkedPolicy)
}

// among reports whether p is one of the places, lies in one, or is a pattern that matches one.
func among(p shell.Word, places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool {
		return within(p.Text, place) || (path.Dir(p.Text) == path.Dir(place) && names(path.Base(p.Text), p.State, path.Base(place)))
	})
}

// inHarnessHome returns the part of a path that lies beneath the harness home, with its leading slash.
func (s *site) inHarnessHome(p shell.Word) (rest string, ok bool) {
	for _, home := range s.harness {
		if within(p.Text, home) && !within(s.project, home) {
			return p.Text[len(home):], true
		}
	}
	if p.State == shell.Unknown {
		return strings.CutPrefix(p.Text, "${HARNESS_HOME}")
	}
	return "", false
}

func (s *site) isPolicy(p shell.Word) bool {
	if _, ok := s.inHarnessHome(p); ok || among(p, s.linkedPolicy) {
		return true
	}
	if !strings.Contains(p.Text, "/.") {
		return false
	}
	parts := strings.Split(p.Text, "/")
	for i, part := range parts {
		if !names(part, p.State, policyDir) {
			continue
		}
		rest := parts[i+1:]
		covered := len(rest) == 0 || names(rest[0], p.State, rulesDir) || (len(rest) == 1 && names(rest[0], p.State, configFile))
		if covered && s.hostsSettings(shell.Word{Text: strings.Join(parts[:i], "/"), State: p.State}, part == policyDir) {
			return true
		}
	}
	return false
}

func (s *site) isWiring(p shell.Word) bool {
	dir, name := parent(p), path.Base(p.Text)
	for _, r := range registrations {
		if names(name, p.State, r.file) && (slices.Contains(s.wiring, dir.Text+"/"+r.file) || s.isClientDir(dir, r)) {
			return true
		}
	}
	return among(p, s.linkedWiring)
}

func (s *site) holdsWiring(dir shell.Word) bool {
	return slices.ContainsFunc(registrations, func(r registration) bool {
		return slices.Contains(s.wiring, dir.Text+"/"+r.file) || s.isClientDir(dir, r)
	})
}

func (s *site) isClientDir(dir shell.Word, r registration) bool {
	if dir.State == shell.Unknown && dir.Text == "${"+r.variable+"}" {
		return true
	}
	return names(path.Base(dir.Text), dir.State, r.dir) && s.hostsSettings(parent(dir), path.Base(dir.Text) == r.dir)
}
