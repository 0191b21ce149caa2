package intake

import (
	"fmt"
	"os"

	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// spooled is one hook's events, as they wait in the spool.
type spooled struct {
	Format uint8          `msgpack:"v"`
	Events []spooledEvent `msgpack:"events"`
	// Transcript has the session's usage, which no later hook may point to.
	Transcript Transcript `msgpack:"transcript"`
}

type spooledEvent struct {
	Header    schema.Header `msgpack:"header"`
	Facts     schema.Facts  `msgpack:"facts"`
	Text      schema.Text   `msgpack:"text"`
	Place     Place         `msgpack:"place"`
	LongTexts []LongText    `msgpack:"bulk,omitempty"`
}

// spool saves drafts as one entry of the spool.
func spool(home wire.Home, nonce string, drafts []*Draft, transcript Transcript) error {
	entry := spooled{Format: schema.Format, Transcript: transcript}
	for _, d := range drafts {
		e := d.Storable()
		entry.Events = append(entry.Events, spooledEvent{e.Header, e.Facts, e.Text, d.Place, d.LongTexts})
	}
	data, err := schema.Marshal(&entry)
	if err != nil {
		return fmt.Errorf("encode for the spool: %w", err)
	}
	return home.Spool().Put(nonce, data)
}

// ReadSpooled returns the drafts in one entry of the spool, and the transcript that their hook named.
func (in *Intake) ReadSpooled(path string) ([]*Draft, Transcript, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, Transcript{}, err
	}
	var entry spooled
	err = schema.Unmarshal(data, &entry)
	if entry.Format > schema.Format {
		return nil, Transcript{}, fmt.Errorf("a spooled event was %w", schema.ErrNewerFormat)
	}
	if err != nil {
		return nil, Transcript{}, fmt.Errorf("a spooled event is damaged: %w", err)
	}
	var drafts []*Draft
	for _, saved := range entry.Events {
		e := &schema.Event{Header: saved.Header, Facts: saved.Facts, Text: saved.Text}
		if saved.Place.Root != "" {
			// The process that spooled the event did not know the origin.
			e.Worktree = schema.WorktreeID(in.origin, saved.Place.Root)
		}
		drafts = append(drafts, &Draft{Event: e, Place: saved.Place, LongTexts: saved.LongTexts})
	}
	return drafts, entry.Transcript, nil
}
