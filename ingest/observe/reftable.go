package observe

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/schema"
)

// reftableTimeout bounds the two questions to git, which a hook waits for.
const reftableTimeout = 5 * time.Second

// reftableState is the branch and commit of a repository that keeps its refs in git's binary tables.
// Only git can read those, so it is asked, and asked again only when a ref has changed.
type reftableState struct {
	mu sync.Mutex
	// tables holds the lists of tables as they were then. Git names a new table in one of them at every change.
	tables string
	git    schema.Git
}

func (s *reftableState) read(r *repository) *schema.Git {
	own, _ := os.ReadFile(filepath.Join(r.gitDir, "reftable", "tables.list"))
	shared, _ := os.ReadFile(filepath.Join(r.commonDir, "reftable", "tables.list"))
	s.mu.Lock()
	defer s.mu.Unlock()
	if tables := string(own) + string(shared); tables != s.tables {
		ctx, cancel := context.WithTimeout(context.Background(), reftableTimeout)
		defer cancel()
		// A branch with no commit yet leaves Head empty, and a git too old for the format leaves both empty.
		branch, _ := git.Run(ctx, r.root, "branch", "--show-current")
		head, _ := git.Run(ctx, r.root, "rev-parse", "--quiet", "--verify", "HEAD")
		if ctx.Err() != nil {
			return &schema.Git{}
		}
		s.tables = tables
		s.git = schema.Git{Branch: strings.TrimSpace(string(branch)), Head: strings.TrimSpace(string(head))}
	}
	return new(s.git)
}
