package history

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

// checkpointBytes is how much of a large file an interrupted import may have to report again.
const checkpointBytes = 32 << 20

var (
	errNotTranscript = errors.New("it is no transcript of Claude Code, Codex, Gemini CLI or Cursor; a headless stream goes to `harness ingest PROVIDER`")
	errRewritten     = errors.New("the file no longer begins with what was imported")
)

// unlogged is a failure of the store, which unlike one of a file ends the import.
type unlogged struct{ error }

// reader imports one file after another. Small files share a batch.
type reader struct {
	*importer
	batch batch
	// advance is the bytes of progress that the batch stands for.
	advance int64
}

func (r *reader) flush(ctx context.Context) error {
	added, err := r.store.Record(ctx, schema.SourceTranscript, r.batch.reports)
	if err != nil {
		return err
	}
	r.recorded(r.batch.reports, added, r.advance)
	r.batch.reset()
	r.advance = 0
	return nil
}

func (r *reader) importFile(ctx context.Context, s *source) error {
	uncounted := s.info.Size()
	history, err := detect(s.path, registry.Histories())
	if history != nil {
		if err = r.read(ctx, s, history, &uncounted); errors.Is(err, errRewritten) {
			// The reports' keys drop whatever the old and the new content share.
			s.done = schema.Progress{}
			err = r.read(ctx, s, history, &uncounted)
		}
	} else if err == nil && s.named {
		err = errNotTranscript
	}
	r.advance += uncounted

	failure, fatal := errors.AsType[unlogged](err)
	switch {
	case fatal:
		return failure.error
	case errors.Is(err, errEmpty) || errors.Is(err, fs.ErrNotExist) || err == nil && history == nil:
		r.note(func(result *Result) { result.Skipped++ })
	case err != nil:
		r.fail(s.path, err)
	}
	return ctx.Err()
}

// read reports the lines that follow those already imported. It translates the
// earlier ones too, because what a line means depends on those before it.
func (r *reader) read(ctx context.Context, s *source, history provider.History, uncounted *int64) error {
	in, err := openTranscript(s.path)
	if err != nil {
		return err
	}
	defer in.close()
	t := translator{provider: history.Provider(), records: history.Transcript(s.path), file: s.path, undated: schema.At(s.info.ModTime())}
	if err := skipImported(in, &t, s.done); err != nil {
		return err
	}

	for checkpoint := in.offset + checkpointBytes; ; {
		l, err := in.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if halfWritten(l) {
			r.note(func(result *Result) {
				result.add(Problem{s.path, l.number, "the last line is half written; it will be read when it is complete"})
			})
			break
		}
		r.batch.reports = t.read(r.batch.reports, l)
		step := min(l.bytes, *uncounted)
		r.batch.bytes, r.advance, *uncounted = r.batch.bytes+l.bytes, r.advance+step, *uncounted-step
		if in.offset >= checkpoint {
			r.mark(&t, schema.Progress{})
			checkpoint = in.offset + checkpointBytes
		}
		if r.batch.full() {
			if err := r.flush(ctx); err != nil {
				return unlogged{err}
			}
		}
	}
	r.mark(&t, schema.Progress{Size: s.info.Size(), Modified: schema.At(s.info.ModTime())})
	r.note(func(result *Result) {
		result.Read++
		result.Providers[t.provider]++
		result.Bytes += s.info.Size()
		result.BadLines += t.rejected
	})
	return nil
}

func skipImported(in *transcript, t *translator, done schema.Progress) error {
	var discarded []provider.Report
	for t.count < done.Records {
		l, err := in.next()
		if errors.Is(err, io.EOF) {
			return errRewritten
		} else if err != nil {
			return err
		}
		discarded = t.read(discarded[:0], l)
	}
	if t.rejected = 0; t.checksum != done.Checksum {
		return errRewritten
	}
	return nil
}

// mark follows the reports so far with the progress that they make, so that it cannot reach the log before them.
func (r *reader) mark(t *translator, progress schema.Progress) {
	progress.File, progress.Records, progress.Checksum = fileID(t.file), t.count, t.checksum
	report := provider.Report{Kind: schema.ImportProgress, Provider: t.provider}
	report.Facts.Progress = &progress
	r.batch.reports = append(r.batch.reports, report)
}
