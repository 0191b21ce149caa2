// Package export writes the record in other programs' formats: CSV, Markdown and OTLP traces.
package export

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/cmd/internal/timeline"
	"github.com/harness/harness/schema"
)

var csvColumns = []string{
	"origin", "seq", "time", "kind", "source", "provider", "session", "project", "model", "tool", "subject", "exit",
	"verdict", "rule", "request", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "text",
}

// CSV writes events as rows that a spreadsheet shows as they are.
type CSV struct{ out *csv.Writer }

// NewCSV begins with the heading row.
func NewCSV(out io.Writer) CSV {
	c := CSV{csv.NewWriter(out)}
	_ = c.out.Write(csvColumns) // Flush reports a failure
	return c
}

// Add writes one event.
func (c CSV) Add(e *schema.JSONEvent) error {
	facts := &e.Body.Facts
	text := cmp.Or(e.Body.Text, new(schema.Text))
	tool := cmp.Or(facts.Tool, new(schema.Tool))
	decision := cmp.Or(e.Decision, new(schema.Decision))
	usage := cmp.Or(facts.Usage, new(schema.Usage))
	exit := ""
	if tool.Exit != nil {
		exit = strconv.Itoa(*tool.Exit)
	}
	tokens := func(count int64) string {
		if facts.Usage == nil {
			return ""
		}
		return strconv.FormatInt(count, 10)
	}
	return c.out.Write([]string{
		show.Cell(e.Origin), strconv.FormatUint(e.Seq, 10), e.Time.Std().Format(time.RFC3339Nano), show.Cell(string(e.Kind)),
		show.Cell(string(e.Source)), show.Cell(string(e.Provider)), show.Cell(e.Session), show.Cell(e.Project), show.Cell(facts.Model),
		show.Cell(tool.Name), show.Cell(timeline.Subject(&schema.Event{Facts: *facts, Text: *text})), exit,
		show.Cell(string(decision.Verdict)), show.Cell(decision.Rule), show.Cell(usage.Request),
		tokens(usage.Tokens.Input), tokens(usage.Tokens.Output), tokens(usage.Tokens.CacheRead), tokens(usage.Tokens.CacheWrite),
		show.Cell(cmp.Or(text.Prompt, text.Answer, text.Output, text.Message, text.Input)),
	})
}

// Flush passes on what is buffered.
func (c CSV) Flush() error {
	c.out.Flush()
	return c.out.Error()
}
