package observe

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/harness/harness/ingest/provider/registry"
)

// foreign reports whether a path is an absolute one of Windows on another system, as in a transcript copied from there.
func foreign(name string) bool {
	return len(name) >= 3 && name[1] == ':' && (name[2] == '\\' || name[2] == '/') && !filepath.IsAbs(name)
}

// fromWindows writes a foreign path with the separators that this system can take apart, and its drive in upper case.
func fromWindows(name string) string {
	return strings.ToUpper(name[:1]) + ":" + path.Clean(strings.ReplaceAll(name[2:], `\`, "/"))
}

// worktreeFolder matches the folders, in or beside a checkout, where tools and people commonly keep its worktrees.
var worktreeFolder = sync.OnceValue(func() *regexp.Regexp {
	pattern := `(/\.|\b[.-]|__)worktrees/`
	for _, adapter := range registry.Adapters {
		if adapter.WorktreeDir != "" {
			pattern += "|" + regexp.QuoteMeta("/"+adapter.WorktreeDir+"/")
		}
	}
	return regexp.MustCompile(pattern)
})

// mainCheckout guesses, from the path alone, the checkout that dir was a worktree of. It is empty if dir looks like no worktree.
func mainCheckout(dir string) string {
	slashed := filepath.ToSlash(dir)
	at := worktreeFolder().FindStringIndex(slashed)
	// A folder of worktrees in the user's home serves any number of repositories.
	if at == nil || slashed[:at[0]] == homeAbove(slashed) {
		return ""
	}
	return dir[:at[0]]
}
