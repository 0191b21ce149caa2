package checks

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

const (
	minLineChars = 8
	scannedFiles = 2000
	scannedBytes = 8 << 20
)

var (
	importLine = pattern(`^(?:import\b|from \S+ import\b|(?:pub )?use |using |#include|require\b|package |export .* from |` +
		`(?:const|let|var) .*= require\(|(?:\w+ )?"[\w./@-]+",?$)`)
	logicLine = pattern(`\w\(|[^=!<>]=|^(?:\} )?(?:if|else|for|while|switch|case|return|throw|raise|yield|await|try|catch|match)\b`)
)

// place is where a run of lines starts. Rows count from 0.
type place struct {
	path string
	row  int
}

// Duplication returns the runs of at least minRun added lines that also stand elsewhere.
func Duplication(t *Tree, minRun int) []schema.Finding {
	wanted := map[string][]place{}
	for _, path := range t.Changed {
		src, ok := t.source(path)
		if !ok {
			continue
		}
		for row, run := range src.runs(minRun, func(row int) bool { return t.Added(path, row+1) }) {
			if !t.moved(src.lines[row : row+minRun]) {
				wanted[run] = append(wanted[run], place{path, row})
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return describeCopies(t.originals(wanted, minRun), minRun)
}

// moved reports whether every line was removed somewhere, so that the turn made no more of them.
func (t *Tree) moved(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !t.Removed[strings.TrimSpace(line)] })
}

// copied is an added run, and another place that holds the same.
type copied struct{ at, original place }

func (t *Tree) originals(wanted map[string][]place, minRun int) []copied {
	var copies []copied
	known := map[place]bool{}
	files, bytes := 0, 0
	// The changed files come first, so that a large repository cannot crowd out the likeliest places.
	unchanged := slices.DeleteFunc(slices.Clone(t.Files), func(path string) bool {
		_, changed := slices.BinarySearch(t.Changed, path)
		return changed
	})
	for _, path := range slices.Concat(t.Changed, unchanged) {
		src, ok := t.source(path)
		if !ok {
			continue
		}
		for row, run := range src.runs(minRun, func(int) bool { return true }) {
			here := place{path, row}
			// Of several new copies, the first stands as the original.
			candidates := wanted[run]
			if i := slices.Index(candidates, here); i > 0 {
				continue
			}
			for _, at := range candidates {
				if overlaps := at.path == path && max(at.row-row, row-at.row) < minRun; !overlaps && !known[at] {
					known[at] = true
					copies = append(copies, copied{at, here})
				}
			}
		}
		for _, line := range src.lines {
			bytes += len(line) + 1
		}
		files++
		if files >= scannedFiles || bytes >= scannedBytes {
			break
		}
	}
	return copies
}

// describeCopies joins the overlapping runs of one long copy into one finding.
func describeCopies(copies []copied, minRun int) []schema.Finding {
	slices.SortFunc(copies, func(a, b copied) int { return cmp.Or(cmp.Compare(a.at.path, b.at.path), a.at.row-b.at.row) })
	var found []schema.Finding
	for i := 0; i < len(copies); {
		start := copies[i]
		end := start.at.row + minRun
		for i++; i < len(copies) && copies[i].at.path == start.at.path && copies[i].at.row < end; i++ {
			end = copies[i].at.row + minRun
		}
		found = append(found, schema.Finding{
			Check: schema.CheckDuplication, File: start.at.path, Line: start.at.row + 1,
			Summary: fmt.Sprintf("%d added lines repeat %s:%d.", end-start.at.row, start.original.path, start.original.row+1),
		})
	}
	return found
}

// runs yields each run of n lines that counts, as its first row and its text with white space collapsed.
func (s *source) runs(n int, include func(row int) bool) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var run []string
		var logic []bool
		for row, line := range s.code {
			line = strings.Join(strings.Fields(line), " ")
			if len(line) < minLineChars || !include(row) || importLine().MatchString(line) {
				run, logic = run[:0], logic[:0]
				continue
			}
			run, logic = append(run, line), append(logic, logicLine().MatchString(line))
			if len(run) < n {
				continue
			}
			logical := 0
			for _, is := range logic[len(logic)-n:] {
				if is {
					logical++
				}
			}
			if 2*logical >= n && !yield(row-n+1, strings.Join(run[len(run)-n:], "\n")) {
				return
			}
		}
	}
}
