package floor

import (
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// Needs is what has to be looked up and recorded in a site before an action can be judged. Most actions need nothing.
type Needs struct {
	Worktrees, Branches bool
	// Dotfiles would be overwritten, if they exist.
	Dotfiles []string
	// Settings are the registration files that the action changes.
	Settings []string
}

// NeedsOf says what the rules would want to know of an action whose links are recorded.
func NeedsOf(script *shell.Script, recorded *schema.Site) (needs Needs) {
	s := survey(recorded)
	var written []shell.Word
	for _, target := range recorded.Targets {
		if target.Writes {
			written = append(written, shell.Word{Text: target.Path})
			s.protect(shell.Word{Text: target.Path}, "", edit)
		}
	}
	for c := range commandsOf(script) {
		written = append(written, overwritten(c)...)
		needs.Worktrees = needs.Worktrees || s.destruction(c).Rule == OutsideDestruction || s.permissions(c).Rule != ""
		needs.Branches = needs.Branches || (c.Program == "git" && hasArg(c.Args, "push"))
		s.tampering(c)
	}
	for _, file := range written {
		if s.isDotfile(file) {
			needs.Dotfiles = append(needs.Dotfiles, file.Text)
		}
	}
	// Any further files are judged as if they were there, and wired.
	const maxFiles = 64
	needs.Dotfiles = needs.Dotfiles[:min(len(needs.Dotfiles), maxFiles)]
	needs.Settings = s.changedSettings[:min(len(s.changedSettings), maxFiles)]
	return needs
}

// Discarded returns the only place in the project where a command would throw away work. It is empty if there are several, or none.
func Discarded(script *shell.Script, recorded *schema.Site) (place string) {
	if recorded == nil {
		return ""
	}
	s := survey(recorded)
	for c := range commandsOf(script) {
		for _, target := range destroyedPaths(c) {
			p := s.resolve(target).Text
			if s.rootOf(p) == "" || p == place {
				continue
			}
			if place != "" {
				return ""
			}
			place = p
		}
	}
	return place
}
