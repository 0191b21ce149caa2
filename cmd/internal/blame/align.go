package blame

import (
	"cmp"
	"slices"

	"github.com/harness/harness/schema/fingerprint"
)

const (
	// sureWeight is what neighbouring lines must weigh together to place an edit, if none of them is telling.
	sureWeight = 24
	// maxSeeds is how often the file may repeat a line for each place to be tried.
	maxSeeds = 16
	// nearLines is how far from the rest of its edit a common line is looked for.
	nearLines = 4
	nowhere   = -1
)

// match says that a line of the file is a line of the edit.
type match struct {
	line, editLine int
	// inRun is how many lines in a row matched with it, and runWeight what they weigh.
	inRun, runWeight int
}

// alignment finds the lines of one edit in a file. Each line of either is used once.
type alignment struct {
	hints
	file *text
	edit []fingerprint.EditLine
	// placeOf gives the file's line for each of the edit's, or nowhere.
	placeOf []int
	used    map[int]bool
	matches []match
}

// run is lines that follow each other in both the edit and the file, blank lines aside.
type run struct {
	matches []match
	weight  int
	// taken counts its lines that an earlier edit accounts for.
	taken int
}

// hints are what other edits tell about one. Its zero value tells nothing.
type hints struct {
	// earlier has what earlier edits say of each line of the file.
	earlier []history
	// revised says that a later edit replaced some of its lines, which shows that it did reach the file.
	revised bool
}

// align places an edit, which holds no removed line.
func align(file *text, edit []fingerprint.EditLine, known hints) *alignment {
	a := &alignment{hints: known, file: file, edit: edit, placeOf: slices.Repeat([]int{nowhere}, len(edit)), used: map[int]bool{}}
	runs := a.runs()
	slices.SortStableFunc(runs, func(x, y run) int { return cmp.Or(cmp.Compare(y.weight, x.weight), cmp.Compare(x.taken, y.taken)) })
	for _, r := range runs {
		free := slices.DeleteFunc(r.matches, func(m match) bool { return a.used[m.line] || a.placeOf[m.editLine] != nowhere })
		if a.sure(free) {
			a.accept(free)
		}
	}
	a.placeWrapped()
	if len(a.matches) > 0 {
		a.placeByNeighbours()
		a.placeBlanks()
	}
	return a
}

func (a *alignment) runs() (runs []run) {
	inRun := map[[2]int]bool{}
	// A file that repeats itself matches in countless ways, of which a few are enough.
	room := maxSeeds * (len(a.edit) + maxSeeds*maxSeeds)
	for j, line := range a.edit {
		places := a.file.places[line.Line]
		if len(places) > maxSeeds && a.nextInEdit(j, -1) != nowhere {
			continue
		}
		for _, i := range places[:min(len(places), maxSeeds*maxSeeds)] {
			if room < 0 || inRun[[2]int{i, j}] {
				continue
			}
			r := run{matches: a.runThrough(i, j)}
			for _, m := range r.matches {
				inRun[[2]int{m.line, m.editLine}] = true
				r.weight += a.file.weight(m.line)
				if a.earlier != nil && a.earlier[m.line].author != nil && a.edit[m.editLine].Role != fingerprint.Kept {
					r.taken++
				}
			}
			runs, room = append(runs, r), room-len(r.matches)
		}
	}
	return runs
}

func (a *alignment) runThrough(line, editLine int) []match {
	matches := []match{{line: line, editLine: editLine}}
	for _, step := range []int{-1, 1} {
		slices.Reverse(matches)
		i, j := a.nextInFile(line, step), a.nextInEdit(editLine, step)
		for i != nowhere && j != nowhere && a.file.prints[i] == a.edit[j].Line {
			matches = append(matches, match{line: i, editLine: j})
			i, j = a.nextInFile(i, step), a.nextInEdit(j, step)
		}
	}
	return matches
}

// nextInFile steps to the nearest line that is not blank.
func (a *alignment) nextInFile(i, step int) int {
	for i += step; i >= 0 && i < len(a.file.prints); i += step {
		if a.file.prints[i] != 0 {
			return i
		}
	}
	return nowhere
}

// nextInEdit steps to the nearest line of the same hunk that is not blank.
func (a *alignment) nextInEdit(j, step int) int {
	for j += step; j >= 0 && j < len(a.edit) && a.edit[j].Role != fingerprint.Gap; j += step {
		if a.edit[j].Line != 0 {
			return j
		}
	}
	return nowhere
}

// sure reports whether lines in a row are more than a coincidence.
func (a *alignment) sure(matches []match) bool {
	weight, once, inContext := 0, false, false
	for _, m := range matches {
		if a.file.telling(m.line) {
			return true
		}
		weight += a.file.weight(m.line)
		once = once || len(a.file.places[a.file.prints[m.line]]) == 1
		inContext = inContext || a.edit[m.editLine].Role == fingerprint.Kept
	}
	if len(matches) == 0 {
		return false
	}
	wholeHunk := a.nextInEdit(matches[0].editLine, -1) == nowhere && a.nextInEdit(matches[len(matches)-1].editLine, 1) == nowhere
	wordy := slices.ContainsFunc(matches, func(m match) bool { return !a.file.common[m.line] })
	placed := a.revised || (inContext && len(matches) > 1)
	return weight >= sureWeight || (wholeHunk && (once || wordy)) || (once && placed)
}

func (a *alignment) accept(matches []match) {
	weight := 0
	for _, m := range matches {
		weight += a.file.weight(m.line)
	}
	for _, m := range matches {
		m.inRun, m.runWeight = len(matches), weight
		a.used[m.line], a.placeOf[m.editLine], a.matches = true, m.line, append(a.matches, m)
	}
}

// placeWrapped finds the lines that a formatter has split or joined.
func (a *alignment) placeWrapped() {
	const shortest = 12
	for j, line := range a.edit {
		if a.placeOf[j] != nowhere || line.Line == 0 {
			continue
		}
		whole := line.Line
		for last := j; last < min(j+maxWrapped, len(a.edit)) && a.edit[last].Line != 0; last++ {
			if last > j {
				whole = whole.Join(a.edit[last].Line)
			}
			found, ok := a.file.wrapped()[whole]
			if places := a.file.places[whole]; len(places) == 1 && last > j {
				found, ok = span{places[0], places[0]}, true
			}
			if ok && whole.Len() >= shortest && a.acceptWrapped(found, span{j, last}) {
				break
			}
		}
	}
}

func (a *alignment) acceptWrapped(inFile, inEdit span) bool {
	// If the edit changed any part of the text, the whole is the edit's.
	source := inEdit.first
	for j := inEdit.first; j <= inEdit.last; j++ {
		if a.edit[j].Role != fingerprint.Kept {
			source = j
		}
	}
	var matches []match
	for i := inFile.first; i <= inFile.last; i++ {
		if !a.used[i] {
			matches = append(matches, match{line: i, editLine: source})
		}
	}
	if !slices.ContainsFunc(matches, func(m match) bool { return !a.file.common[m.line] }) {
		return false
	}
	a.accept(matches)
	for j := inEdit.first; j <= inEdit.last; j++ {
		a.placeOf[j] = inFile.last
	}
	return true
}

// placeByNeighbours finds the remaining lines close to the lines that they had for neighbours in the edit.
func (a *alignment) placeByNeighbours() {
	for _, step := range []int{1, -1} {
		for n := range a.edit {
			j := n
			if step < 0 {
				j = len(a.edit) - 1 - n
			}
			if a.placeOf[j] == nowhere && a.edit[j].Line != 0 {
				a.placeAfterNeighbour(j, step)
			}
		}
	}
}

func (a *alignment) placeAfterNeighbour(j, step int) {
	neighbour := a.nextInEdit(j, -step)
	for n := 0; n < nearLines && neighbour != nowhere && a.placeOf[neighbour] == nowhere; n++ {
		neighbour = a.nextInEdit(neighbour, -step)
	}
	if neighbour == nowhere || a.placeOf[neighbour] == nowhere {
		return
	}
	i := a.nextInFile(a.placeOf[neighbour], step)
	for n := 0; n < nearLines && i != nowhere && !a.used[i]; n++ {
		if a.file.prints[i] == a.edit[j].Line {
			a.accept([]match{{line: i, editLine: j}})
			return
		}
		i = a.nextInFile(i, step)
	}
}

// placeBlanks pairs the blank lines next to those that matched.
func (a *alignment) placeBlanks() {
	placed := slices.Clone(a.matches)
	for _, step := range []int{1, -1} {
		for _, m := range placed {
			for i, j := m.line+step, m.editLine+step; a.bothBlank(i, j); i, j = i+step, j+step {
				a.used[i], a.placeOf[j] = true, i
				a.matches = append(a.matches, match{line: i, editLine: j, inRun: m.inRun, runWeight: m.runWeight})
			}
		}
	}
}

func (a *alignment) bothBlank(i, j int) bool {
	if min(i, j) < 0 || i >= len(a.file.prints) || j >= len(a.edit) || a.used[i] || a.placeOf[j] != nowhere {
		return false
	}
	return a.file.prints[i] == 0 && a.edit[j].Line == 0 && a.edit[j].Role != fingerprint.Gap
}

// placeParts finds the text that the edit put within a line, where only one line holds it.
func (a *alignment) placeParts() {
	const shortest = 6
	for j, part := range a.edit {
		if part.Role != fingerprint.AddedPart || a.placeOf[j] != nowhere || part.Line.Len() < shortest {
			continue
		}
		var holders []match
		for i, line := range a.file.masked {
			if a.file.prints[i].Len() > part.Line.Len() && part.Line.Within(line) {
				holders = append(holders, match{line: i, editLine: j})
			}
		}
		if len(holders) == 1 && !a.used[holders[0].line] {
			a.accept(holders)
		}
	}
}

// resembles reports whether the file holds so much of the edit that it must be the file that was edited.
// Unless that is likely for other reasons, a few words are not enough.
func (a *alignment) resembles(likely bool) bool {
	const fewWords = 60
	found, all, telling := 0, 0, false
	for j, line := range a.edit {
		all += line.Line.Len()
		if i := a.placeOf[j]; i != nowhere {
			found, telling = found+line.Line.Len(), telling || a.file.telling(i)
		}
	}
	mostOfIt := telling && 2*found > all && (likely || found > fewWords)
	return mostOfIt || slices.ContainsFunc(a.matches, func(m match) bool { return m.runWeight >= copiedWeight })
}
