package handoff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/harness/harness/schema"
)

const (
	// narrowest is the least that is worth saying of a line. Below it, whole lines are left out instead.
	narrowest = 120
	// goalShare is how many times as long as any other line the goal may be.
	goalShare = 3
)

// Brief is a slice as a list for an agent.
type Brief struct {
	Text string
	// Sources are the events that it quotes.
	Sources []schema.Ref
}

// Whole writes the slice as a list, however long.
func (s *Slice) Whole() string { return write(s.Lines(), math.MaxInt32/goalShare, s.notices()) }

func (s *Slice) notices() []string {
	if s.Withheld == 0 {
		return nil
	}
	return []string{"- Some text is withheld: no readable, verified event backs it."}
}

// Brief writes the slice in at most budget characters. It shortens the longest
// lines before it leaves any out, and then says where the rest is.
func (s *Slice) Brief(budget int) Brief {
	all := s.Lines()
	if whole := s.Whole(); !s.Abridged && utf8.RuneCountInString(whole) <= budget {
		return s.briefOf(whole, all)
	}

	pointer := fmt.Sprintf("`harness handoff --session %s`", s.ID)
	kept, leftOut := all, 0
	for {
		more := "- The rest: " + pointer
		if leftOut > 0 {
			more = fmt.Sprintf("- The rest, with %d more of the operator's instructions: %s", leftOut, pointer)
		}
		ending := append([]string{more}, s.notices()...)
		tooLong := func(width int) bool { return utf8.RuneCountInString(write(kept, width, ending)) > budget }
		if width := sort.Search(budget, tooLong) - 1; width >= narrowest || len(kept) == 0 {
			return s.briefOf(write(kept, width, ending), kept)
		}
		drop := leastNeeded(kept)
		if kept[drop].role == roleInstruction {
			leftOut++
		}
		kept = slices.Delete(slices.Clone(kept), drop, drop+1)
	}
}

// write gives no line more than its share of width.
func write(all []Line, width int, ending []string) string {
	var written []string
	for _, line := range all {
		limit := width
		switch line.role {
		case roleGoal:
			limit = width * goalShare
		case roleAside:
			// Asides stay short until everything else is whole.
			limit = max(min(width, narrowest), width/goalShare)
		}
		written = append(written, "- "+line.Label+": "+schema.OneLine(line.Text, max(limit, 1)))
	}
	return strings.Join(append(written, ending...), "\n")
}

// leastNeeded picks the line to leave out: an aside, then an instruction from the middle, then the last fact.
// The first instructions tend to hold the decisions, and the last say what is wanted now.
func leastNeeded(all []Line) int {
	last := len(all) - 1
	var instructions []int
	for i, line := range all {
		if line.role == roleInstruction {
			instructions = append(instructions, i)
		}
	}
	if all[last].role == roleAside || len(instructions) <= 1 {
		return last
	}
	return instructions[(len(instructions)-1)/2]
}

func (s *Slice) briefOf(text string, quoted []Line) Brief {
	sources := slices.Clone(s.Spoken)
	for _, line := range quoted {
		sources = append(sources, line.Sources...)
	}
	return Brief{text, SortedRefs(sources)}
}

// SortedRefs puts events in order, each once.
func SortedRefs(refs []schema.Ref) []schema.Ref {
	slices.SortFunc(refs, func(a, b schema.Ref) int { return cmp.Or(cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.Seq, b.Seq)) })
	return slices.Compact(refs)
}
