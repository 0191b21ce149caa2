package run

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// activity is when the client last gave any output.
type activity struct{ last atomic.Int64 }

func (a *activity) touch() { a.last.Store(time.Now().UnixNano()) }

// pause stops the clock until the function that it returns is called.
func (a *activity) pause() (resume func()) {
	a.last.Store(math.MaxInt64)
	return a.touch
}

func (a *activity) since(now time.Time) time.Duration {
	return time.Duration(now.UnixNano() - a.last.Load())
}

// maxGarbageLines is how many lines in a row may be no record of the stream.
const maxGarbageLines = 10_000

// countedStream resets its reader's count of garbage at each line that is a record of the stream.
type countedStream struct {
	provider.Stream
	reader *outputReader
}

func (s countedStream) Read(reports []provider.Report, record string) ([]provider.Report, error) {
	s.reader.garbageLines = 0
	return s.Stream.Read(reports, record)
}

// outputReader reads the client's stream, and gives up on a line or on garbage that never ends.
type outputReader struct {
	file      *os.File
	activity  *activity
	lineBytes int
	// garbageLines counts the lines read since the last record.
	garbageLines int
	// patience, once set, is how long a read may wait.
	patience atomic.Int64
}

func (r *outputReader) Read(buffer []byte) (int, error) {
	if r.lineBytes > schema.MaxInputBytes {
		return 0, fmt.Errorf("it printed a line past the limit of %d MiB", schema.MaxInputBytes>>20)
	}
	if r.garbageLines > maxGarbageLines {
		return 0, fmt.Errorf("it printed over %d lines in a row that are not of its stream", maxGarbageLines)
	}
	r.renewDeadline()
	n, err := r.file.Read(buffer)
	if n > 0 {
		r.activity.touch()
	}
	r.garbageLines += bytes.Count(buffer[:n], []byte("\n"))
	if last := bytes.LastIndexByte(buffer[:n], '\n'); last >= 0 {
		r.lineBytes = n - last - 1
	} else {
		r.lineBytes += n
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = io.EOF
	}
	return n, err
}

// drain lets what has been written be read, and then ends the stream even if the pipe is still open.
func (r *outputReader) drain(patience time.Duration) {
	r.patience.Store(int64(patience))
	r.renewDeadline()
}

func (r *outputReader) renewDeadline() {
	if patience := r.patience.Load(); patience > 0 {
		_ = r.file.SetReadDeadline(time.Now().Add(time.Duration(patience))) // Not every system's pipes have deadlines.
	}
}

// tail keeps the end of what a client writes to standard error, which says why it failed.
type tail struct {
	activity *activity
	mu       sync.Mutex
	kept     []byte
	cut      bool
}

func (t *tail) Write(data []byte) (int, error) {
	const keptBytes = 1500
	t.activity.touch()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data...)
	if extra := len(t.kept) - keptBytes; extra > 0 {
		t.kept, t.cut = append(t.kept[:0], t.kept[extra:]...), true
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.kept)
	if t.cut {
		// Half a secret would no longer be recognised as one.
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, "?"))
}
