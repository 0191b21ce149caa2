package observe

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
	"github.com/harness/harness/schema/shell"
)

// The search for a project's files of secrets is bounded. One that lies beyond it is learnt when an action names it.
const (
	maxSearchDepth     = 3
	maxSearchedDirs    = 300
	maxFoundFiles      = 32
	maxSecretFileBytes = 1 << 20
	committedTimeout   = 500 * time.Millisecond

	unsearchedDirs = "node_modules vendor target dist build out venv __pycache__ Pods testdata fixtures"
	otherEnvFiles  = ".envrc .dev.vars .npmrc .netrc .pgpass .git-credentials .pypirc"
)

// SecretFiles remembers what the files of secrets in each worktree hold, as keyed hashes. The zero value is ready to use.
type SecretFiles struct {
	mu     sync.Mutex
	byRoot map[string]*worktreeSecrets
}

type worktreeSecrets struct {
	mu sync.Mutex
	// dirs are the directories that were listed, as they were then.
	dirs  map[string]stamp
	files map[string]*secretFile
}

// secretFile is what was learnt of one version of a file.
type secretFile struct {
	stamp  stamp
	values *redact.Values
	// agentWrote is set if the agent's own action held every line of it.
	agentWrote bool
}

func (s *SecretFiles) of(root string) *worktreeSecrets {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byRoot[root] == nil {
		if s.byRoot == nil || len(s.byRoot) >= rememberedWorkspaces {
			s.byRoot = map[string]*worktreeSecrets{}
		}
		s.byRoot[root] = &worktreeSecrets{dirs: map[string]stamp{}, files: map[string]*secretFile{}}
	}
	return s.byRoot[root]
}

// holdsValues reports whether a file of this name assigns secrets to names.
func holdsValues(name string) bool {
	return redact.EnvName(name) || path.Ext(name) == ".env" && !strings.Contains(name, "example") || shell.Listed(otherEnvFiles, name)
}

// secretValues has the observation's redactor know the values in the worktree's files of secrets.
// While nothing changes, that costs one stat of the worktree and one of each such file.
func secretValues(ctx context.Context, o *Observation) { o.learnSecrets(ctx, o.Paths) }

// learnSecrets is secretValues for an action that names some paths.
func (o *Observation) learnSecrets(ctx context.Context, named []string) {
	root := o.Workspace.Root
	if o.SecretFiles == nil || root == "" {
		return
	}
	w := o.SecretFiles.of(root)
	w.mu.Lock()
	defer w.mu.Unlock()
	// History says nothing of the disk as it is now, so one look is enough for it.
	current := o.Live() || len(w.dirs) == 0
	if current {
		w.search(o)
	}
	for _, file := range named {
		if o.Live() && holdsValues(filepath.Base(file)) {
			w.note(o.Workspace, file)
		}
	}
	var known []*redact.Values
	for name, file := range w.files {
		if current && !file.refresh(ctx, o.Workspace, name) {
			delete(w.files, name)
		} else {
			known = append(known, file.values)
		}
	}
	if len(known) > 0 {
		o.Secrets = o.Secrets.Knowing(known...)
	}
}

// withSecretFile calls use with what is known of a file as it is now, if anything is.
func (o *Observation) withSecretFile(file string, use func(*secretFile)) {
	if o.SecretFiles == nil {
		return
	}
	w := o.SecretFiles.of(o.Workspace.Root)
	w.mu.Lock()
	defer w.mu.Unlock()
	if known := w.files[entryPath(file)]; known != nil && known.stamp == stampOf(file) {
		use(known)
	}
}

// search lists the directories that have changed. It looks below the top only at first, and when a session or a turn starts.
func (w *worktreeSecrets) search(o *Observation) {
	root, depth := o.Workspace.Root, maxSearchDepth
	// A plain directory or a home may hold anything, and on macOS a look into some of it raises a prompt.
	if home, _ := os.UserHomeDir(); !o.Workspace.IsRepository() || root == home {
		depth = 0
	}
	dirs := []string{root}
	if kind := o.Event.Kind; kind == schema.SessionStart || kind == schema.PromptSubmit {
		dirs = slices.AppendSeq(dirs, maps.Keys(w.dirs))
	}
	for i := 0; i < len(dirs); i++ {
		dir, now := dirs[i], stampOf(dirs[i])
		if then, listed := w.dirs[dir]; listed && then == now {
			continue
		}
		w.dirs[dir] = now
		entries, _ := os.ReadDir(dir) // What cannot be listed cannot be printed by the agent either.
		deeper := strings.Count(dir[len(root):], string(filepath.Separator)) < depth
		for _, entry := range entries {
			name := entry.Name()
			switch {
			case !entry.IsDir() && holdsValues(name) && len(w.files) < maxFoundFiles:
				w.note(o.Workspace, filepath.Join(dir, name))
			case entry.IsDir() && deeper && name[0] != '.' && !shell.Listed(unsearchedDirs, name) && len(w.dirs) < maxSearchedDirs:
				below := filepath.Join(dir, name)
				if _, listed := w.dirs[below]; !listed {
					w.dirs[below], dirs = stamp{}, append(dirs, below)
				}
			}
		}
	}
}

// note adds a file to those that are watched, if it lies in the worktree.
func (w *worktreeSecrets) note(ws *Workspace, file string) {
	file = entryPath(file)
	if _, inside := ws.Relative(file); inside && w.files[file] == nil {
		w.files[file] = new(secretFile)
	}
}

// entryPath resolves the links that lead to a file, but not the file itself.
func entryPath(file string) string {
	return filepath.Join(RealPath(filepath.Dir(file)), filepath.Base(file))
}

// refresh reads the file again if it has changed, and reports whether it is still there.
func (f *secretFile) refresh(ctx context.Context, ws *Workspace, file string) bool {
	now := stampOf(file)
	if now == f.stamp && f.values != nil {
		return true
	}
	content, ok := readSmallFile(file)
	if ok {
		public := filepath.Base(ws.Root) + "\n" + publicVersions(ctx, ws, file)
		*f = secretFile{stamp: now, values: redact.ValuesIn(filepath.Base(file), content, public)}
	}
	return ok
}

// readSmallFile reads nothing but a regular file: a pipe, as a password manager may put in the place of an env file, would block.
func readSmallFile(file string) (content string, ok bool) {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSecretFileBytes {
		return "", false
	}
	data, err := os.ReadFile(file)
	return string(plaintext.Decode(data)), err == nil
}

// publicVersions returns the committed version of a file, which anybody with the repository can read, and of its template.
func publicVersions(ctx context.Context, ws *Workspace, file string) string {
	relative, inside := ws.Relative(file)
	if !inside || !ws.IsRepository() {
		return ""
	}
	names := []string{relative}
	for _, template := range []string{".env.example", ".env.sample", ".env.template", ".env.dist"} {
		if stampOf(filepath.Join(filepath.Dir(file), template)) != (stamp{}) {
			names = append(names, path.Join(path.Dir(relative), template))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, committedTimeout)
	defer cancel()
	var public strings.Builder
	for _, name := range names {
		// A file that git does not give is taken not to be committed.
		committed, _ := git.Run(ctx, ws.Root, "cat-file", "blob", "HEAD:"+name)
		public.WriteString(string(plaintext.Decode(committed)) + "\n")
	}
	return public.String()
}

// namedSecretFiles returns the files of secrets among a command's words.
func namedSecretFiles(script *shell.Script) (files []string) {
	for i := 0; script != nil && i < len(script.Commands); i++ {
		c := &script.Commands[i]
		add := func(word shell.Word) {
			if _, value, isOption := strings.Cut(word.Text, "="); isOption {
				word.Text = value
			}
			if holdsValues(path.Base(word.Text)) && len(files) < maxFoundFiles {
				files = append(files, filepath.FromSlash(word.In(script.DirOf(c)).Text))
			}
		}
		for _, arg := range c.Args {
			add(arg)
		}
		for _, r := range c.Redirects {
			add(r.Target)
		}
	}
	return files
}
