package observe

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/harness/harness/schema"
)

// Workspace is one checkout of a project, or a plain directory. It does not change once made.
type Workspace struct {
	// Root is the worktree's top directory, with symlinks resolved.
	Root     string
	Project  string
	Worktree string
	Checkout schema.Checkout
	// AsWritten is the id that the project's remote gives as it is written, if that differs from Project.
	// A machine without this one's insteadOf or SSH aliases knows the project by it.
	AsWritten string
	// Main is the checkout that Root, which is in no repository now, seems to have been a worktree of.
	Main string

	repository *repository
}

// IsRepository reports whether Root is a git worktree.
func (w *Workspace) IsRepository() bool { return w.repository != nil }

// Git reads the branch and commit from the repository's files, without starting git.
func (w *Workspace) Git() *schema.Git {
	if w.repository == nil {
		return nil
	}
	return w.repository.state()
}

// Relative gives an absolute path from the worktree's root, with forward slashes.
func (w *Workspace) Relative(path string) (relative string, inside bool) {
	if w.Root == "" {
		return "", false
	}
	relative, err := filepath.Rel(w.Root, path)
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}

// Workspaces finds the workspace of a directory, and remembers it until its repository changes.
type Workspaces struct {
	origin string

	mu     sync.Mutex
	byRoot map[string]knownWorkspace
}

type knownWorkspace struct {
	*Workspace
	config stamp
}

// current is false once the remote may have changed, or a repository known by its path has its first commit.
func (k knownWorkspace) current() bool {
	return k.config == stampOf(k.repository.configFile()) && (k.Checkout.Basis != schema.BasisPath || k.repository.state().Head == "")
}

// rememberedWorkspaces bounds the cache, which is simply emptied when full.
const rememberedWorkspaces = 4096

// NewWorkspaces makes the finder for one origin.
func NewWorkspaces(origin string) *Workspaces {
	return &Workspaces{origin: origin, byRoot: map[string]knownWorkspace{}}
}

// Find returns the workspace that holds dir. remote, which may be empty,
// identifies the project when dir is in no repository any more.
func (ws *Workspaces) Find(ctx context.Context, dir, remote string) *Workspace {
	if dir == "" {
		return &Workspace{}
	}
	if foreign(dir) {
		return ws.outsideGit(ctx, fromWindows(dir), remote)
	}
	dir = RealPath(dir)
	root, gitDir := findWorktree(dir)
	if root == "" {
		return ws.outsideGit(ctx, dir, remote)
	}

	ws.mu.Lock()
	known, ok := ws.byRoot[root]
	ws.mu.Unlock()
	if ok && known.repository.gitDir == gitDir && known.current() {
		return known.Workspace
	}

	repo := openRepository(root, gitDir)
	config := stampOf(repo.configFile())
	found := ws.describe(repo.root, repo, repo.identify(ctx))
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(ws.byRoot) >= rememberedWorkspaces {
		clear(ws.byRoot)
	}
	ws.byRoot[repo.root] = knownWorkspace{found, config}
	return found
}

// FindFrom returns the workspace of a session that began in start, which may be unknown, and is now in dir.
// The session stays in its own through every plain folder and submodule. It leaves only for another worktree.
func (ws *Workspaces) FindFrom(ctx context.Context, start, dir, remote string) *Workspace {
	here := ws.Find(ctx, dir, remote)
	if start == dir || start == here.Root || !filepath.IsAbs(start) && !foreign(start) {
		return here
	}
	began := ws.Find(ctx, start, remote)
	if !here.IsRepository() || here.isSubmoduleOf(began) {
		return began
	}
	return here
}

// isSubmoduleOf reports whether a repository is a submodule of another, at any depth. Git keeps its files in the other's.
func (w *Workspace) isSubmoduleOf(super *Workspace) bool {
	if _, inside := super.Relative(w.Root); !inside || !super.IsRepository() {
		return false
	}
	return strings.HasPrefix(w.repository.gitDir, filepath.Join(super.repository.gitDir, "modules")+string(filepath.Separator))
}

// outsideGit describes a plain directory, or one whose repository is gone.
func (ws *Workspaces) outsideGit(ctx context.Context, dir, remote string) *Workspace {
	id := identifyDirectory(dir, remote, "")
	main := mainCheckout(dir)
	if id.Basis != schema.BasisPath || main == "" {
		return ws.describe(dir, nil, id)
	}
	checkout := ws.Find(ctx, main, "")
	return &Workspace{
		Root: dir, Worktree: schema.WorktreeID(ws.origin, dir), Main: checkout.Root,
		Project: checkout.Project, Checkout: checkout.Checkout,
	}
}

func (ws *Workspaces) describe(root string, repo *repository, id identity) *Workspace {
	found := &Workspace{
		Root:       root,
		Project:    schema.ProjectID(id.Basis + ":" + id.value),
		Worktree:   schema.WorktreeID(ws.origin, root),
		Checkout:   id.Checkout,
		repository: repo,
	}
	if id.written != "" {
		found.AsWritten = schema.ProjectID(schema.BasisRemote + ":" + id.written)
	}
	return found
}

// RealPath resolves the symlinks in as much of an absolute path as exists.
func RealPath(path string) string {
	path = filepath.Clean(path)
	missing := ""
	for existing := path; ; {
		if real, err := filepath.EvalSymlinks(existing); err == nil {
			return filepath.Join(real, missing)
		}
		parent := filepath.Dir(existing)
		if parent == existing {
			return path
		}
		existing, missing = parent, filepath.Join(filepath.Base(existing), missing)
	}
}

// Absolute resolves a path that a client wrote against its working directory and the user's home.
func Absolute(path, dir, userHome string) string {
	if foreign(dir) {
		if !foreign(path) {
			path = dir + "/" + path
		}
		return fromWindows(path)
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok && userHome != "" {
		return filepath.Join(userHome, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// stamp tells whether a file has changed, without reading it.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}
