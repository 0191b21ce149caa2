package edits

import (
	"strconv"
	"strings"

	"github.com/harness/harness/schema"
)

// FromPatch reads the format of apply_patch, which begins each file with a line such as "*** Update File: a.go".
func FromPatch(patch string) []Edit {
	var found []Edit
	var body strings.Builder
	finish := func() {
		if len(found) > 0 {
			found[len(found)-1].Hunks = ReadHunks(body.String())
		}
		body.Reset()
	}
	for line := range strings.Lines(patch) {
		// The tool accepts a header with white space around it.
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		verb, path, _ := strings.Cut(header, ":")
		path = strings.TrimSpace(path)
		switch op := patchOp(verb); {
		case !isHeader:
			body.WriteString(line)
		case op != "":
			finish()
			found = append(found, Edit{Path: path, Op: op})
		case verb == "Move to" && len(found) > 0:
			moved := &found[len(found)-1]
			moved.From, moved.Path = moved.Path, path
		case verb == "End Patch":
			finish()
			return found
		case line[0] == ' ':
			body.WriteString(line)
		}
	}
	finish()
	return found
}

func patchOp(verb string) schema.EditOp {
	switch verb {
	case "Add File":
		return schema.EditCreate
	case "Update File":
		return schema.EditChange
	case "Delete File":
		return schema.EditDelete
	}
	return ""
}

// ReadHunks reads the hunks of one file's unified diff, without its header. The lines that begin with @@ need no numbers.
func ReadHunks(diff string) (hunks []Hunk) {
	var before, after strings.Builder
	first := 0
	finish := func() {
		if before.Len()+after.Len() > 0 {
			hunks = append(hunks, Hunk{Before: before.String(), After: after.String(), Line: first})
		}
		before.Reset()
		after.Reset()
	}
	for line := range strings.Lines(diff) {
		text := strings.TrimSuffix(line[1:], "\n") + "\n"
		switch line[0] {
		case '@':
			finish()
			first = firstLine(line)
		case '-':
			before.WriteString(text)
		case '+':
			after.WriteString(text)
		case ' ', '\n', '\r':
			before.WriteString(text)
			after.WriteString(text)
		}
	}
	finish()
	return hunks
}

// firstLine reads the 12 of "@@ -12,3 +12,4 @@", and gives 0 for a header without numbers.
func firstLine(header string) int {
	numbers, _, _ := strings.Cut(strings.TrimPrefix(header, "@@ -"), " ")
	digits, _, _ := strings.Cut(numbers, ",")
	line, _ := strconv.Atoi(digits)
	return max(line, 0)
}
