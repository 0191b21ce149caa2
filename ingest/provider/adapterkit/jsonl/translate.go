package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// maxRejections bounds the events that one file or stream of rubbish can cause. Further bad lines are only counted.
const maxRejections = 100

// translator turns the lines of one transcript or stream into reports.
type translator struct {
	provider schema.Provider
	records  provider.Records
	// file is empty for a stream.
	file string
	// modified is the file's time, which dates its reports only if no record near them does.
	modified schema.Time
	// latest is the time of the file's last dated report, or before that of its first.
	latest      schema.Time
	lookedAhead bool

	// count and checksum cover the lines so far, however they were ended, padded or encoded.
	count    int64
	checksum uint32
	rejected int64
	// session and dir are those of the last report, and so of any bad line after it.
	session, dir string
}

// read appends what a line tells, or why it cannot be read.
func (t *translator) read(reports []provider.Report, l line) []provider.Report {
	t.count++
	t.checksum = crc32.Update(t.checksum, crc32.MakeTable(crc32.Castagnoli), l.text)
	first := len(reports)
	rejection, err := check(l)
	if err == nil {
		reports, err = t.translate(reports, l.text)
	} else if rejection.Limit == "" {
		reports, err = t.salvage(reports, l.text, err)
	}
	if !t.date(reports[first:]) && err == nil && adapterkit.JSON(l.text).Get("timestamp") != "" {
		err = errors.New("its time makes no sense, so it is dated by the file's last change")
	}
	if len(reports) > first {
		t.session, t.dir = reports[len(reports)-1].Session, reports[len(reports)-1].Dir
	}
	if err != nil {
		t.rejected++
		if t.rejected <= maxRejections {
			reports = append(reports, t.reject(l, rejection, err))
			t.date(reports[len(reports)-1:])
		}
	}
	for i := first; i < len(reports); i++ {
		r := &reports[i]
		if r.Key == "" {
			r.Key = t.placeKey(i - first)
		}
	}
	// Two files may begin with the same bad line, and each must be named.
	if err != nil && t.file != "" && t.rejected <= maxRejections {
		reports[len(reports)-1].Key += "/" + t.file
	}
	return reports
}

// placeKey identifies one of the current line's reports by all the input up to it.
func (t *translator) placeKey(index int) string {
	return "line/" + strconv.FormatInt(t.count, 36) + "/" + strconv.FormatUint(uint64(t.checksum), 36) + "/" + strconv.Itoa(index)
}

func (t *translator) translate(reports []provider.Report, text []byte) (translated []provider.Report, err error) {
	defer func() {
		// One odd line must not end the daemon.
		if cause := recover(); cause != nil {
			translated, err = reports, fmt.Errorf("harness failed on it: %v", cause)
		}
	}()
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	return t.records.Read(reports, string(text))
}

// check says why a line is no record, if it is none.
func check(l line) (schema.Rejection, error) {
	rejection := schema.Rejection{Line: l.number, Bytes: l.bytes}
	switch {
	case l.text == nil:
		rejection.Limit = schema.LimitInput
		return rejection, fmt.Errorf("it is longer than the limit of %d MiB", schema.MaxInputBytes>>20)
	case provider.TooDeep(l.text):
		rejection.Limit = schema.LimitDepth
		return rejection, fmt.Errorf("it is nested past the limit of %d levels", schema.MaxJSONDepth)
	case !gjson.ValidBytes(l.text):
		err := json.Unmarshal(l.text, new(struct{}))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			rejection.Line += int64(bytes.Count(l.text[:syntax.Offset], []byte("\n")))
			return rejection, fmt.Errorf("it is not JSON: %w", syntax)
		}
		return rejection, errors.New("it is not JSON")
	case l.text[0] != '{':
		return rejection, errors.New("it is not a JSON object")
	}
	return rejection, nil
}

// halfWritten reports whether a line is the end of a file whose writer has not finished it.
func halfWritten(l line) bool {
	if l.ended {
		return false
	}
	_, err := check(l)
	syntax, broken := errors.AsType[*json.SyntaxError](err)
	return broken && syntax.Offset == int64(len(l.text))
}

func (t *translator) reject(l line, rejection schema.Rejection, cause error) provider.Report {
	r := provider.Report{Kind: schema.InputRejected, Provider: t.provider, Session: t.session, Dir: t.dir}
	r.Facts.Rejection, r.Text.File, r.Text.Message = &rejection, t.file, cause.Error()
	if t.rejected == maxRejections {
		r.Text.Message += "; later bad lines are not listed"
	}
	// A file can be looked at, and a stream is gone.
	const keptBytes = 64 << 10
	if t.file == "" {
		r.Text.Raw = string(bytes.ToValidUTF8(l.text[:min(len(l.text), keptBytes)], []byte("\uFFFD")))
	}
	return r
}
