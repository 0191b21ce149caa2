package history

import (
	"errors"
	"fmt"
	"slices"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit/jsonl"
	"github.com/harness/harness/ingest/provider/registry"
)

// errEmpty is a file that has no lines yet.
var errEmpty = errors.New("it is empty")

// Roots lists the directories in which any client may keep its history.
func Roots(userHome string, env provider.Getenv) []string {
	var roots []string
	for _, adapter := range registry.Adapters {
		if adapter.Sources != nil {
			roots = append(roots, adapter.Sources.Roots(userHome, env)...)
		}
	}
	return roots
}

func namedLikeAnySource(path string) bool {
	return slices.ContainsFunc(registry.Adapters, func(adapter *provider.Adapter) bool {
		return adapter.Sources != nil && adapter.Sources.Named(path)
	})
}

// recognise finds whose file this is from its first lines. The adapter is nil if it is nobody's.
func recognise(path string) (*provider.Adapter, error) {
	const mostLines = 200
	tried := 0
	for line, err := range jsonl.Lines(path) {
		if err != nil {
			return nil, err
		}
		for _, adapter := range registry.Adapters {
			if adapter.Sources != nil && adapter.Sources.Recognises(path, line) {
				return adapter, nil
			}
		}
		tried++
		if tried == mostLines {
			break
		}
	}
	if tried == 0 {
		return nil, errEmpty
	}
	return nil, nil
}

func notTranscriptError() error {
	clients := registry.List(registry.Titles(), "or")
	return fmt.Errorf("it is no transcript of %s; a headless stream goes to `harness ingest PROVIDER`", clients)
}
