package cursor

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// readEdit says what the call in r changes, if it is that of a file tool. result may be absent.
func readEdit(r *provider.Report, input, result gjson.Result) {
	if r.Facts.Tool.Class != schema.ToolWrite || len(r.Paths) == 0 {
		return
	}
	input, path := adapterkit.UnquoteObject(input), r.Paths[0]
	before, after := result.Get("beforeFullFileContent").Str, result.Get("afterFullFileContent")
	switch replacements := adapterkit.Replacements(input); {
	case patchOf(r, input) != "":
		r.Edits = edits.FromPatch(patchOf(r, input))
	case strings.HasPrefix(strings.ToLower(r.Facts.Tool.Name), "delete"):
		r.Edits = []edits.Edit{{Path: path, Op: schema.EditDelete}}
	case after.Exists() && before != "":
		r.Edits = []edits.Edit{edits.Between(path, before, after.Str)}
	case after.Exists():
		r.Edits = []edits.Edit{edits.Whole(path, schema.EditOverwrite, after.Str)}
	case replacements != nil:
		r.Edits = []edits.Edit{edits.Replace(path, "", replacements...)}
	case r.Text.Input != "":
		r.Edits = []edits.Edit{edits.Whole(path, schema.EditOverwrite, r.Text.Input)}
	}
}
