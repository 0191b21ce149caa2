package toy

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// storeHeader begins the client's store. A JSON list of rows follows it.
const storeHeader = "toy store 1"

// row is one request to a model. The client raises Revision whenever it adds or changes a row.
type row struct {
	Revision                int
	Session, Request, Model string
	Input, Output           int64
}

// store reads the rows that are newer than its cursor, which is the highest revision seen.
type store struct {
	path     string
	revision int
}

func openStore(path string, cursor schema.Progress) provider.Reader {
	revision, _ := strconv.Atoi(cursor.State) // Without a cursor it is zero, and every row is read.
	return &store{path: path, revision: revision}
}

// Read implements provider.Reader. Its cursor has no Size or Modified, because a row can change while both stay the same.
func (s *store) Read(_ context.Context, info fs.FileInfo, emit func(provider.Chunk) error) (provider.Reading, error) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return provider.Reading{}, err
	}
	var rows []row
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), storeHeader)), &rows); err != nil {
		return provider.Reading{}, fmt.Errorf("its rows cannot be read: %w", err)
	}
	var chunk provider.Chunk
	newest := s.revision
	for _, row := range rows {
		if row.Revision > s.revision {
			report := provider.Report{Provider: Name, Session: row.Session, Time: schema.At(info.ModTime())}
			usage := schema.Usage{Request: row.Request, Tokens: schema.Tokens{Input: row.Input, Output: row.Output}}
			chunk.Reports = append(chunk.Reports, report.WithUsage(row.Model, usage))
			newest = max(newest, row.Revision)
		}
	}
	if err := emit(chunk); err != nil {
		return provider.Reading{}, err
	}
	s.revision = newest
	return provider.Reading{Cursor: schema.Progress{State: strconv.Itoa(newest)}}, nil
}
