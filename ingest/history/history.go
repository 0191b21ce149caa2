// Package history reads what clients write down: it imports their transcripts,
// follows those of live sessions for the usage that hooks lack, and reads
// headless streams. Input that cannot be read is reported, and never stops the rest.
package history

import (
	"context"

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
