package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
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
	// doomed are the messages of destroyed keys, still to be overwritten.
	doomed    []uint64
	erasures  int
	announced head
}

func newPusher(ctx context.Context, log *events.Log, conn *nats.Conn, invalidate Invalidate) (*pusher, error) {
	p := &pusher{log: log, conn: conn, keys: map[events.KeyID]uint64{}, erasures: -1}
	if err := p.findEnd(ctx); err != nil {
		return nil, err
	}
	var err error
	if p.lastKey, err = lastOf(ctx, conn, keysStream(log.Origin())); err != nil {
		return nil, err
	}
	// A home that was restored from a backup learns here of the keys made and destroyed since.
	return p, readKeys(ctx, log, conn, log.Origin(), 1, p.lastKey, invalidate, p.noteKey)
}

func (p *pusher) findEnd(ctx context.Context) error {
	last, err := lastOf(ctx, p.conn, p.log.Origin())
	for seq := last; seq > 0 && err == nil; seq-- {
		for it, err := range read(ctx, p.conn, p.log.Origin(), seq, seq) {
			var seal *events.Seal
			if err == nil {
				seal, err = it.seal()
			}
			if err == nil && len(p.unsealed) == events.MaxBatchItems {
				err = fmt.Errorf("%w: the hub has items that this origin never sealed", events.ErrForked)
			}
			if err != nil {
				return err
			} else if seal != nil {
				p.seal = *seal
				return nil
			}
			p.unsealed = append([][]byte{it.Data}, p.unsealed...)
		}
	}
	return err
}

func (p *pusher) noteKey(key events.TextKey, seq uint64) {
	if !key.Destroyed() {
		p.keys[key.ID] = seq
		return
	}
	if live := p.keys[key.ID]; live != 0 {
		p.doomed = append(p.doomed, live)
	}
	p.keys[key.ID] = 0
}

// push returns once the hub has everything up to the present head.
func (p *pusher) push(ctx context.Context, progress func()) error {
	if err := p.pushErasures(ctx); err != nil {
		return err
	}
	for target := p.log.Head().Seq; ; {
		out, err := p.log.NextBatch(ctx, p.seal)
		if err == nil && len(out.Records) > 0 {
			err = p.send(ctx, out)
		}
		if err != nil {
			return err
		}
		p.seal = out.Seal
		progress()
		if err := p.announce(ctx); err != nil || p.seal.Tip >= target && p.seal.Backfill == 0 {
			return err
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
	for i, stored := range p.unsealed {
		if i >= len(messages)-1 || !bytes.Equal(stored, messages[i].Data) {
			return fmt.Errorf("%w: the hub has another item %d than this log", events.ErrForked, out.Seal.First+uint64(i))
		}
	}
	seal, err := encodeSeal(out.Seal)
	if err != nil {
		return err
	}
	messages, p.unsealed = messages[len(p.unsealed):], nil
	messages[len(messages)-1].Header.Set(sealHeader, seal)
	send := publish.Atomic
	if len(messages) == 1 {
		send = publish.Each
	}
	return p.store(ctx, send, out.Seal.Last-uint64(len(messages)), messages)
}

func (p *pusher) store(ctx context.Context, send func(context.Context, *nats.Conn, uint64, []*nats.Msg) error, last uint64, messages []*nats.Msg) error {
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
	for _, seq := range p.doomed {
		var answer server.JSApiMsgDeleteResponse
		data, err := request(ctx, p.conn, eraseSubject, fmt.Appendf(nil, `{"seq":%d}`, seq))
		if err == nil {
			err = json.Unmarshal(data, &answer)
		}
		if err == nil && answer.Error != nil {
			err = answer.Error
		}
		if err != nil {
			return fmt.Errorf("erase a key from the hub: %w", err)
		}
	}
	p.doomed, p.erasures = nil, erasures
	if len(destroyed) == 0 {
		return nil
	}
	return p.announce(ctx)
}

func (p *pusher) announce(ctx context.Context) error {
	now := head{Position: p.seal.Last, Keys: p.lastKey}
	if now == p.announced {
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
	p.announced = now
	return nil
}
