package observe

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/harness/harness/schema"
)

// repository is a git worktree, read through its files because a tool hook cannot afford a process.
type repository struct {
	root string
	// gitDir is this worktree's own; commonDir is shared by all worktrees.
	gitDir    string
	commonDir string

	mu     sync.Mutex
	packed packedRef

	reftable reftableState
}

// packedRef remembers one lookup in packed-refs, which can be large.
type packedRef struct {
	file         stamp
	name, commit string
}

// findWorktree returns the top of the worktree that holds dir, or nothing.
func findWorktree(dir string) (root, gitDir string) {
	for {
		if gitDir := gitDirOf(dir); gitDir != "" {
			return dir, gitDir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", ""
		}
		dir = parent
	}
}

func openRepository(root, gitDir string) *repository {
	repo := &repository{root: root, gitDir: gitDir, commonDir: gitDir}
	if common := firstLine(filepath.Join(gitDir, "commondir")); common != "" {
		repo.commonDir = Absolute(common, gitDir, "")
	}
	return repo
}

func (r *repository) configFile() string { return filepath.Join(r.commonDir, "config") }

func gitDirOf(dir string) string {
	dotGit := filepath.Join(dir, ".git")
	info, err := os.Stat(dotGit)
	switch {
	case err != nil:
		return ""
	case info.IsDir():
		return dotGit
	}
	if target, ok := strings.CutPrefix(firstLine(dotGit), "gitdir: "); ok {
		return Absolute(target, dir, "")
	}
	return ""
}

func (r *repository) state() *schema.Git {
	head := firstLine(filepath.Join(r.gitDir, "HEAD"))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return &schema.Git{Head: head}
	}
	if ref == reftablePlaceholder {
		return r.reftable.read(r)
	}
	if !filepath.IsLocal(ref) {
		return &schema.Git{}
	}
	commit := firstLine(filepath.Join(r.commonDir, ref))
	if commit == "" {
		commit = r.packedCommit(ref)
	}
	return &schema.Git{Branch: strings.TrimPrefix(ref, "refs/heads/"), Head: commit}
}

// reftablePlaceholder is all that HEAD says in a repository that keeps its refs in git's binary tables.
const reftablePlaceholder = "refs/heads/.invalid"

func (r *repository) packedCommit(ref string) string {
	path := filepath.Join(r.commonDir, "packed-refs")
	now := stampOf(path)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.packed.file == now && r.packed.name == ref {
		return r.packed.commit
	}
	r.packed = packedRef{file: now, name: ref}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if commit, name, _ := strings.Cut(lines.Text(), " "); name == ref {
			r.packed.commit = commit
			break
		}
	}
	return r.packed.commit
}

// firstLine reads one of git's one-line files; it is empty if there is none.
func firstLine(path string) string {
	// Every hook comes here twice, and os.Open would double the system calls. O_NONBLOCK is for a file that is a pipe.
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = syscall.Close(file) }()
	var start [1024]byte
	n, err := syscall.Read(file, start[:])
	if err != nil {
		return ""
	}
	line, _, _ := strings.Cut(string(start[:n]), "\n")
	return strings.TrimSpace(line)
}
