package events

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"github.com/harness/harness/events/internal/blocks"
)

// layout names the log's files within a home.
type layout string

func (h layout) path(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}

func (h layout) lock() string       { return h.path("log.lock") }
func (h layout) store() string      { return h.path("log") }
func (h layout) inventory() string  { return h.path("log", "inventory") }
func (h layout) mark() string       { return h.path("head") }
func (h layout) acked() string      { return h.path("head.acked") }
func (h layout) signingKey() string { return h.path("keys", "signing") }
func (h layout) textKeys() string   { return h.path("keys", "text") }
func (h layout) streams() string    { return h.path("log", "jetstream", logAccount, "streams") }

func (h layout) subscribers() string { return h.path("keys", "subscribers") }
func (h layout) swapping() string    { return h.path("log", "swapping") }
func (h layout) scratch() string     { return h.path("log", "scratch") }
func (h layout) damaged() string     { return h.path("damaged") }

// parts are the files and directories that make up a log.
func (h layout) parts() []string {
	return []string{h.store(), h.textKeys(), h.signingKey(), h.mark(), h.acked()}
}

// aside is where files that are replaced at the given time are kept, laid out as a home.
func (h layout) aside(now time.Time) layout {
	return layout(filepath.Join(h.damaged(), now.UTC().Format("20060102T150405Z")+"-"+hex.EncodeToString(random(2))))
}

// setAside lists what has been set aside.
func (h layout) setAside() (all []layout, err error) {
	entries, err := os.ReadDir(h.damaged())
	if os.IsNotExist(err) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			all = append(all, layout(filepath.Join(h.damaged(), entry.Name())))
		}
	}
	return all, err
}

func (h layout) stream(origin string) blocks.Dir {
	return blocks.Dir(filepath.Join(h.streams(), origin))
}

// origins lists the origins that have a stream.
func (h layout) origins() ([]string, error) {
	entries, err := os.ReadDir(h.streams())
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var origins []string
	for _, entry := range entries {
		if entry.IsDir() && ValidOrigin(entry.Name()) {
			origins = append(origins, entry.Name())
		}
	}
	return origins, nil
}
