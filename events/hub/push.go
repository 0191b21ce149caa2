package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/internal/nats/publish"
)

// pusher sends this origin's feed and keys. All that it knows it has read from
// the hub, so after any failure it is simply made again.
type pusher struct {
	log  *events.Log
	conn *nats.Conn
	seal events.Seal
	// unsealed are the items after the seal, which a failing hub may keep of an atomic batch.
	unsealed [][]byte

	// keys holds the number of each live key's message, and 0 for a key that is destroyed.
	keys    map[events.KeyID]uint64
	lastKey uint64
	// toErase are the messages that hold keys since destroyed, which the hub has yet to overwrite.
	toErase []uint64
	// erasures is the log's count of destroyed keys when they were last passed on.
	erasures int
	// published is the head that the hub was last given.
	published head
}

func newPusher(ctx context.Context, log *events.Log, conn *nats.Conn, invalidate Invalidate) (*pusher, error) {
	p := &pusher{log: log, conn: conn, keys: map[events.KeyID]uint64{}, erasures: -1}
	if err := p.findEnd(ctx); err != nil {
		return nil, err
	}
	var err error
	if p.lastKey, err = lastSeqOf(ctx, conn, keysStream(log.Origin())); err != nil {
		return nil, err
	}
	// A home that was restored from a backup learns here of the keys made and destroyed since.
	return p, readKeys(ctx, log, conn, log.Origin(), 1, p.lastKey, invalidate, p.noteKey)
}

// findEnd reads the hub's copy of the feed backwards, as far as its last seal.
func (p *pusher) findEnd(ctx context.Context) error {
	origin := p.log.Origin()
	last, err := lastSeqOf(ctx, p.conn, origin)
	if err != nil {
		return err
	}
	for seq := last; seq > 0; seq-- {
		for it, err := range read(ctx, p.conn, origin, seq, seq) {
			if err != nil {
				return err
			}
			seal, err := it.seal()
			if err != nil {
				return err
			}
			if len(p.unsealed) == events.MaxBatchItems {
				return fmt.Errorf("%w: the hub has items that this origin never sealed", events.ErrForked)
			}
			if seal != nil {
				p.seal = *seal
				return nil
			}
			p.unsealed = slices.Insert(p.unsealed, 0, it.Data)
		}
	}
	return nil
}

func (p *pusher) noteKey(key events.TextKey, seq uint64) {
	if !key.Destroyed() {
		p.keys[key.ID] = seq
		return
	}
	if live := p.keys[key.ID]; live != 0 {
		p.toErase = append(p.toErase, live)
	}
	p.keys[key.ID] = 0
}

// push returns once the hub has everything up to the present head.
func (p *pusher) push(ctx context.Context, progress func()) error {
	if err := p.pushErasures(ctx); err != nil {
		return err
	}
	target := p.log.Head().Seq
	for {
		out, err := p.log.NextBatch(ctx, p.seal)
		if err == nil && len(out.Records) > 0 {
			err = p.send(ctx, out)
		}
		if err != nil {
			return err
		}
		p.seal = out.Seal
		progress()
		if err := p.publishHead(ctx); err != nil {
			return err
		}
		if p.seal.Tip >= target && p.seal.Backfill == 0 {
			return nil
		}
	}
}

func (p *pusher) send(ctx context.Context, out *events.Outgoing) error {
	var unsent []events.TextKey
	for _, id := range out.Keys {
		_, sent := p.keys[id]
		if key, known := p.log.TextKey(id); known && !sent {
			unsent = append(unsent, key)
		}
	}
	if err := p.sendKeys(ctx, unsent); err != nil {
		return err
	}
	messages := make([]*nats.Msg, len(out.Records))
	for i, r := range out.Records {
		var err error
		if messages[i], err = publish.Message(out.Headers[i], r); err != nil {
			return err
		}
	}
	// The hub may have the start of this batch already. It must be the same, and leave an item to carry the seal.
	for i, stored := range p.unsealed {
		if i >= len(messages)-1 || !bytes.Equal(stored, messages[i].Data) {
			return fmt.Errorf("%w: the hub has another item %d than this log", events.ErrForked, out.Seal.First+uint64(i))
		}
	}
	seal, err := encodeSeal(out.Seal)
	if err != nil {
		return err
	}
	messages = messages[len(p.unsealed):]
	p.unsealed = nil
	messages[len(messages)-1].Header.Set(sealHeader, seal)
	send := publish.Atomic
	if len(messages) == 1 {
		send = publish.Each
	}
	return p.store(ctx, send, out.Seal.Last-uint64(len(messages)), messages)
}

// sender is publish.Each or publish.Atomic.
type sender func(ctx context.Context, conn *nats.Conn, last uint64, messages []*nats.Msg) error

func (p *pusher) store(ctx context.Context, send sender, last uint64, messages []*nats.Msg) error {
	// The wait allows for a link as slow as this.
	const bytesPerSecond = 100 << 10
	size := 0
	for _, message := range messages {
		size += len(message.Data) + smallMessageBytes/4
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+time.Duration(size)*time.Second/bytesPerSecond)
	defer cancel()
	if err := send(ctx, p.conn, last, messages); err != nil {
		return fmt.Errorf("send to the hub: %w", err)
	}
	return nil
}

// sendKeys makes no atomic batch, of which the hub would keep a second copy for a while.
func (p *pusher) sendKeys(ctx context.Context, keys []events.TextKey) error {
	if len(keys) == 0 {
		return nil
	}
	messages := make([]*nats.Msg, len(keys))
	for i, key := range keys {
		messages[i] = &nats.Msg{Subject: keySubject(p.log.Origin(), key.ID), Data: key.Bytes(), Header: nats.Header{}}
	}
	if err := p.store(ctx, publish.Each, p.lastKey, messages); err != nil {
		return err
	}
	for _, key := range keys {
		p.lastKey++
		p.noteKey(key, p.lastKey)
	}
	return nil
}

// pushErasures tells the other machines of each key destroyed here, then has the hub overwrite its copy.
func (p *pusher) pushErasures(ctx context.Context) error {
	erasures := p.log.Erasures()
	if erasures == p.erasures {
		return nil
	}
	var destroyed []events.TextKey
	for id, seq := range p.keys {
		if key, known := p.log.TextKey(id); seq != 0 && known && key.Destroyed() {
			destroyed = append(destroyed, key)
		}
	}
	if err := p.sendKeys(ctx, destroyed); err != nil {
		return err
	}
	for _, seq := range p.toErase {
		answer, err := ask[server.JSApiMsgDeleteResponse](ctx, p.conn, eraseSubject, fmt.Appendf(nil, `{"seq":%d}`, seq))
		if err == nil && answer.Error != nil {
			err = answer.Error
		}
		if err != nil {
			return fmt.Errorf("erase a key from the hub: %w", err)
		}
	}
	p.toErase = nil
	p.erasures = erasures
	if len(destroyed) == 0 {
		return nil
	}
	return p.publishHead(ctx)
}

// publishHead says how far the feed and the keys have got, which wakes the other machines.
func (p *pusher) publishHead(ctx context.Context) error {
	now := head{Position: p.seal.Last, Keys: p.lastKey}
	if now == p.published {
		return nil
	}
	data, err := json.Marshal(now)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, err := publish.Request(ctx, p.conn, &nats.Msg{Subject: headSubject(p.log.Origin()), Data: data}); err != nil {
		return fmt.Errorf("send to the hub: %w", err)
	}
	p.published = now
	return nil
}
