package gemini

import (
	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// readEdit says what a file tool changed, if r is its success. display is what the client showed of it, if that is known.
// It is preferred to the input, since the client corrects a replacement that does not fit, and lets the person change one.
func readEdit(r *provider.Report, input, display gjson.Result) {
	if r.Kind != schema.EditAfter || len(r.Paths) == 0 {
		return
	}
	path, before, after := r.Paths[0], display.Get("originalContent").Str, display.Get("newContent")
	switch {
	case after.Exists() && before != "":
		r.Edits = []edits.Edit{edits.Between(path, before, after.Str)}
	case after.Exists():
		r.Edits = []edits.Edit{edits.Whole(path, schema.EditCreate, after.Str)}
	case input.Get("content").Exists():
		r.Edits = []edits.Edit{edits.Whole(path, schema.EditOverwrite, r.Text.Input)}
	default:
		r.Edits = []edits.Edit{edits.Replace(path, "", adapterkit.Replacements(input)...)}
	}
}
