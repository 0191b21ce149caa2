package observe

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/schema"
)

// The walk to the root commit is made once for a repository. With a remote it
// only tells a renamed project from another one, which is not worth a long wait.
const (
	rootCommitTimeout      = 20 * time.Second
	rootCommitBriefTimeout = 300 * time.Millisecond
)

type identity struct {
	schema.Checkout
	value string
	// written is the remote as it is written, if that is not how the project is known.
	written string
}

// identifyDirectory knows a directory by its remote, or else by its path. expanded is the remote after git's insteadOf.
func identifyDirectory(dir, written, expanded string) identity {
	// An insteadOf may lead to a mirror on the local disk, and then the written address is the one that others know.
	remote := cmp.Or(parseRemote(expanded), parseRemote(written)).canonical().String()
	if remote == "" {
		id := identity{Checkout: schema.Checkout{Name: filepath.Base(dir), Basis: schema.BasisPath}, value: dir}
		if foreign(dir) {
			// Windows itself would give the project this id.
			id.value = strings.ReplaceAll(dir, "/", `\`)
		}
		return id
	}
	id := identity{Checkout: schema.Checkout{Name: path.Base(remote), Basis: schema.BasisRemote, Remote: remote}, value: remote}
	if written = parseRemote(written).String(); written != remote {
		id.written = written
	}
	return id
}

func (r *repository) identify(ctx context.Context) identity {
	// Every worktree is named after the main one.
	mainRoot := r.root
	if filepath.Base(r.commonDir) == ".git" {
		mainRoot = filepath.Dir(r.commonDir)
	}
	name, written := r.remote()
	id := identifyDirectory(mainRoot, written, r.expandedRemote(ctx, name))
	if id.Basis == schema.BasisRemote {
		id.RootCommit = r.rootCommit(ctx, rootCommitBriefTimeout)
	} else if id.RootCommit = r.rootCommit(ctx, rootCommitTimeout); id.RootCommit != "" {
		id.Basis, id.value = schema.BasisCommit, id.RootCommit
	}
	return id
}

// remote is "origin", or else the first remote, with its address as it is written.
func (r *repository) remote() (name, url string) {
	config, err := os.ReadFile(r.configFile())
	if err != nil {
		return "", ""
	}
	var section string
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section = line
		}
		key, value, _ := strings.Cut(line, "=")
		quoted, isRemote := strings.CutPrefix(section, `[remote "`)
		if !isRemote || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		if found, _, _ := strings.Cut(quoted, `"`); name == "" || found == "origin" && name != "origin" {
			name, url = found, strings.Trim(strings.TrimSpace(value), `"`)
		}
	}
	return name, url
}

// expandedRemote asks git for a remote's address, since an insteadOf may stand in any of git's configuration files.
// It is empty if git does not answer.
func (r *repository) expandedRemote(ctx context.Context, name string) string {
	if name == "" {
		return ""
	}
	const timeout = 5 * time.Second
	// A hook that gives up must not leave the project known by an abbreviation.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	out, _ := git.Run(ctx, r.root, "--git-dir", r.gitDir, "remote", "get-url", "--", name)
	return strings.TrimSpace(string(out))
}

func (r *repository) rootCommit(ctx context.Context, timeout time.Duration) string {
	if r.state().Head == "" {
		return ""
	}
	// A hook that gives up must not leave the project known by its path.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, "git", "--git-dir", r.gitDir, "rev-list", "--max-parents=0", "--first-parent", "HEAD").Output()
	if roots := strings.Fields(string(out)); err == nil && len(roots) > 0 {
		return slices.Min(roots)
	}
	return ""
}
