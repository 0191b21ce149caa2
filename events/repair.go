package events

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/schema"
)

// RepairOptions say where Repair may look for what is missing.
type RepairOptions struct {
	Options
	// Backups are directories that Backup wrote.
	Backups []string
	// Hub, if set, must answer: an event is not given up for lost while it may be there.
	Hub Feeds
}

// RepairReport says what Repair found and did.
type RepairReport struct {
	Origin string `json:"origin"`
	// Found describes the damage. It is empty when there was none.
	Found []string `json:"found"`
	// Restored counts the events that were taken whole from a backup, the hub or a preserved copy.
	Restored uint64 `json:"restored"`
	// Gaps are the events that are lost, as now recorded in the log.
	Gaps []schema.Gap `json:"gaps"`
	// Cut lists other origins' copies that now end early, at the given position. Sync fetches the rest again.
	Cut []schema.Mark `json:"cut"`
	// KeysRestored counts text keys taken from a backup, and KeysLost those whose text stays unreadable.
	KeysRestored int `json:"keys_restored"`
	KeysLost     int `json:"keys_lost"`
	// SetAside is the directory that keeps the files as they were.
	SetAside string `json:"set_aside,omitempty"`
}

// Changed reports whether the log is not as it was, so that views must be rebuilt.
func (r RepairReport) Changed() bool {
	return len(r.Found) > 0 || r.Restored > 0 || r.KeysRestored > 0 || r.SetAside != ""
}

// repair is one run of Repair.
type repair struct {
	*Log
	RepairOptions
	report RepairReport
	aside  layout
	mark   headMark
	// forgotten holds the scopes whose keys a backup must not bring back.
	forgotten map[scopeID]bool
}

// Repair checks every byte of a log that is not open, and mends it. Missing
// events are taken from backups and the hub. Those that no copy has are
// replaced by schema.LogLost entries and named in a schema.LogGap event; their
// numbers are never used again. The damaged files are kept, under damaged/.
func Repair(ctx context.Context, home string, o RepairOptions) (report RepairReport, err error) {
	l, err := openFiles(layout(home), o.Options)
	if err != nil {
		return report, err
	}
	r := &repair{Log: l, RepairOptions: o, aside: l.home.aside(l.options.Now()), forgotten: map[scopeID]bool{}}
	r.report.Origin = l.origin
	err = r.run(ctx)
	return r.report, errors.Join(err, l.home.clearScratch(), l.Close())
}

func (r *repair) run(ctx context.Context) error {
	for _, backup := range r.Backups {
		if saved, err := backupSigner(layout(backup)); err != nil {
			return err
		} else if saved.file.Origin != r.origin {
			return fmt.Errorf("%s is a backup of origin %s, and this is %s", backup, saved.file.Origin, r.origin)
		}
	}
	if err := atomicfile.Remove(r.home.inventory()); err != nil {
		return err
	}
	if err := r.survey(); err != nil {
		return err
	}
	for _, damage := range r.damage {
		r.report.Found = append(r.report.Found, damage.Error())
	}
	_, r.mark, _, _ = r.expectedEnds() // the survey has just done this, and reported what failed
	for _, s := range r.allStreams() {
		mend := r.cutCopy
		if s.own {
			mend = r.mendOwn
		}
		if err := mend(ctx, s); err != nil {
			return err
		}
	}
	if err := r.mendKeys(); err != nil {
		return err
	}
	return r.finish()
}

// finish marks the mended log, and proves that it opens.
func (r *repair) finish() error {
	own := r.stream(r.origin)
	head, err := own.head(own.last.Load())
	if err != nil {
		return err
	}
	if err := errors.Join(r.advance(head), r.marker.flush()); err != nil {
		return err
	}
	if err := r.start(); err != nil {
		return err
	}
	return r.Damage()
}

// note adds damage to the report, unless the survey has.
func (r *repair) note(damage *DamageError) {
	for _, known := range r.damage {
		if damage.within(known) {
			return
		}
	}
	r.report.Found = append(r.report.Found, damage.Error())
}

// cutCopy ends the copy of another origin before its first damage.
func (r *repair) cutCopy(ctx context.Context, s *stream) error {
	var sound uint64
	for entry, err := range r.Entries(ctx, s.origin, 1, 0) {
		if err == nil {
			sound = entry.Event.Position
			continue
		}
		damage, ok := errors.AsType[*DamageError](err)
		if !ok {
			return err
		}
		r.note(damage)
		if sound < s.last.Load() {
			r.report.Cut = append(r.report.Cut, schema.Mark{Origin: s.origin, Position: sound})
		}
		return r.replace(s, func(w *streamWriter) error { return w.addAll(s.entries(ctx, 1, sound)) })
	}
	return nil
}

// replace builds a stream anew, and only then sets the old one aside.
func (r *repair) replace(old *stream, fill func(*streamWriter) error) error {
	built, err := writeStream(r.home.scratch(), old.origin, old.own, fill)
	if err != nil {
		return r.diagnose(err)
	}
	if err := old.dir.CopyMeta(built.dir); err != nil {
		return err
	}
	r.report.SetAside = string(r.aside)
	s := streamIn(r.home.streams(), old.origin, old.own)
	s.last.Store(built.last.Load())
	r.streams[s.origin] = s
	return r.home.swap(move{string(old.dir), string(r.aside.stream(old.origin))}, move{string(built.dir), string(s.dir)})
}

// donors are the other copies of the own stream, the fullest first.
func (r *repair) donors(ctx context.Context) ([]*stream, error) {
	preserved, err := r.home.setAside()
	if err != nil {
		return nil, err
	}
	var donors []*stream
	for _, aside := range preserved {
		donors = append(donors, streamIn(aside.streams(), r.origin, true))
	}
	for _, backup := range r.Backups {
		donors = append(donors, streamIn(layout(backup).streams(), r.origin, true))
	}
	if r.Hub == nil {
		return donors, nil
	}
	fetched, err := r.Hub.fetch(ctx, r.home.scratch(), r.origin)
	if err != nil {
		return nil, fmt.Errorf("fetch this origin's events from the hub: %w", err)
	}
	return append(donors, fetched), nil
}

// mendKeys takes from the backups the text keys that are missing here.
func (r *repair) mendKeys() error {
	missing := len(r.keys.damaged) + max(r.mark.TextKeys-len(r.keys.slots), 0)
	if err := r.keys.clearDamaged(); err != nil {
		return err
	}
	for _, backup := range r.Backups {
		data, err := os.ReadFile(layout(backup).textKeys())
		if err != nil {
			return err
		}
		for _, s := range parseTextKeys(data, r.origin).slots {
			if _, known := r.keys.byID[s.name()]; known || s == (TextKey{}) {
				continue
			}
			if r.forgotten[s.scope] {
				s.Secret = [32]byte{}
			}
			r.keys.add(s)
			r.report.KeysRestored++
		}
	}
	r.report.KeysLost = max(missing-r.report.KeysRestored, 0)
	return r.keys.sync()
}
