package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/internal/nats/embedded"
)

// Build makes a whole stream in the home's scratch directory, from the entries that fill adds.
// They are published to a server of their own, so the files are as JetStream writes them. The caller holds the home's lock.
func (h Home) Build(origin string, own bool, fill func(add func(Entry) error) error) (*Stream, error) {
	scratch := Home(filepath.Join(h.Scratch(), "build-"+origin))
	if err := os.RemoveAll(string(scratch)); err != nil {
		return nil, fmt.Errorf("clear the place for a new stream: %w", err)
	}
	server, err := embedded.Start(scratch.LogDir())
	if err != nil {
		return nil, err
	}
	b := builder{server: server, stream: NewStream(scratch, origin, own)}
	err = b.run(fill)
	server.Stop()
	if err != nil {
		return nil, err
	}
	// JetStream has synced the blocks. Their names must be durable too before the stream takes another's place.
	dir := b.stream.Dir
	return b.stream, errors.Join(atomicfile.SyncDir(dir.Messages()), atomicfile.SyncDir(string(dir)))
}

// builder gathers entries into batches and publishes them.
type builder struct {
	server       *embedded.Server
	stream       *Stream
	pending      []*nats.Msg
	pendingBytes int
}

func (b *builder) run(fill func(add func(Entry) error) error) error {
	if _, _, err := b.server.OpenStream(b.stream.Origin); err != nil {
		return err
	}
	if err := fill(b.add); err != nil {
		return err
	}
	return b.flush()
}

func (b *builder) add(entry Entry) error {
	message, err := entry.message()
	if err != nil {
		return err
	}
	if len(b.pending) == embedded.MaxBatchMessages || b.pendingBytes+len(message.Data) > embedded.MaxBatchBytes {
		if err := b.flush(); err != nil {
			return err
		}
	}
	b.pending = append(b.pending, message)
	b.pendingBytes += len(message.Data)
	return nil
}

func (b *builder) flush() error {
	if err := b.server.Publish(b.server.Bulk, b.stream.Last(), b.pending); err != nil {
		return fmt.Errorf("write a new stream of origin %s: %w", b.stream.Origin, err)
	}
	b.stream.last.Add(uint64(len(b.pending)))
	b.pending, b.pendingBytes = nil, 0
	return nil
}

// Replace puts a stream that Build made in place of its origin's, whose files go to aside.
// Subscribers keep their cursors. The server must not be running.
func (s *Store) Replace(built *Stream, aside Home) error {
	stream := NewStream(s.Home, built.Origin, built.Own)
	stream.last.Store(built.Last())
	if err := stream.Dir.CopyConsumers(built.Dir); err != nil {
		return err
	}
	s.putStream(stream)
	return s.Home.Swap(
		Move{string(stream.Dir), string(aside.StreamDir(stream.Origin))},
		Move{string(built.Dir), string(stream.Dir)},
	)
}
