package observe

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// maxProbes bounds the paths looked up for one command. Any further ones are judged as written.
const maxProbes = 4000

// prober records the symbolic links along paths, looking at each file once.
type prober struct {
	site *schema.Site
	// seen maps a path whose parents are resolved to its own resolved form, or to "" if it does not exist.
	seen   map[string]string
	probes int
	// namesFiles says that an operand exists, is a glob, or is named like a settings file.
	namesFiles bool
}

// probeLinks records the links on the way to every path that an action may name.
func probeLinks(site *schema.Site, script *shell.Script) {
	p := prober{site: site, seen: make(map[string]string, 32)}
	for _, dir := range floor.BaseDirs(site) {
		p.walk(dir)
	}
	for _, target := range site.Targets {
		p.walk(target.Path)
	}
	for i := 0; script != nil && i < len(script.Commands) && p.probes < maxProbes; i++ {
		c := &script.Commands[i]
		dir := script.DirOf(c)
		before := p.namesFiles
		p.word(dir, dir)
		p.namesFiles = before
		for _, r := range c.Redirects {
			p.word(r.Target, dir)
		}
		for _, mention := range c.Mentions {
			p.word(shell.Word{Text: mention.Path}, dir)
		}
		for _, arg := range c.Args {
			if name, value, ok := strings.Cut(arg.Text, "="); ok && !strings.Contains(name, "/") {
				arg.Text = value
			}
			p.word(arg, dir)
		}
	}
	// Most commands name no file, and are spared these dozen lookups.
	if p.namesFiles || len(site.Targets) > 0 {
		for _, file := range floor.Protected(site) {
			p.walk(file)
		}
	}
}

func (p *prober) word(word, dir shell.Word) {
	if word.Text == "" || word.Text[0] == '-' || p.probes >= maxProbes {
		// An option may have a path attached.
		p.namesFiles = p.namesFiles || strings.Contains(word.Text, "/")
		return
	}
	p.probes++
	// What /dev and /proc hold depends on who looks.
	if file := word.In(dir); file.State != shell.Unknown && !strings.HasPrefix(file.Text, "/dev/") && !strings.HasPrefix(file.Text, "/proc/") {
		exists, kind := p.walk(file.Text), path.Ext(file.Text)
		p.namesFiles = p.namesFiles || exists || file.State == shell.Glob || kind == ".json" || kind == ".toml" || kind == ".md"
	}
}

func (p *prober) walk(file string) (exists bool) {
	resolved, rest, _ := strings.Cut(file, "/")
	end := len(resolved)
	for part := range strings.SplitSeq(rest, "/") {
		// Until a link is met, the path so far is the start of file and need not be built.
		next := file[:min(end+1+len(part), len(file))]
		if resolved != file[:end] {
			next = strings.TrimSuffix(resolved, "/") + "/" + part
		}
		end += 1 + len(part)
		var known bool
		if resolved, known = p.seen[next]; !known {
			resolved = p.look(next)
			p.seen[next] = resolved
		}
		if resolved == "" {
			return false
		}
	}
	return true
}

func (p *prober) look(file string) (resolved string) {
	info, err := os.Lstat(filepath.FromSlash(file))
	switch {
	case err != nil:
		return ""
	case info.Mode()&fs.ModeSymlink != 0:
		if resolved = destination(file); resolved != file {
			p.site.Links = append(p.site.Links, schema.Link{Path: file, Real: resolved})
		}
		return resolved
	case info.IsDir() && floor.SecretName(path.Base(file)):
		p.site.Folders = append(p.site.Folders, file)
	}
	return file
}

// destination is where a link leads, even if nothing is there yet: a write through it would create that file.
func destination(link string) string {
	if resolved, err := filepath.EvalSymlinks(filepath.FromSlash(link)); err == nil {
		return slashed(resolved)
	}
	target, err := os.Readlink(filepath.FromSlash(link))
	if err != nil {
		return link
	}
	return slashed(RealPath(Absolute(target, filepath.Dir(link), "")))
}
