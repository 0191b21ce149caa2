package events

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/harness/harness/schema"
)

// maxGapEvents bounds the gap events of one repair. More runs than that are recorded as one.
const maxGapEvents = 16

// hole is a run of the own stream that must come from elsewhere.
type hole struct {
	from, to uint64
	// endHash is the hash of the last event in it, if the next one survives to tell.
	endHash []byte
}

// mendOwn rebuilds the own stream if it is damaged, or if another copy goes further.
func (r *repair) mendOwn(ctx context.Context, s *stream) error {
	holes, err := r.findHoles(ctx, s)
	if err != nil {
		return err
	}
	donors, err := r.donors(ctx)
	if err != nil {
		return err
	}
	last := s.last.Load()
	sound := len(holes) == 0 && !slices.ContainsFunc(r.damage, func(d *DamageError) bool { return d.Origin == s.origin })
	if sound {
		if sound, err = r.verifies(ctx); err != nil {
			return err
		}
	}
	if sound {
		m := mender{repair: r, chain: Chain{last: r.Head()}}
		if donor, _, _, err := m.choose(ctx, &donors, hole{from: last + 1, to: math.MaxUint64}); err != nil || donor == nil {
			return err
		}
	}
	return r.replace(s, func(w *streamWriter) error {
		m := mender{repair: r, out: w, chain: Chain{whole: true}}
		return m.rebuild(ctx, s, holes, donors)
	})
}

func (r *repair) verifies(ctx context.Context) (bool, error) {
	for _, err := range r.Entries(ctx, r.origin, 1, 0) {
		if damage, ok := errors.AsType[*DamageError](err); ok {
			r.note(damage)
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// findHoles lists what is missing, and each event that the next one, or the signed mark, does not vouch for.
func (r *repair) findHoles(ctx context.Context, s *stream) ([]hole, error) {
	var holes []hole
	add := func(h hole, cause error) {
		r.note(&DamageError{Origin: s.origin, From: h.from, To: h.to, Cause: cause})
		if n := len(holes); n > 0 && holes[n-1].to+1 >= h.from {
			h.from, holes = holes[n-1].from, holes[:n-1]
		}
		holes = append(holes, h)
	}
	var last Head
	for entry, err := range s.survivors(ctx, 1) {
		if err != nil {
			return nil, err
		}
		e := entry.Event
		if e.Seq > last.Seq+1 {
			add(hole{last.Seq + 1, e.Seq - 1, e.Prev}, errors.New("missing or unreadable"))
		} else if last.Hash != nil && !bytes.Equal(e.Prev, last.Hash) {
			add(hole{last.Seq, last.Seq, e.Prev}, errors.New("the next event does not carry its hash"))
		}
		if last = (Head{Seq: e.Seq}); e.Kind != schema.LogLost {
			last.Hash = entry.Record.Hash()
		}
		if e.Seq == r.mark.Head.Seq && last.Hash != nil && !bytes.Equal(last.Hash, r.mark.Head.Hash) {
			add(hole{from: e.Seq, to: e.Seq}, errNotHead)
			last.Hash = nil
		}
		r.noteErasure(e)
	}
	if end := s.last.Load(); last.Seq < end {
		add(hole{from: last.Seq + 1, to: end}, errors.New("missing or unreadable"))
	}
	return holes, nil
}

func (r *repair) noteErasure(e *schema.Event) {
	if e.Kind == schema.TextForgotten && e.Facts.Erasure != nil {
		r.forgotten[scopeDigest(e.Facts.Erasure.Scope)] = true
	}
}

// mender writes the own stream anew, verifying it as a reader will.
type mender struct {
	*repair
	out   *streamWriter
	chain Chain
}

func (m *mender) rebuild(ctx context.Context, old *stream, holes []hole, donors []*stream) error {
	for _, h := range holes {
		if err := m.copy(ctx, old, h.from-1); err != nil {
			return err
		}
		if err := m.fill(ctx, slices.Clone(donors), h); err != nil {
			return err
		}
	}
	if err := m.copy(ctx, old, old.last.Load()); err != nil {
		return err
	}
	if err := m.fill(ctx, donors, hole{from: m.chain.last.Seq + 1, to: math.MaxUint64}); err != nil {
		return err
	}
	return m.recordGaps()
}

func (m *mender) write(entry Entry) error {
	if err := m.chain.link(entry.Event, entry.Record.Hash()); err != nil {
		return err
	}
	m.noteErasure(entry.Event)
	return m.out.add(entry)
}

// copy writes a stream's events from where the new one ends, up to seq.
func (m *mender) copy(ctx context.Context, from *stream, seq uint64) error {
	for entry, err := range from.survivors(ctx, m.chain.last.Seq+1) {
		if err != nil || entry.Event.Seq > seq {
			return err
		}
		if err := m.write(entry); err != nil {
			return err
		}
		if from != m.stream(m.origin) && entry.Event.Missing == 0 {
			m.report.Restored++
		}
	}
	return nil
}

// fill takes what it can of a hole from the donors, and marks the rest as
// lost. The hole beyond the end of the stream ends where the donors do.
func (m *mender) fill(ctx context.Context, donors []*stream, h hole) error {
	for ; h.from <= h.to; h.from = m.chain.last.Seq + 1 {
		donor, through, resume, err := m.choose(ctx, &donors, h)
		switch {
		case err != nil:
		case donor != nil:
			err = m.copy(ctx, donor, through)
		case h.to == math.MaxUint64:
			return nil
		default:
			err = m.markLost(min(resume-1, h.to))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// choose finds the first donor that has the start of a hole, and how far it
// goes. Failing that, resume is the next event that any has. A donor with
// another history is struck off.
func (m *mender) choose(ctx context.Context, donors *[]*stream, h hole) (_ *stream, through, resume uint64, _ error) {
	resume = math.MaxUint64
	for _, donor := range slices.Clone(*donors) {
		first, last, fits, err := m.probe(ctx, donor, h)
		switch {
		case err != nil:
			return nil, 0, 0, err
		case !fits:
			*donors = slices.DeleteFunc(*donors, func(s *stream) bool { return s == donor })
		case first == h.from:
			return donor, last, 0, nil
		default:
			resume = min(resume, first)
		}
	}
	return nil, 0, resume, nil
}

// probe finds a donor's first unbroken run within a hole, and whether it agrees with every hash that is known.
func (m *mender) probe(ctx context.Context, donor *stream, h hole) (first, last uint64, fits bool, err error) {
	prev := m.chain.last.Hash
	if m.chain.lastLost {
		prev = nil
	}
	for entry, err := range donor.survivors(ctx, h.from) {
		if err != nil {
			return 0, 0, false, err
		}
		e, hash := entry.Event, entry.Record.Hash()
		if e.Seq > h.to || first > 0 && e.Seq != last+1 {
			break
		}
		if first == 0 {
			if first = e.Seq; first > h.from {
				return first, 0, true, nil
			}
		}
		lost := e.Kind == schema.LogLost
		if prev != nil && !bytes.Equal(e.Prev, prev) ||
			!lost && e.Seq == h.to && h.endHash != nil && !bytes.Equal(hash, h.endHash) ||
			!lost && e.Seq == m.mark.Head.Seq && !bytes.Equal(hash, m.mark.Head.Hash) {
			return 0, 0, false, nil
		}
		if last, prev = e.Seq, hash; lost {
			prev = nil
		}
	}
	return first, last, first > 0, nil
}

// markLost writes an entry for each lost event up to seq, so that positions stay equal to Seq.
func (m *mender) markLost(seq uint64) error {
	for last := m.chain.last; last.Seq < seq; last = m.chain.last {
		e := &schema.Event{Missing: schema.FactsWithheld, Header: schema.Header{
			Format: schema.Format, Origin: m.origin, Seq: last.Seq + 1, Kind: schema.LogLost,
			Source: schema.SourceHarness, Time: last.Recorded, Recorded: last.Recorded, Prev: last.Hash,
		}}
		header, err := schema.Marshal(&e.Header)
		if err == nil {
			err = m.write(Entry{Event: e, Record: schema.Record{Header: header}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mender) recordGaps() error {
	gaps := slices.Clone(m.chain.unexplained)
	if len(gaps) > maxGapEvents {
		whole := gaps[0]
		for _, gap := range gaps[1:] {
			whole.To, whole.Events = gap.To, whole.Events+gap.Events
		}
		gaps = []schema.Gap{whole}
	}
	for _, gap := range gaps {
		e := m.ownEvent(schema.LogGap)
		e.Seq, e.Recorded = m.chain.last.Seq+1, max(e.Recorded, m.chain.last.Recorded)
		e.Facts.Gap = &gap
		e.Facts.Identity = &schema.Identity{Key: m.PublicKey(), Operator: m.options.Operator, Host: m.options.Host}
		record, err := m.encode(m.chain.last, e, nil)
		if err == nil {
			err = m.write(Entry{Event: e, Record: record})
		}
		if err != nil {
			return err
		}
	}
	m.report.Gaps = gaps
	return nil
}
