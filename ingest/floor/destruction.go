package floor

import (
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// destroyedPath is a path that a command deletes or wipes.
type destroyedPath struct {
	path shell.Word
	// throughLink says that a link in the last component is followed.
	throughLink bool
	remote      bool
	// partly says that the directory itself stays, as does some of what it holds.
	partly bool
	// untracked says that all goes which git does not track. Of a home or the system, that is nearly everything.
	untracked bool
}

func (s *site) destruction(c command) (finding Finding) {
	targets := destroyedPaths(c)
	if len(targets) == 0 {
		return Finding{}
	}
	who := c.name()
	for _, target := range targets {
		if finding = stricter(finding, s.loss(who, target)); finding.Verdict == schema.Deny {
			break
		}
	}
	return finding
}

// resolve follows the links that the destruction would follow.
func (s *site) resolve(target destroyedPath) shell.Word {
	p := s.entry(target.path.Text)
	if target.throughLink {
		p = s.real(p)
	}
	return shell.Word{Text: p, State: target.path.State}
}

// loss judges one destroyed path. Work inside the project passes here, since a snapshot saves it.
func (s *site) loss(who string, target destroyedPath) Finding {
	p := s.resolve(target)
	root := s.rootOf(p.Text)
	if root != "" && !target.remote && p.State != shell.Unknown && (target.partly || !holdsHistory(root, p)) {
		return Finding{}
	}
	what := who + " would destroy "
	if target.partly {
		what += "work in "
	}
	what += Quote(p.Text)
	const leave = "Unless the operator wants that, leave it in place."
	switch {
	case target.remote:
		return ask(OutsideDestruction, who+" would delete files in "+Quote(target.path.Text)+", on another machine.", leave)
	case p.State == shell.Unknown && s.surelyScratch(p.Text):
		return Finding{}
	case p.State == shell.Unknown && !isOwnProgram(p):
		return ask(UnprovableDestruction, what+", which is not known until the command runs, so nothing can be saved first.",
			"Print the paths and then name them literally, or use a glob or `find DIR -name PATTERN -delete` inside the project.")
	case p.State == shell.Unknown:
		return removesHarness(what)
	case (!target.partly || target.untracked) && s.isVital(p):
		return deny(OutsideDestruction, what+", which is outside the project, and holds a home directory or the system.",
			"Name only the files that you mean to remove.")
	case root != "":
		return ask(RepositoryDestruction, what+", and with it the repository's history, with every commit that was not pushed.",
			"Remove only the files that you mean, and leave .git in place.")
	case s.inTemp(p.Text), s.isCache(p.Text):
		return Finding{}
	case path.Base(p.Text) == hookProgram:
		return removesHarness(what)
	}
	return ask(OutsideDestruction, what+", which is outside the project, where nothing is saved first.", leave)
}

// isOwnProgram recognises what `which harness` and `command -v harness-hook` print.
func isOwnProgram(p shell.Word) bool {
	return p.Text == "${PATH}/harness" || p.Text == "${PATH}/"+hookProgram
}

func removesHarness(what string) Finding {
	return deny(WiringTamper, what+", which every client needs for its hooks.", "Tell the operator what should change.")
}

// holdsHistory reports whether p is a worktree's root, its .git, or a part of that which git cannot make again.
func holdsHistory(root string, p shell.Word) bool {
	rest := strings.TrimPrefix(p.Text[len(root):], "/")
	if shell.Listed("**/** **/.git", rest) || rest == "" {
		return true
	}
	first, inGit, _ := strings.Cut(rest, "/")
	if !names(first, p.State, ".git") || strings.HasSuffix(inGit, ".lock") || strings.Contains(inGit, "tmp_") {
		return false
	}
	part, _, _ := strings.Cut(inGit, "/")
	return shell.Listed("* **/** **/* modules refs refs/heads refs/* refs/heads/*", inGit) || inGit == "" ||
		shell.Listed("objects logs packed-refs HEAD", part)
}

func destroyedPaths(c command) []destroyedPath {
	var targets []shell.Word
	throughLink := true
	c = launched(c)
	switch program, _, _ := strings.Cut(c.Program, "."); program {
	case "rm", "rmdir", "unlink", "rimraf", "del-cli", "srm":
		targets, throughLink = operandsUnlessHelp(c.split("")), false
	case "":
		// A program that is not known, as in `$RM -rf`, is told by its options.
		if len(c.Args) > 0 && hasArg(c.Args[:1], "-rf -fr") {
			targets, throughLink = c.Args[1:], false
		}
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
		return discardedByGit(c)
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
	if given.Has("--help --version --dry-run") {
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
	// A copy onto a worktree leaves its .git alone only if it is told to.
	spared := slices.ContainsFunc(given.Options, func(o shell.Option) bool { return strings.Contains(o.Value.Text, ".git") })
	return []destroyedPath{{path: target.In(c.dir), throughLink: true, partly: spared}}
}
