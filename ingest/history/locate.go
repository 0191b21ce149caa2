package history

import (
	"slices"
	"time"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// searchEvery spaces the searches for a transcript that is not there, as when the client keeps none.
const searchEvery = 2 * time.Second

// Locator finds the transcripts behind a stream. They have what it leaves out:
// the model, subagents, and the usage of a turn that failed.
type Locator struct {
	sources  *provider.Sources
	userHome string
	env      provider.Getenv
	// threads are the session and its subagents, with their files once those are found.
	threads  []thread
	searched time.Time
}

type thread struct{ id, path string }

// NewLocator looks where a client with this home and environment writes.
func NewLocator(adapter *provider.Adapter, userHome string, env provider.Getenv) *Locator {
	return &Locator{sources: adapter.Sources, userHome: userHome, env: env}
}

// Transcripts returns the files found so far, after taking note of the sessions and subagents in more reports.
func (l *Locator) Transcripts(reports []provider.Report) (paths []string) {
	due := time.Since(l.searched) > searchEvery
	for i := range reports {
		r := &reports[i]
		id := r.Session
		if r.Kind == schema.SubagentStart {
			id = r.Facts.Agent.ID
		}
		if !slices.ContainsFunc(l.threads, func(t thread) bool { return t.id == id }) {
			l.threads = append(l.threads, thread{id: id})
			due = true
		}
		due = due || r.Kind == schema.Stop || r.Kind == schema.TurnFailed
	}
	for i := range l.threads {
		t := &l.threads[i]
		if t.path == "" && due {
			t.path = l.sources.Find(l.userHome, l.env, t.id)
			l.searched = time.Now()
		}
		if t.path != "" {
			paths = append(paths, t.path)
		}
	}
	return paths
}
