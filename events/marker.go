package events

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/schema"
)

const markEvery = time.Second

// headMark is what the file `head` holds. A chain cannot show that its tail is gone; this can.
type headMark struct {
	Format int        `json:"format"`
	Head   SignedHead `json:"head"`
	// Held says how far the other origins' streams had got.
	Held []schema.Mark `json:"held,omitempty"`
	// TextKeys is how many text keys had been saved.
	TextKeys int `json:"text_keys"`
}

func loadMark(home layout) (headMark, error) {
	mark, err := atomicfile.LoadJSON[headMark](home.mark())
	if mark.Format > schema.Format {
		return mark, newerFormat(mark.Format)
	}
	if err == nil && mark.Head.Verify() != nil {
		err = fmt.Errorf("%s is damaged: %w", home.mark(), mark.Head.Verify())
	}
	return mark, err
}

// loadAcked gives the last event known to have been acknowledged, or 0.
func loadAcked(home layout, origin string) uint64 {
	data, err := os.ReadFile(home.acked())
	if err != nil || len(data) < 8 {
		return 0
	}
	if seq := binary.LittleEndian.Uint64(data); string(data) == string(encodeAcked(origin, seq)) {
		return seq
	}
	return 0
}

func encodeAcked(origin string, seq uint64) []byte {
	return append(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, seq), ^seq), origin...)
}

// ends lists every origin's last position.
func (m headMark) ends() []schema.Mark {
	return append([]schema.Mark{{Origin: m.Head.Origin, Position: m.Head.Seq}}, m.Held...)
}

func (l *Log) currentMark() (headMark, signerFile) {
	head, identity := l.headAndKey()
	mark := headMark{Format: schema.Format, Head: identity.signHead(head), TextKeys: l.keys.count()}
	for _, held := range l.Marks() {
		if held.Origin != l.origin {
			mark.Held = append(mark.Held, held)
		}
	}
	return mark, identity
}

// marker keeps the head outside the stream: signed and synced within a second,
// and at once as a bare number, which costs no sync and outlives a killed process.
type marker struct {
	log   *Log
	acked *os.File

	saving sync.Mutex
	mu     sync.Mutex
	timer  *time.Timer
	stale  bool
	closed bool
}

func openMarker(l *Log) (*marker, error) {
	acked, err := os.OpenFile(l.home.acked(), os.O_WRONLY|os.O_CREATE, 0o600)
	return &marker{log: l, acked: acked}, err
}

// note records a new head.
func (m *marker) note(seq uint64) {
	// The events are stored whatever becomes of this, and the signed mark follows.
	_, _ = m.acked.WriteAt(encodeAcked(m.log.origin, seq), 0)
	m.schedule()
}

func (m *marker) schedule() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stale = true
	if m.timer == nil && !m.closed {
		m.timer = time.AfterFunc(markEvery, func() {
			if m.flush() != nil {
				m.schedule()
			}
		})
	}
}

// flush saves the mark if it is stale.
func (m *marker) flush() error {
	m.saving.Lock()
	defer m.saving.Unlock()
	m.mu.Lock()
	stale := m.stale
	if m.timer != nil {
		m.timer.Stop()
	}
	m.timer, m.stale = nil, false
	m.mu.Unlock()
	if !stale {
		return nil
	}
	mark, _ := m.log.currentMark()
	return atomicfile.SaveJSON(m.log.home.mark(), mark)
}

func (m *marker) close() error {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	return errors.Join(m.flush(), m.acked.Close())
}
