package hub

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/events"
	"github.com/harness/harness/schema"
)

var (
	// ErrUnreachable means that no connection to the hub could be made.
	ErrUnreachable = errors.New("the hub cannot be reached")
	// ErrRefused means that the hub does not accept the credential.
	ErrRefused = errors.New("the hub refuses this machine's credential, which may have been revoked: join again with a new token")
)

const (
	readItems = 4000
	readBytes = 4 << 20
	pingEvery = 20 * time.Second
)

// credential logs in as a NATS user.
type credential struct {
	JWT  string `json:"jwt" msgpack:"jwt"`
	Seed seed   `json:"seed" msgpack:"seed"`
}

func (a Address) dial(as credential, more ...nats.Option) (*nats.Conn, error) {
	options := []nats.Option{
		nats.UserJWTAndSeed(as.JWT, string(as.Seed)), nats.NoReconnect(), nats.IgnoreDiscoveredServers(),
		nats.Timeout(requestTimeout), nats.PingInterval(pingEvery),
		// Whatever matters also fails the request that it affects.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
	if a.Pin != nil {
		options = append(options, nats.Secure(pinned(a.Pin)))
	}
	for _, text := range a.URLs {
		parsed, err := url.Parse(text)
		if err != nil || (a.Pin == nil && !isLoopback(parsed.Hostname())) {
			return nil, noRetry{fmt.Errorf("%q is not the address of a hub on loopback or with TLS", text)}
		}
	}
	urls := strings.Join(a.URLs, ",")
	conn, err := nats.Connect(urls, append(options, more...)...)
	switch {
	case errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthRevoked) || errors.Is(err, nats.ErrAuthExpired):
		return nil, ErrRefused
	case err != nil:
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, urls, err)
	}
	return conn, nil
}

// ask makes a request of the hub's server, and decodes its JSON answer.
func ask[Answer any](ctx context.Context, conn *nats.Conn, subject string, body []byte) (answer Answer, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := conn.RequestWithContext(ctx, subject, body)
	if err != nil {
		return answer, fmt.Errorf("the hub did not answer: %w", err)
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return answer, fmt.Errorf("decode the hub's answer to %s: %w", subject, err)
	}
	return answer, nil
}

// lastSeqOf asks a stream's leader for its last sequence number.
func lastSeqOf(ctx context.Context, conn *nats.Conn, stream string) (uint64, error) {
	info, err := ask[server.JSApiStreamInfoResponse](ctx, conn, infoPrefix+stream, nil)
	switch {
	case err != nil:
		return 0, err
	case info.Error != nil:
		return 0, fmt.Errorf("the hub's stream %s: %w", stream, info.Error)
	case info.StreamInfo == nil || lacksLeader(info.StreamInfo):
		return 0, fmt.Errorf("the hub's stream %s has no leader", stream)
	}
	return info.State.LastSeq, nil
}

func lacksLeader(info *server.StreamInfo) bool {
	return info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "")
}

// serverHeader returns a header that the server adds to a stored message, or "".
// It takes the last value, because the server's follows any that the sender stored under that name.
func serverHeader(message *nats.Msg, name string) string {
	values := message.Header.Values(name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// item is a stored message.
type item struct {
	seq uint64
	*nats.Msg
}

// read yields a stream's messages from one number on, until it has passed another.
// Any replica may answer, and one that is behind is given a little time.
func read(ctx context.Context, conn *nats.Conn, stream string, from, to uint64) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		for next := from; next <= to; {
			var items []item
			err := retry(ctx, requestTimeout, func() (err error) {
				items, err = readSome(ctx, conn, stream, next, min(to-next+1, readItems))
				if err != nil {
					return noRetry{fmt.Errorf("read the hub's stream %s: %w", stream, err)}
				}
				if len(items) == 0 {
					return fmt.Errorf("the hub's stream %s ends before item %d", stream, next)
				}
				return nil
			})
			if err != nil {
				yield(item{}, err)
				return
			}
			for _, it := range items {
				next = it.seq + 1
				if !yield(it, nil) {
					return
				}
			}
		}
	}
}

func readSome(ctx context.Context, conn *nats.Conn, stream string, from, count uint64) (items []item, err error) {
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	body := fmt.Appendf(nil, `{"seq":%d,"batch":%d,"max_bytes":%d}`, from, count, readBytes)
	if err := conn.PublishRequest(getPrefix+stream, inbox.Subject, body); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	const maxSilence = batchTimeout / 4
	silence := time.AfterFunc(maxSilence, func() { cancel(nats.ErrTimeout) })
	defer silence.Stop()
	for {
		message, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return nil, errors.Join(err, context.Cause(ctx))
		}
		silence.Reset(maxSilence)
		number := serverHeader(message, jetstream.SequenceHeader)
		if number == "" {
			return items, nil // this is the server's word that the answer is complete
		}
		seq, err := strconv.ParseUint(number, 10, 64)
		if err != nil || seq < from {
			return nil, errors.New("its items are out of order")
		}
		items = append(items, item{seq, message})
		from = seq + 1
	}
}

func encodeSeal(seal events.Seal) (string, error) {
	data, err := schema.Marshal(&seal)
	return base64.RawStdEncoding.EncodeToString(data), err
}

// seal returns the seal that an item carries, if it ends a batch.
func (it item) seal() (*events.Seal, error) {
	text := it.Header.Get(sealHeader)
	if text == "" {
		return nil, nil
	}
	seal := new(events.Seal)
	data, err := base64.RawStdEncoding.DecodeString(text)
	decoded := err == nil && schema.Unmarshal(data, seal) == nil
	if !decoded || seal.Last != it.seq || seal.First == 0 || seal.Last-seal.First >= events.MaxBatchItems {
		return nil, fmt.Errorf("%w: item %d on the hub has an unreadable seal", events.ErrUnverified, it.seq)
	}
	return seal, nil
}

// readBatches yields the whole batches of a feed that hold the positions from
// `from` to `to`, in groups that are worth one write to disk.
func readBatches(ctx context.Context, conn *nats.Conn, origin string, from, to uint64) iter.Seq2[[]events.Batch, error] {
	return func(yield func([]events.Batch, error) bool) {
		var g grouper
		for it, err := range read(ctx, conn, origin, from, to) {
			if err == nil {
				err = g.add(it, from)
			}
			if g.beganAt != 0 {
				// The copy here ends within a batch, which can only be verified whole.
				readBatches(ctx, conn, origin, g.beganAt, to)(yield)
				return
			}
			if err != nil {
				// The whole batches before the failure are still worth having.
				if g.flush(yield) {
					yield(nil, err)
				}
				return
			}
			if g.full() && !g.flush(yield) {
				return
			}
		}
		g.flush(yield)
	}
}

// grouper gathers a feed's items into batches.
type grouper struct {
	batches []events.Batch
	// open are the records since the last seal.
	open         []schema.Record
	items, bytes int
	last         uint64
	// beganAt is set if the first batch began before the first item.
	beganAt uint64
}

func (g *grouper) add(it item, from uint64) error {
	if want := max(from, g.last+1); it.seq != want {
		return fmt.Errorf("%w: the hub has lost items %d to %d", events.ErrUnverified, want, it.seq-1)
	}
	var r schema.Record
	if err := schema.Unmarshal(it.Data, &r); err != nil || len(g.open) == events.MaxBatchItems {
		return fmt.Errorf("%w: item %d on the hub is unreadable", events.ErrUnverified, it.seq)
	}
	g.open = append(g.open, r)
	g.last = it.seq
	g.items++
	g.bytes += len(it.Data)
	seal, err := it.seal()
	if seal == nil {
		return err
	}
	isFirstBatch := uint64(len(g.open)) == it.seq-from+1
	if isFirstBatch && seal.First < from {
		g.beganAt = seal.First
	}
	g.batches = append(g.batches, events.Batch{Records: g.open, Seal: *seal})
	g.open = nil
	return nil
}

// full reports whether the grouper is at the end of a batch, and has enough for one write.
func (g *grouper) full() bool {
	return len(g.open) == 0 && (g.items >= readItems || g.bytes >= readBytes)
}

func (g *grouper) flush(yield func([]events.Batch, error) bool) bool {
	batches := g.batches
	g.batches, g.items, g.bytes = nil, 0, 0
	return len(batches) == 0 || yield(batches, nil)
}
