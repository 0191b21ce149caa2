package observe

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/ingest/snapshot"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// editedFiles adds what a command wrote to the edits that the client reported, and gives each its path in the worktree.
func editedFiles(_ context.Context, o *Observation) {
	reported := slices.Concat(o.Edits, shellEdits(o.Event))
	o.Edits = nil
	for _, edit := range reported {
		if edit.Path == "" {
			continue
		}
		file := Absolute(edit.Path, o.Dir, o.Env("HOME"))
		if o.Live() && edit.Op == schema.EditChange && edit.From == "" && len(edit.Hunks) > 0 {
			o.reported = append(o.reported, snapshot.Report{Path: realSlashed(file), Hunks: edit.Hunks})
		}
		if floor.SecretName(filepath.Base(file)) {
			// Any line of such a file may be a secret that nothing else gives away.
			edit.Hunks = nil
		}
		if o.Live() && len(edit.Hunks) > 0 && edit.Hunks[0].Partial {
			edit = edit.Complete(smallFile(file))
		}
		edit.Path = o.editPath(file)
		if edit.From != "" {
			edit.From = o.editPath(Absolute(edit.From, o.Dir, o.Env("HOME")))
		}
		o.Edits = append(o.Edits, edit)
	}
}

// WritesSecretFile reports whether a file tool is given text for a file such as .env.
func (o *Observation) WritesSecretFile() bool {
	tool := o.Event.Facts.Tool
	isSecret := func(path string) bool { return floor.SecretName(filepath.Base(path)) }
	return tool != nil && tool.Class == schema.ToolWrite && slices.ContainsFunc(o.Paths, isSecret)
}

func (o *Observation) editPath(file string) string {
	relative, inside := o.Workspace.Relative(file)
	if !inside && filepath.IsAbs(file) {
		file = RealPath(file)
		relative, _ = o.Workspace.Relative(file)
	}
	return cmp.Or(relative, filepath.ToSlash(file))
}

// smallFile returns a file's text, or nothing if reading it could delay a hook.
func smallFile(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxHashedBytes {
		return ""
	}
	data, _ := os.ReadFile(file)
	return string(data)
}

// shellEdits are the texts that a finished command spelt out and wrote to files.
func shellEdits(e *schema.Event) (found []edits.Edit) {
	script := e.Text.Shell
	failed := e.Kind == schema.ToolFailure
	// A failure without an exit code is a command that never ran.
	if script == nil || !e.Kind.AfterAction() || (failed && e.Facts.Tool.Exit == nil) {
		return nil
	}
	for _, written := range script.Written() {
		switch {
		case failed && written.Command == len(script.Commands)-1:
		case written.Path.Text == "":
			dir := script.DirOf(&script.Commands[written.Command])
			for _, edit := range edits.FromPatch(written.Text) {
				edit.Path = shell.Word{Text: edit.Path}.In(dir).Text
				if edit.From != "" {
					edit.From = shell.Word{Text: edit.From}.In(dir).Text
				}
				found = append(found, edit)
			}
		case written.Path.State != shell.Literal || filepath.Dir(written.Path.Text) == "/dev":
		case written.Append:
			found = append(found, edits.Edit{Path: written.Path.Text, Op: schema.EditChange, Hunks: []edits.Hunk{{After: written.Text}}})
		default:
			// The text of echo lacks its line break, so the hunk does not claim to know the file's lines exactly.
			found = append(found, edits.Edit{Path: written.Path.Text, Op: schema.EditOverwrite, Hunks: []edits.Hunk{{After: written.Text}}})
		}
	}
	return found
}
