package projections

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Check proves a store right. It folds the source again, in memory and as far
// as the store has got, with the origins in the opposite order, and fails if
// any key differs or any fold panics.
func (s *Store) Check(ctx context.Context, source Source) (err error) {
	have, err := s.Snapshot()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, have.Close()) }()
	again, err := Open("", s.views...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, again.Discard()) }()
	for _, mark := range slices.Backward(have.Marks) {
		if err := again.Advance(ctx, source, mark); err != nil {
			return err
		}
	}
	want, err := again.Snapshot()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, want.Close()) }()
	if faults := Faults(want, s.views); len(faults) > 0 {
		return fmt.Errorf("the view %s could not fold event %s: %s", faults[0].View, faults[0].Event, faults[0].Cause)
	}
	if key := want.FirstDifference(have); key != "" {
		return fmt.Errorf("folding the log again gives another value for %q: the fold is not pure, "+
			"depends on the order of origins, or kept text that has been erased since", key)
	}
	return nil
}
