package prices

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// The files in a harness home that change prices. Each replaces the models that it names.
const (
	// RefreshedFile is written by `harness prices refresh`.
	RefreshedFile = "prices.json"
	// OverridesFile is the operator's own, and has the last word.
	OverridesFile = "prices.local.json"
)

// loaded is the table that a home's files gave when they had these stamps.
type loaded struct {
	stamps [2]stamp
	table  *Table
	err    error
}

type stamp struct{ size, modified int64 }

// homes maps a home to its loaded table.
var homes sync.Map

// InForce returns the table that a home's files give. It costs two stats until they
// change. A file that cannot be used is named in the error, and its last good version stands in. The table is never nil.
func InForce(home string) (*Table, error) {
	paths := [...]string{filepath.Join(home, RefreshedFile), filepath.Join(home, OverridesFile)}
	var now loaded
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			now.stamps[i] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	if before, ok := homes.Load(home); ok && before.(loaded).stamps == now.stamps {
		return before.(loaded).table, before.(loaded).err
	}

	now.table = Builtin()
	for _, path := range paths {
		layer, err := readOrLastGood(path)
		now.err = errors.Join(now.err, err)
		switch {
		case layer == nil:
		case filepath.Base(path) != RefreshedFile:
			now.table = now.table.With(layer)
		case strings.HasPrefix(layer.Source, genaiSource) && layer.Published < now.table.Published:
			// An upgrade has brought a later edition of the same catalogues.
			now.table = layer.With(now.table)
			now.table.Published, now.table.Source = Builtin().Published, Builtin().Source
		default:
			now.table = now.table.With(layer)
			now.table.Published, now.table.Source = layer.Published, layer.Source
		}
	}
	homes.Store(home, now)
	return now.table, now.err
}

// readOrLastGood reads a file of the home, and keeps a copy for the day that an edit breaks it.
// The table is nil if there is no such file, or if it has never been good.
func readOrLastGood(path string) (*Table, error) {
	lastGood := path + ".last-good"
	table, err := ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(lastGood) // There is usually none.
		return nil, nil         //nolint:nilnil // A home need not have the file.
	}
	kept, _ := ReadFile(lastGood) // Without a copy, nothing stands in.
	switch {
	case err != nil && kept != nil:
		return kept, fmt.Errorf("%w; its last good version stays in force", err)
	case err != nil:
		return nil, fmt.Errorf("%w; its prices are not used", err)
	case kept == nil || kept.Text() != table.Text():
		_ = os.WriteFile(lastGood, []byte(table.Text()), 0o600) // A home that cannot be written still has its prices.
	}
	return table, nil
}

// ReadFile parses the table in a file.
func ReadFile(path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	table, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

// Read parses a table, taking no more input than a table may have.
func Read(input io.Reader) (*Table, error) {
	data, err := io.ReadAll(io.LimitReader(input, maxTableBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(data)
}
