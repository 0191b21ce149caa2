package codex

import (
	"slices"
	"strings"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// neverRan recognises the answer to a patch or a command that was refused or did not fit. It has no exit code.
func neverRan(output string) bool {
	answers := []string{"apply_patch verification failed", "patch rejected", "exec command rejected"}
	return slices.ContainsFunc(answers, func(answer string) bool { return strings.HasPrefix(output, answer) })
}

// changedFiles reads the client's own account of a patch, which maps each path to its change.
func changedFiles(changes adapterkit.JSON) (found []edits.Edit) {
	for path, change := range changes.Members() {
		edit := edits.Edit{Path: path, Op: schema.EditChange, Hunks: edits.ReadHunks(change.Get("unified_diff").Str())}
		switch content := change.Get("content").Str(); change.Get("type").Str() {
		case "add":
			edit = edits.Whole(path, schema.EditCreate, content)
		case "delete":
			edit.Op, edit.Hunks = schema.EditDelete, []edits.Hunk{{Before: content, Line: 1}}
		}
		if moved := change.Get("move_path").Str(); moved != "" {
			edit.From, edit.Path = path, moved
		}
		found = append(found, edit)
	}
	return found
}
