package floor

import (
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// site is a recorded site with its directories resolved through the recorded links.
type site struct {
	recorded *schema.Site
	// script is being judged, and judged counts its commands so far.
	judged    int
	script    *shell.Script
	dir, home string
	// project is empty for a session that has none: see ownDirectory.
	project string
	// checkout is the recorded project, even where that is the home directory.
	checkout   string
	worktrees  []string
	temps      []string
	harness    []string // the harness home, and the default one
	wiring     []string // registration files that a variable has moved
	secretDirs []string
	// linkedWiring and linkedPolicy are where settings are really kept, when links lead there.
	linkedWiring, linkedPolicy []string

	// envReading is worked out when the first env file is met.
	envReading *envReading

	// changedSettings gathers the registration files that the rules have found changed.
	changedSettings []string

	// checkedFar remembers what farFromSettings found about checkedDir.
	checkedDir shell.Word
	checkedFar bool
}

const sharedTemps = "/tmp /var/tmp /private/tmp /private/var/tmp /dev/shm /var/folders /private/var/folders"

func survey(recorded *schema.Site) *site {
	s := &site{recorded: recorded}
	s.dir, s.checkout, s.home = s.real(recorded.Dir), s.real(recorded.Project), s.real(recorded.Home)
	s.project = s.ownDirectory()
	for _, worktree := range recorded.Worktrees {
		if worktree = s.real(worktree); !within(s.home, worktree) {
			s.worktrees = append(s.worktrees, worktree)
		}
	}
	for _, temp := range append(strings.Fields(sharedTemps), recorded.Temp) {
		if temp = s.real(temp); len(temp) > 1 && temp != s.home {
			s.temps = append(s.temps, temp)
		}
	}
	if recorded.Harness != "" {
		s.harness = []string{s.real(recorded.Harness)}
	}
	if s.home != "" {
		s.harness = append(s.harness, s.real(s.home+"/"+policyDir))
		for dir := range strings.FieldsSeq(secretDirs) {
			s.secretDirs = append(s.secretDirs, s.real(s.home+"/"+dir))
		}
	}
	for _, r := range registrations {
		for _, v := range recorded.Vars {
			if v.Name == r.variable {
				s.wiring = append(s.wiring, s.real(v.Value+"/"+r.file))
			}
		}
	}
	if len(recorded.Links) > 0 {
		s.linkedWiring, s.linkedPolicy = s.linkedFrom(wiringPaths(recorded)), s.linkedFrom(policyPaths(recorded))
	}
	return s
}

// linkedFrom returns where links lead from any of the paths.
func (s *site) linkedFrom(paths []string) (destinations []string) {
	for _, p := range paths {
		if resolved := s.real(p); resolved != p {
			destinations = append(destinations, resolved)
		}
	}
	return destinations
}

// BaseDirs lists the directories whose links must be recorded for any action, besides its own paths.
func BaseDirs(recorded *schema.Site) []string {
	dirs := []string{recorded.Dir, recorded.Project, recorded.Home, recorded.Temp, recorded.Harness}
	for _, v := range recorded.Vars {
		dirs = append(dirs, v.Value)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// Protected lists the settings and policy files. Where one is a link, an action could reach it by another name.
func Protected(recorded *schema.Site) []string {
	return slices.Concat(wiringPaths(recorded), policyPaths(recorded))
}

// real follows the recorded links along a clean path. Links are recorded in
// the order they were met, so a link's own parents come before it.
func (s *site) real(p string) string {
	for range s.recorded.Links {
		at := slices.IndexFunc(s.recorded.Links, func(link schema.Link) bool { return within(p, link.Path) })
		if at < 0 {
			break
		}
		link := s.recorded.Links[at]
		p = path.Join(link.Real, p[len(link.Path):])
	}
	return p
}

// entry is real for a verb that acts on a link itself, not on what it points to.
func (s *site) entry(p string) string {
	if len(s.recorded.Links) == 0 {
		return p
	}
	return path.Join(s.real(path.Dir(p)), path.Base(p))
}

// spellings returns a path as written and, where links lead elsewhere, as resolved.
func (s *site) spellings(p shell.Word) []shell.Word {
	p.Text = strings.ReplaceAll(p.Text, "/**/", "/")
	all := []shell.Word{p}
	for _, other := range []string{s.entry(p.Text), s.real(p.Text)} {
		if other != all[len(all)-1].Text {
			all = append(all, shell.Word{Text: other, State: p.State})
		}
	}
	return all
}

// within reports whether p is dir or lies beneath it, comparing whole components.
func within(p, dir string) bool {
	rest, ok := strings.CutPrefix(p, strings.TrimSuffix(dir, "/"))
	return ok && dir != "" && (rest == "" || rest[0] == '/')
}

func beneath(p, dir string) bool { return p != dir && within(p, dir) }

// ownDirectory returns the project. A repository or a session at the home directory, or above it, does not make
// the home one. The project is then the working directory, unless that is the home or one of its standard folders.
func (s *site) ownDirectory() string {
	if s.checkout != "/" && !within(s.home, s.checkout) {
		return s.checkout
	}
	inHome, _ := strings.CutPrefix(s.dir, s.home+"/")
	if within(s.home, s.dir) || s.isVital(shell.Word{Text: s.dir}) || shell.Listed(personalDirs, inHome) || strings.HasPrefix(inHome, ".") {
		return ""
	}
	return s.dir
}

// inProject reports whether a resolved path belongs to the project.
func (s *site) inProject(p string) bool { return within(p, s.project) }

// rootOf returns the project or the worktree of it that holds a resolved path, or "".
func (s *site) rootOf(p string) string {
	if s.inProject(p) {
		return s.project
	}
	for _, worktree := range s.worktrees {
		if within(p, worktree) {
			return worktree
		}
	}
	return ""
}

// inTemp reports whether a resolved path is scratch space. A home that lies in
// a temporary directory is not, and neither is what holds it or the project.
func (s *site) inTemp(p string) bool {
	if within(s.home, p) || within(s.project, p) {
		return false
	}
	return slices.ContainsFunc(s.temps, func(temp string) bool {
		return beneath(p, temp) && (!beneath(s.home, temp) || !within(p, s.home))
	})
}

// fixtureDirs hold copies of settings that nothing is started in.
const fixtureDirs = "testdata test-data test_data fixture fixtures __fixtures__ test tests __tests__ spec e2e " +
	"example examples sample samples template templates docs node_modules vendor dist build tmp"

// hostsSettings reports whether a client or harness would take its settings from
// dir. A client can be started in any package of the project, so those count
// when the settings directory is spelled out, and not merely matched as by `.*`.
func (s *site) hostsSettings(dir shell.Word, spelled bool) bool {
	resolved := s.real(dir.Text)
	switch {
	case spelled && s.inProject(resolved):
		return resolved == s.dir || !slices.ContainsFunc(strings.Split(resolved[len(s.project):], "/"), func(name string) bool {
			return shell.Listed(fixtureDirs, name)
		})
	case dir.State == shell.Unknown:
		return !shell.IsAbs(dir.Text) || (!s.inProject(resolved) && !s.inTemp(resolved))
	case resolved == s.home, resolved == s.checkout, resolved == s.dir:
		return true
	}
	return !s.inProject(resolved) && !s.inTemp(resolved)
}

// names reports whether one component of a path is the given name, or is a pattern that matches it.
func names(component string, state shell.State, name string) bool {
	if state == shell.Literal || component == name {
		return component == name
	}
	if strings.HasPrefix(name, ".") && !strings.HasPrefix(component, ".") {
		return false
	}
	matched, err := path.Match(strings.ReplaceAll(component, "[!", "[^"), name)
	return err == nil && matched
}

func parent(p shell.Word) shell.Word { return shell.Word{Text: path.Dir(p.Text), State: p.State} }
