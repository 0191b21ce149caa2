package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/internal/keys"
)

// keysAtOnce bounds the keys that are held in memory on their way to disk.
const keysAtOnce = 20_000

// puller fetches the other origins' feeds and keys over one connection.
type puller struct {
	log        *events.Log
	conn       *nats.Conn
	invalidate Invalidate

	lastHead uint64
	heads    map[string]head
	// keys holds how far each origin's keys have been read.
	keys map[string]uint64
}

// readHeads learns how far each origin has got, by reading the heads that have changed.
func (p *puller) readHeads(ctx context.Context) error {
	last, err := lastSeqOf(ctx, p.conn, headsStream)
	if err != nil {
		return err
	}
	for it, err := range read(ctx, p.conn, headsStream, p.lastHead+1, last) {
		if err != nil {
			return err
		}
		origin := strings.TrimPrefix(serverHeader(it.Msg, jetstream.SubjectHeader), headSubject(""))
		var h head
		// One machine's unreadable head must not stop the sync of the others.
		if events.ValidOrigin(origin) && json.Unmarshal(it.Data, &h) == nil {
			p.heads[origin] = h
		}
		p.lastHead = it.seq
	}
	return nil
}

// pull catches up with every origin that skip lets through. One origin's failure does not hold up
// the others; of several, it returns one that is worth another try, if any is.
func (p *puller) pull(ctx context.Context, skip func(origin string) bool, report func(origin string, onHub uint64, err error)) error {
	if err := p.readHeads(ctx); err != nil {
		return err
	}
	held := map[string]uint64{}
	for _, mark := range p.log.Marks() {
		held[mark.Origin] = mark.Position
	}
	var failure error
	for _, origin := range slices.Sorted(maps.Keys(p.heads)) {
		if origin == p.log.Origin() || skip(origin) {
			continue
		}
		err := p.pullOrigin(ctx, origin, held[origin], p.heads[origin])
		if ctx.Err() != nil || p.conn.IsClosed() {
			return cmp.Or(ctx.Err(), err, nats.ErrConnectionClosed)
		}
		report(origin, p.heads[origin].Position, err)
		if err != nil && (failure == nil || isPermanent(failure)) {
			failure = err
		}
	}
	return failure
}

// pullOrigin fetches keys first, so that no event is ever folded without its text.
func (p *puller) pullOrigin(ctx context.Context, origin string, held uint64, to head) error {
	if to.Keys != p.keys[origin] {
		from := p.keys[origin] + 1
		if to.Keys < p.keys[origin] {
			from = 1 // the hub lost the stream, and the origin has filled it anew
		}
		ignore := func(events.TextKey, uint64) {}
		if err := readKeys(ctx, p.log, p.conn, origin, from, to.Keys, p.invalidate, ignore); err != nil {
			return err
		}
		p.keys[origin] = to.Keys
	}
	for batches, err := range readBatches(ctx, p.conn, origin, held+1, to.Position) {
		if err == nil {
			err = p.log.Receive(ctx, origin, batches)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readKeys adds some of an origin's keys on the hub to the log, and calls note with each key and the number of its message.
func readKeys(ctx context.Context, log *events.Log, conn *nats.Conn, origin string, from, to uint64,
	invalidate Invalidate, note func(events.TextKey, uint64),
) error {
	var pending []events.TextKey
	for it, err := range read(ctx, conn, keysStream(origin), from, to) {
		if err != nil {
			return err
		}
		key, err := keys.ParseTextKey(origin, it.Data)
		if err != nil {
			return fmt.Errorf("%w: item %d of the hub's stream %s is %w", events.ErrUnverified, it.seq, keysStream(origin), err)
		}
		note(key, it.seq)
		pending = append(pending, key)
		if len(pending) == keysAtOnce {
			if err := log.AddTextKeys(pending, invalidate); err != nil {
				return err
			}
			pending = nil
		}
	}
	return log.AddTextKeys(pending, invalidate)
}
