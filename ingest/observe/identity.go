package observe

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
}

func identifyDirectory(dir, remote string) identity {
	if remote = normalizeRemote(remote); remote != "" {
		return identity{schema.Checkout{Name: path.Base(remote), Basis: schema.BasisRemote, Remote: remote}, remote}
	}
	return identity{schema.Checkout{Name: filepath.Base(dir), Basis: schema.BasisPath}, dir}
}

func (r *repository) identify(ctx context.Context) identity {
	// Every worktree is named after the main one.
	mainRoot := r.root
	if filepath.Base(r.commonDir) == ".git" {
		mainRoot = filepath.Dir(r.commonDir)
	}
	id := identifyDirectory(mainRoot, r.remote())
	if id.Basis == schema.BasisRemote {
		id.RootCommit = r.rootCommit(ctx, rootCommitBriefTimeout)
	} else if id.RootCommit = r.rootCommit(ctx, rootCommitTimeout); id.RootCommit != "" {
		id.Basis, id.value = schema.BasisCommit, id.RootCommit
	}
	return id
}

// remote is the address of "origin", or else of the first remote.
func (r *repository) remote() string {
	config, err := os.ReadFile(r.configFile())
	if err != nil {
		return ""
	}
	var section, origin, first string
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section = line
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(section, `[remote "`) || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		value = strings.Trim(strings.TrimSpace(value), `"`)
		first = cmp.Or(first, value)
		if section == `[remote "origin"]` {
			origin = cmp.Or(origin, value)
		}
	}
	return cmp.Or(origin, first)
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

// normalizeRemote gives HOST/PATH for every way of writing one address. A
// remote on the local disk gives nothing: it means nothing on another machine.
func normalizeRemote(remote string) string {
	var host, rest string
	if strings.Contains(remote, "://") {
		parsed, err := url.Parse(remote)
		if err != nil || parsed.Scheme == "file" {
			return ""
		}
		host, rest = parsed.Hostname(), parsed.Path
	} else {
		var scpLike bool
		host, rest, scpLike = strings.Cut(remote, ":")
		if !scpLike || len(host) < 2 || strings.Contains(host, "/") {
			return ""
		}
		host = host[strings.LastIndex(host, "@")+1:]
	}
	rest = strings.TrimSuffix(strings.Trim(rest, "/"), ".git")
	if host == "" || rest == "" {
		return ""
	}
	return strings.ToLower(host + "/" + rest)
}
