package observe

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"github.com/harness/harness/schema"
)

const (
	maxDeclaredPaths = 200
	maxDeclaredBytes = 300
	// decoration is the Markdown that a model may put around a line or a path.
	decoration = " \t\r\n*`>-"
)

// declarations records the plans and claims in an answer, of which the event keeps only an excerpt.
func declarations(_ context.Context, o *Observation) {
	e := o.Event
	if e.Kind != schema.Stop && e.Kind != schema.ResponseAfter || e.Facts.Agent != nil || !strings.Contains(e.Text.Answer, "HARNESS_") {
		return
	}
	said := new(schema.Declaration)
	for line := range strings.Lines(e.Text.Answer) {
		line = strings.TrimLeft(line, decoration)
		if rest, ok := afterMark(line, schema.MarkPlan); ok {
			said.Plan, said.Deviations = o.declaredPaths(strings.Fields(rest)), nil
		} else if rest, ok := afterMark(line, schema.MarkDeviation); ok {
			file, reason, _ := strings.Cut(strings.NewReplacer(" — ", " - ", " – ", " - ").Replace(rest), " - ")
			if strings.Trim(reason, decoration) != "" && len(said.Deviations) < maxDeclaredPaths {
				said.Deviations = append(said.Deviations, o.declaredPaths([]string{file})...)
			}
		} else if rest, ok := afterMark(line, schema.MarkShip); ok {
			claim := strings.Trim(rest, decoration+".")
			said.Withdrawn = strings.HasPrefix(strings.ToLower(claim), "withdrawn")
			said.Ship = !said.Withdrawn
			claim = o.Secrets.Stored(claim)
			e.Text.ShipClaim = strings.ToValidUTF8(claim[:min(len(claim), maxDeclaredBytes)], "")
		}
	}
	if len(said.Plan)+len(said.Deviations) > 0 || said.Ship || said.Withdrawn {
		e.Facts.Declared = said
	}
}

// afterMark passes over a line that only repeats the form, with its <placeholder>.
func afterMark(line, mark string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(line, mark)
	if bold, closed := strings.CutPrefix(rest, "** "); closed {
		rest = bold
	}
	rest = strings.TrimSpace(rest)
	return rest, ok && !strings.HasPrefix(rest, "<")
}

// declaredPaths makes paths relative to the worktree. A comma separates them, unless it is inside a glob's braces.
func (o *Observation) declaredPaths(words []string) []string {
	var paths []string
	for _, word := range words {
		parts := []string{word}
		if !strings.Contains(word, "{") {
			parts = strings.Split(word, ",")
		}
		for _, part := range parts {
			part = strings.Trim(part, "`'\",; ")
			if part != "." {
				part = strings.TrimRight(part, ".`")
			}
			if filepath.IsAbs(part) {
				part, _ = o.Workspace.Relative(RealPath(part))
			}
			if part != "" && len(part) <= maxDeclaredBytes && len(paths) < maxDeclaredPaths {
				paths = append(paths, path.Clean(filepath.ToSlash(part)))
			}
		}
	}
	return paths
}
