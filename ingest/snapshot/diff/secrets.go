package diff

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/ingest/snapshot"
	"github.com/harness/harness/schema/plaintext"
)

const holdsSecrets = "holds secrets"

// secrets is what the files that are named like secrets have held.
type secrets struct {
	contents map[string]bool
	values   []*redact.Values
}

func learnSecrets(ctx context.Context, store *snapshot.Store, root string, files []snapshot.File) *secrets {
	known := &secrets{contents: map[string]bool{}}
	for _, file := range files {
		if known.contents[file.ID] || file.IsLink() {
			continue
		}
		// If the content is gone, a copy of it is still known by its id.
		data, _ := store.Content(ctx, file)
		known.contents[file.ID] = true
		known.values = append(known.values, redact.ValuesIn(path.Base(file.Path), string(plaintext.Decode(data)), publicText(ctx, root, file)))
	}
	return known
}

// publicText is the project's name and the committed templates beside a file. A value that they hold is no secret.
func publicText(ctx context.Context, root string, file snapshot.File) string {
	var templates strings.Builder
	for _, name := range []string{".env.example", ".env.sample", ".env.template", ".env.dist"} {
		templates.WriteString("HEAD:" + path.Join(path.Dir(snapshot.Relative(file.Path, root)), name) + "\n")
	}
	// Outside git nothing is public.
	committed, _ := git.Feed(ctx, filepath.FromSlash(root), strings.NewReader(templates.String()), "cat-file", "--batch")
	return path.Base(root) + "\n" + string(committed)
}

// in reports whether a content is that of a file of secrets, or holds one of their values.
func (s *secrets) in(data []byte) bool {
	if len(s.contents) == 0 || len(bytes.TrimSpace(data)) == 0 {
		return false
	}
	text := string(plaintext.Decode(data))
	return s.contents[snapshot.ContentID(data)] || slices.ContainsFunc(s.values, func(v *redact.Values) bool { return v.In(text) })
}
