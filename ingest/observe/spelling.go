package observe

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// ignoresCase reports whether a directory is also found under its name in another case.
func ignoresCase(dir string) bool {
	parent, name := filepath.Split(filepath.FromSlash(dir))
	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	if other == name {
		return false
	}
	found, err := os.Lstat(parent + other)
	if err != nil {
		return false
	}
	meant, err := os.Lstat(parent + name)
	return err == nil && os.SameFile(found, meant)
}

// maxListings bounds the directories that are listed for one action. Names in further ones are judged as written.
const maxListings = 100

// speller gives paths the spelling that they have on disk. The rules can then compare names exactly, also in a replay.
type speller struct {
	site     *schema.Site
	listings map[string][]string
	// protected are the names on the way to settings and policy, which count even before those exist.
	protected []string
}

// respell rewrites an action's paths where the file system ignores case, and Git Bash's /c/Users as C:/Users.
func respell(site *schema.Site, script *shell.Script) {
	if !site.FoldsCase && !hasDrive(site.Dir) {
		return
	}
	s := speller{site: site, listings: map[string][]string{}}
	for _, file := range floor.Protected(site) {
		s.protected = append(s.protected, strings.Split(file, "/")...)
	}
	site.Dir = s.path(site.Dir)
	for i, target := range site.Targets {
		site.Targets[i].Path = s.path(target.Path)
	}
	if script == nil {
		return
	}
	script.Dir = site.Dir
	for i := range script.Commands {
		c := &script.Commands[i]
		if c.Dir != nil {
			c.Dir = new(s.word(*c.Dir, *c.Dir))
		}
		dir := script.DirOf(c)
		for j, arg := range c.Args {
			// Any other word may as well be a subcommand or a branch, whose case matters.
			if strings.Contains(arg.Text, "/") || strings.HasPrefix(arg.Text, ".") || shell.Listed("rm rmdir", c.Program) {
				c.Args[j] = s.word(arg, dir)
			}
		}
		for j, r := range c.Redirects {
			c.Redirects[j].Target = s.word(r.Target, dir)
		}
		for j, mention := range c.Mentions {
			c.Mentions[j].Path = s.word(shell.Word{Text: mention.Path}, dir).Text
		}
	}
}

func hasDrive(dir string) bool { return shell.IsAbs(dir) && dir[0] != '/' }

// word leaves a word as it is, unless the path that it names is spelled otherwise.
func (s *speller) word(word, dir shell.Word) shell.Word {
	file := word.In(dir)
	if file.State == shell.Unknown || strings.HasPrefix(word.Text, "-") {
		return word
	}
	spelled := s.path(file.Text)
	if spelled == file.Text {
		return word
	}
	if strings.HasSuffix(word.Text, "/") {
		spelled += "/"
	}
	return shell.Word{Text: spelled, State: file.State}
}

func (s *speller) path(file string) string {
	if hasDrive(s.site.Dir) {
		file = onDrive(file, s.site.Dir)
	}
	if !s.site.FoldsCase {
		return file
	}
	names := strings.Split(file, "/")
	for i := 1; i < len(names); i++ {
		dir := strings.Join(names[:i], "/") + "/"
		next := dir + names[i] + "/"
		known := strings.HasPrefix(s.site.Project+"/", next) || strings.HasPrefix(s.site.Home+"/", next)
		// In the project, the rules tell apart only hidden names and what lies beneath them.
		inside, inProject := strings.CutPrefix(next, s.site.Project+"/")
		ordinary := inProject && s.site.Project != s.site.Home && !strings.Contains("/"+inside, "/.")
		if !known && !ordinary {
			names[i] = s.name(dir, names[i])
		}
	}
	return strings.Join(names, "/")
}

// onDrive writes the drive of a path with a colon, and in the case that the working directory has it.
func onDrive(file, dir string) string {
	isLetter := func(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
	// With one letter and nothing after it, /s is more likely an option.
	if len(file) > 2 && file[0] == '/' && isLetter(file[1]) && file[2] == '/' {
		file = strings.ToUpper(file[1:2]) + ":" + file[2:]
	}
	if hasDrive(file) && strings.EqualFold(file[:1], dir[:1]) {
		file = dir[:1] + file[1:]
	}
	return file
}

func (s *speller) name(dir, written string) string {
	listing, listed := s.listings[dir]
	if !listed && len(s.listings) < maxListings {
		entries, _ := os.ReadDir(filepath.FromSlash(dir)) // A directory that cannot be listed has no other spelling to give.
		for _, entry := range entries {
			listing = append(listing, entry.Name())
		}
		s.listings[dir] = listing
	}
	if slices.Contains(listing, written) {
		return written
	}
	if strings.Contains(path.Join(dir, written), "/.") {
		listing = slices.Concat(listing, s.protected)
	}
	if at := slices.IndexFunc(listing, func(name string) bool { return strings.EqualFold(name, written) }); at >= 0 {
		return listing[at]
	}
	return written
}
