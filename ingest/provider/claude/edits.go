package claude

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// readEdit says what a file tool changed, if r is its success. result is the tool's structured result, if there is one.
func readEdit(r *provider.Report, input, result gjson.Result) {
	if r.Kind != schema.EditAfter || len(r.Paths) == 0 {
		return
	}
	path, written := r.Paths[0], r.Text.Input
	original := adapterkit.First(result, "originalFile", "originalFileContents").Str
	var edit edits.Edit
	switch name := r.Facts.Tool.Name; {
	case name == "Delete":
		edit = edits.Edit{Path: path, Op: schema.EditDelete}
	case name == "NotebookEdit":
		edit = edits.Edit{Path: path, Op: schema.EditChange, Hunks: []edits.Hunk{{Before: result.Get("old_source").Str, After: written}}}
	case name != "Write":
		edit = edits.Replace(path, original, adapterkit.Replacements(input)...)
	case original != "":
		edit = edits.Between(path, original, written)
	case result.Get("type").Str == "create" || createdFile(r.Text.Output):
		edit = edits.Whole(path, schema.EditCreate, written)
	default:
		edit = edits.Whole(path, schema.EditOverwrite, written)
	}
	// The client leaves out the original of a large file. Its own patch has whole lines, though it turns tabs into spaces.
	if original == "" && edit.Op != schema.EditCreate {
		if hunks := patchHunks(result.Get("structuredPatch")); hunks != nil {
			edit.Op, edit.Hunks = schema.EditChange, hunks
		}
	}
	r.Edits = []edits.Edit{edit}
}

func createdFile(output string) bool { return strings.HasPrefix(output, "File created successfully") }

func patchHunks(patch gjson.Result) (hunks []edits.Hunk) {
	for _, part := range patch.Array() {
		for _, hunk := range edits.ReadHunks(adapterkit.JoinStrings(part.Get("lines"))) {
			hunk.Line = max(int(part.Get("oldStart").Int()), 0)
			hunks = append(hunks, hunk)
		}
	}
	return hunks
}

// subagentChanges reads the calls that can change files from the copy of a subagent's message.
// The subagent's own file, if it was kept, reports them under the same keys.
func (c *conversation) subagentChanges(reports []provider.Report, r *provider.Report, copied *record) []provider.Report {
	var all []provider.Report
	if copied.kind.Str() == "assistant" {
		all, _, _ = c.readCalls(nil, r, copied.message.Get("content"))
	} else {
		all, _ = c.readResults(nil, r, copied)
	}
	for _, call := range all {
		if class := call.Facts.Tool.Class; class == schema.ToolWrite || class == schema.ToolShell {
			reports = append(reports, call)
		}
	}
	return reports
}
