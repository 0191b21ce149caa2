package history

import (
	"errors"
	"io"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// ReadStream reads a headless process's output to its end. Whenever it has
// caught up with the input it calls each with the reports since the last call,
// which may be none; stream.State is then up to date. A line that cannot be read
// becomes an InputRejected report. It stops at the first error of input or each.
func ReadStream(input io.Reader, name schema.Provider, stream provider.Stream, each func([]provider.Report) error) error {
	in, t := newLines(input), translator{provider: name, records: stream}
	var b batch
	for {
		l, err := in.next()
		if err == nil {
			b.reports, b.bytes = t.read(b.reports, l), b.bytes+l.bytes
			if in.pending() && !b.full() {
				continue
			}
		}
		if b.bytes > 0 {
			if err := each(b.reports); err != nil {
				return err
			}
			b = batch{}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
