package adapterkit

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// Call makes r the report of a tool call that is about to run. The adapter adds its arguments.
func Call(r *provider.Report, class schema.ToolClass, name, id string) {
	r.Kind = class.Before()
	r.Key = provider.CallKey(r.Kind, id)
	r.Facts.Tool = &schema.Tool{Name: name, Class: class, Call: id}
}

// Result turns the call in r into its result. It may be called
// again when another source tells the exit code.
func Result(r *provider.Report, output string, failed bool, exit *int) {
	tool := r.Facts.Tool
	failed = failed || (exit != nil && *exit != 0)
	r.Kind = tool.Class.After(failed)
	r.Key = provider.CallKey(r.Kind, tool.Call)
	r.Text.Output, tool.OutputBytes, tool.Exit = output, int64(len(output)), exit
	if failed {
		r.Text.Plan, r.Edits = nil, nil
	}
}

// AddPaths adds the paths in value, a string or a list of them, to what the call names.
func AddPaths(r *provider.Report, value gjson.Result) {
	value.ForEach(func(_, path gjson.Result) bool {
		if path.Str != "" {
			r.Paths = append(r.Paths, path.Str)
		}
		return true
	})
}

// SetDir moves the report to the directory that a command asks to run in.
func SetDir(r *provider.Report, dir string) {
	switch {
	case dir == "":
	case filepath.IsAbs(dir):
		r.Dir = dir
	case r.Dir != "":
		r.Dir = filepath.Join(r.Dir, dir)
	}
}

// ReadPlan reads a list that replaces the agent's plan. titles are the members that may hold a step's title.
func ReadPlan(steps gjson.Result, titles ...string) *schema.Plan {
	plan := &schema.Plan{Whole: true}
	for _, step := range steps.Array() {
		plan.Items = append(plan.Items, schema.PlanItem{
			ID:    Word(step.Get("id")),
			Title: First(step, titles...).Str,
			Done:  Finished(step.Get("status").Str) || step.Get("completed").Bool(),
		})
	}
	return plan
}

// Finished reports whether a step with this status needs no more work.
func Finished(status string) bool {
	return status == "completed" || status == "cancelled" || status == "deleted"
}

// JoinStrings returns the strings in value, a string or a list of them, one a line.
func JoinStrings(value gjson.Result) string {
	var lines []string
	for _, item := range value.Array() {
		lines = append(lines, item.Str)
	}
	return JoinLines(lines...)
}

// JoinLines joins the parts that are not empty with line breaks.
func JoinLines(parts ...string) string {
	var joined strings.Builder
	for _, part := range parts {
		if part != "" && joined.Len() > 0 {
			joined.WriteByte('\n')
		}
		joined.WriteString(part)
	}
	return joined.String()
}

// Flatten gives a result as the text that a model reads: a string as it is,
// the text of content blocks, and anything else as JSON. Pictures are left out.
func Flatten(result gjson.Result) string {
	switch {
	case result.Type == gjson.String || result.Type == gjson.Null:
		return result.Str
	case result.IsArray():
		var parts []string
		for _, block := range result.Array() {
			parts = append(parts, flattenBlock(block))
		}
		return JoinLines(parts...)
	}
	return flattenBlock(result)
}

// flattenBlock goes no deeper than one list of blocks within a block, whatever the input's nesting.
func flattenBlock(block gjson.Result) string {
	if !block.IsObject() {
		return block.String()
	}
	if kind := block.Get("type").Str; kind == "image" || kind == "pdf" || block.Get("inlineData").Exists() {
		return "[binary content]"
	}
	switch text := First(block, "text", "content"); {
	case text.Type == gjson.String:
		return text.Str
	case text.IsArray():
		return JoinStrings(text.Get("#.text"))
	}
	return block.Raw
}

// ExitAfter returns the number that follows label at the start of text, or nil.
func ExitAfter(text, label string) *int {
	rest, found := strings.CutPrefix(text, label)
	if !found {
		return nil
	}
	digits, _, _ := strings.Cut(rest, "\n")
	code, err := strconv.Atoi(strings.TrimSpace(digits))
	if err != nil {
		return nil
	}
	return &code
}

// Exit returns value as an exit code, or nil if it is no number.
func Exit(value gjson.Result) *int {
	if value.Type != gjson.Number {
		return nil
	}
	code := int(value.Int())
	return &code
}

// UnquoteObject returns the JSON object inside a string, which is how some clients pass arguments. Other values stay as they are.
func UnquoteObject(value gjson.Result) gjson.Result {
	if strings.HasPrefix(value.Str, "{") {
		return gjson.Parse(value.Str)
	}
	return value
}
