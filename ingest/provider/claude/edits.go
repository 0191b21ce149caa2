package claude

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// editResult is the fields that matter of a file tool's structured result.
type editResult struct{ kind, original, updated, oldCell, patch adapterkit.JSON }

// parseEditResult reads the result in one pass, since it holds the whole file.
func parseEditResult(result adapterkit.JSON) (fields editResult) {
	for name, value := range result.Members() {
		switch name {
		case "type":
			fields.kind = value
		case "originalFile", "originalFileContents", "original_file":
			fields.original = value
		case "updated_file":
			fields.updated = value
		case "old_source":
			fields.oldCell = value
		case "structuredPatch":
			fields.patch = value
		}
	}
	return fields
}

// readEdit says what a file tool changed, if r is its success. structured is the tool's own result, if there is one.
func readEdit(r *provider.Report, input gjson.Result, structured adapterkit.JSON) {
	if r.Kind != schema.EditAfter || len(r.Paths) == 0 {
		return
	}
	result := parseEditResult(structured)
	path, written, original := r.Paths[0], r.Text.Input, result.original.Str()
	var edit edits.Edit
	switch name, updated := r.Facts.Tool.Name, result.updated.Str(); {
	case name == "Delete":
		edit = edits.Edit{Path: path, Op: schema.EditDelete}
	case updated != "":
		edit = edits.Between(path, original, updated)
	case name == "NotebookEdit":
		edit = edits.Edit{Path: path, Op: schema.EditChange, Hunks: []edits.Hunk{{Before: result.oldCell.Str(), After: written}}}
	case name != "Write":
		edit = edits.Replace(path, original, adapterkit.Replacements(input)...)
	case original != "":
		edit = edits.Between(path, original, written)
	case result.kind.Str() == "create" || createdFile(r.Text.Output):
		edit = edits.Whole(path, schema.EditCreate, written)
	default:
		edit = edits.Whole(path, schema.EditOverwrite, written)
	}
	// The client leaves out the original of a large file. Its own patch has whole lines, though it turns tabs into spaces.
	if original == "" && edit.Op != schema.EditCreate {
		if hunks := patchHunks(result.patch.Result()); hunks != nil {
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
