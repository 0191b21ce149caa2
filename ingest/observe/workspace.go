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
	dir = RealPath(dir)
	root, gitDir := findWorktree(dir)
	if root == "" {
		return ws.describe(dir, nil, identifyDirectory(dir, remote))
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

func (ws *Workspaces) describe(root string, repo *repository, id identity) *Workspace {
	return &Workspace{
		Root:       root,
		Project:    schema.ProjectID(id.Basis + ":" + id.value),
		Worktree:   schema.WorktreeID(ws.origin, root),
		Checkout:   id.Checkout,
		repository: repo,
	}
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
