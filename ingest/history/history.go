// Package history logs what the adapters read from the clients' own files. It imports past sessions, and follows
// live ones for the usage that hooks lack. A file that cannot be read is reported, and never stops the rest.
package history

import (
	"context"
	"errors"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Store is where reports go. It is safe for concurrent use.
type Store interface {
	// Record logs reports in order, and returns how many it had not seen before.
	Record(ctx context.Context, source schema.Source, reports []provider.Report) (added int, err error)
	// Read gives read the views.
	Read(ctx context.Context, read func(projections.Reader) error) error
}

// storeError is a failure to log. It ends the reading, where a fault in one file does not.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func isStoreError(err error) bool {
	_, is := errors.AsType[storeError](err)
	return is
}

// A batch is full with this many reports, or this much input behind them. Larger
// ones would share a sync better, and keep hooks waiting for the writer longer.
const (
	batchReports = 1000
	batchBytes   = 3 << 20
)

// batch is reports on their way to the log.
type batch struct {
	reports []provider.Report
	bytes   int64
}

func (b *batch) full() bool { return len(b.reports) >= batchReports || b.bytes >= batchBytes }

func (b *batch) reset() {
	clear(b.reports)
	b.reports, b.bytes = b.reports[:0], 0
}
