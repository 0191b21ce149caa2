package events

import (
	"errors"
	"os"
	"strings"

	"github.com/harness/harness/events/atomicfile"
)

// move is a file or directory, and where it goes.
type move struct{ From, To string }

// swap makes several moves within the home. They are written down first, so
// that after a crash the next opening finishes them.
func (h layout) swap(moves ...move) error {
	for i, m := range moves {
		moves[i] = move{strings.TrimPrefix(m.From, h.path()), strings.TrimPrefix(m.To, h.path())}
	}
	if err := atomicfile.SaveJSON(h.swapping(), moves); err != nil {
		return err
	}
	return h.finishSwap()
}

func (h layout) finishSwap() error {
	moves, err := atomicfile.LoadJSON[[]move](h.swapping())
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for ; err == nil && len(moves) > 0; moves = moves[1:] {
		if _, taken := os.Lstat(h.path(moves[0].To)); taken != nil {
			err = atomicfile.Move(h.path(moves[0].From), h.path(moves[0].To))
		}
		if err == nil {
			err = atomicfile.SaveJSON(h.swapping(), moves[1:])
		}
	}
	if err != nil {
		return err
	}
	return os.Remove(h.swapping())
}

// clearScratch removes what a repair has left, unless a swap still needs it.
func (h layout) clearScratch() error {
	if _, err := os.Stat(h.swapping()); err == nil {
		return nil
	}
	return os.RemoveAll(h.scratch())
}
