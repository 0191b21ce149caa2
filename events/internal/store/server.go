package store

import (
	"errors"

	"github.com/harness/harness/events/internal/nats/embedded"
)

// Start scans the files and, if they are sound, hands them to JetStream.
// Damage is no error here: the store can then be read, and Damage describes it.
// Nothing else may be using the store yet.
func (s *Store) Start() error {
	if err := s.Scan(); err != nil || s.Damage() != nil {
		return err
	}
	// From here on the files change, and a crash must lead to a full scan.
	if err := s.DropInventory(); err != nil {
		return err
	}
	server, err := embedded.Start(s.Home.LogDir())
	if err != nil {
		return s.ExplainFull(err)
	}
	s.server = server
	if err := s.openStreams(); err != nil {
		s.stopServer()
		return s.ExplainFull(err)
	}
	return nil
}

// openStreams asks JetStream where each stream ends. That may be later than the
// scan found, because JetStream finishes a batch that a crash interrupted.
func (s *Store) openStreams() error {
	for _, stream := range s.Streams() {
		last, bytes, err := s.server.OpenStream(stream.Origin)
		if err != nil {
			return err
		}
		if scanned := stream.Last(); last < scanned {
			cause := errors.New("JetStream does not see them; run `harness repair`")
			return &DamageError{Origin: stream.Origin, From: last + 1, To: scanned, Cause: cause}
		}
		stream.last.Store(last)
		stream.bytes.Store(bytes)
	}
	if s.Own().Last() == 0 {
		return nil
	}
	return s.ReadHead()
}

func (s *Store) stopServer() {
	if s.server != nil {
		s.server.Stop()
		s.server = nil
	}
}

// restart replaces a server that has failed, unless another goroutine has done so.
func (s *Store) restart(failed *embedded.Server) error {
	s.serving.Lock()
	defer s.serving.Unlock()
	if s.closed {
		return ErrClosed
	}
	if s.server != failed {
		return nil
	}
	s.stopServer()
	if err := s.Start(); err != nil {
		return err
	}
	return s.Damage()
}

// EnsureRunning tries again to start a server whose restart failed, as it does on a full disk.
func (s *Store) EnsureRunning() error {
	s.serving.RLock()
	running := s.server != nil
	s.serving.RUnlock()
	if running {
		return nil
	}
	if err := s.Damage(); err != nil {
		return err
	}
	if err := s.checkRoom(0); err != nil {
		return err
	}
	return s.restart(nil)
}

// WithServer lends out the running server, which is not replaced until use returns.
func (s *Store) WithServer(use func(*embedded.Server) error) error {
	s.serving.RLock()
	defer s.serving.RUnlock()
	if s.server == nil {
		return errors.Join(s.Damage(), ErrClosed)
	}
	return use(s.server)
}
