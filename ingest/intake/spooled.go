package intake

import (
	"fmt"
	"os"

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
// The paths that the daemon needs whole are encrypted if they hold a secret.
func (in *Intake) spool(nonce string, drafts []*Draft, transcript Transcript) error {
	transcript.Path = in.Secrets.Encrypt(transcript.Path)
	entry := spooled{Format: schema.Format, Transcript: transcript}
	for _, d := range drafts {
		e := d.Storable()
		entry.Events = append(entry.Events, spooledEvent{e.Header, e.Facts, e.Text, d.Place.with(in.Secrets.Encrypt), d.LongTexts})
	}
	data, err := schema.Marshal(&entry)
	if err != nil {
		return fmt.Errorf("encode for the spool: %w", err)
	}
	return in.Home.Spool().Put(nonce, data)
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
	entry.Transcript.Path = in.Secrets.Decrypt(entry.Transcript.Path)
	var drafts []*Draft
	for _, saved := range entry.Events {
		saved.Place = saved.Place.with(in.Secrets.Decrypt)
		e := &schema.Event{Header: saved.Header, Facts: saved.Facts, Text: saved.Text}
		if saved.Place.Root != "" {
			// The process that spooled the event did not know the origin.
			e.Worktree = schema.WorktreeID(in.origin, saved.Place.Root)
		}
		drafts = append(drafts, &Draft{Event: e, Place: saved.Place, LongTexts: saved.LongTexts})
	}
	return drafts, entry.Transcript, nil
}

// with returns the place with each of its paths and names passed through change.
func (p Place) with(change func(string) string) Place {
	p.Root, p.Main = change(p.Root), change(p.Main)
	p.Checkout.Name, p.Checkout.Remote = change(p.Checkout.Name), change(p.Checkout.Remote)
	return p
}
