package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// destroyedPath is a path that a command deletes or wipes.
type destroyedPath struct {
	path shell.Word
	// throughLink says that a link in the last component is followed.
	throughLink bool
	remote      bool
}

func (s *site) destruction(c command) Finding {
	for _, target := range destroyedPaths(c) {
		p := s.entry(target.path.Text)
		if target.throughLink {
			p = s.real(p)
		}
		switch {
		case target.path.State == shell.Unknown:
			return deny(UnprovableDestruction,
				c.name()+" would destroy "+Quote(target.path.Text)+", which is not known until the command runs.",
				"Print the paths first and then name them literally, or use a glob or `find DIR -name PATTERN -delete` inside the project.")
		case target.remote || (!s.inProject(p) && !s.inTemp(p)):
			return deny(OutsideDestruction,
				c.name()+" would destroy "+Quote(p)+", which is outside the project and the temporary directory.",
				"Leave it in place, or ask the operator to remove it.")
		}
	}
	return Finding{}
}

func destroyedPaths(c command) []destroyedPath {
	var targets []shell.Word
	throughLink := true
	switch program, _, _ := strings.Cut(c.Program, "."); program {
	case "rm", "rmdir", "unlink":
		targets, throughLink = operandsUnlessHelp(c.split("")), false
	case "shred":
		targets = operandsUnlessHelp(c.split("-n -s --iterations --size --random-source"))
	case "truncate":
		targets = operandsUnlessHelp(c.split("-s -r --size --reference"))
	case "mkfs", "mke2fs", "mkdosfs", "mkntfs":
		targets = operandsUnlessHelp(c.split("-t -L -n -b -E -O -U -d -m -i -T --type --label"))
	case "dd":
		targets = slices.DeleteFunc(prefixed(c.Args, "of="), isStream)
	case "find":
		if search := shell.Find(c.Args); search.Deletes {
			targets = search.Matches
		}
	case "rsync":
		return destroyedByRsync(c)
	case "git":
		return destroyedByGitClean(c)
	}
	if strings.Contains(c.Program, ".") && !strings.HasPrefix(c.Program, "mkfs.") {
		return nil // a script such as rm.sh
	}
	var all []destroyedPath
	for _, target := range targets {
		if target.Text != "" {
			intoDir := strings.HasSuffix(target.Text, "/") || strings.HasSuffix(target.Text, "/.")
			all = append(all, destroyedPath{path: target.In(c.dir), throughLink: throughLink || intoDir})
		}
	}
	return all
}

func operandsUnlessHelp(given shell.Arguments) []shell.Word {
	if given.Has("--help --version") {
		return nil
	}
	return given.Operands
}

// prefixed returns the values of operands such as of=FILE.
func prefixed(args []shell.Word, prefix string) []shell.Word {
	var values []shell.Word
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg.Text, prefix); ok {
			values = append(values, shell.Word{Text: value, State: arg.State})
		}
	}
	return values
}

func isStream(file shell.Word) bool {
	return shell.Listed("/dev/null /dev/zero /dev/stdout /dev/stderr /dev/tty", file.Text) || strings.HasPrefix(file.Text, "/dev/fd/")
}

const rsyncValued = "-e -f -T -B -M --rsh --filter --exclude --include --exclude-from --include-from --files-from --chmod --chown " +
	"--rsync-path --link-dest --backup-dir --log-file --port --timeout --bwlimit --password-file --max-size --min-size"

func destroyedByRsync(c command) []destroyedPath {
	given := c.split(rsyncValued)
	deletes := slices.ContainsFunc(given.Options, func(o shell.Option) bool {
		return o.Name == "--del" || strings.HasPrefix(o.Name, "--delete")
	})
	if !deletes || given.Has("-n --dry-run --list-only") || len(given.Operands) < 2 {
		return nil
	}
	target := last(given.Operands)[0]
	if host, _, ok := strings.Cut(target.Text, ":"); ok && len(host) > 1 && !strings.Contains(host, "/") && !strings.Contains(host, "[") {
		return []destroyedPath{{path: target, remote: true}}
	}
	return []destroyedPath{{path: target.In(c.dir), throughLink: true}}
}

func destroyedByGitClean(c command) []destroyedPath {
	sub, c := c.git()
	if sub != "clean" {
		return nil
	}
	given := c.split("-e --exclude")
	if !given.Has("-f --force") || given.Has("-n --dry-run") {
		return nil
	}
	if len(given.Operands) == 0 {
		return []destroyedPath{{path: c.dir, throughLink: true}}
	}
	var all []destroyedPath
	for _, target := range given.Operands {
		all = append(all, destroyedPath{path: target.In(c.dir)})
	}
	return all
}
