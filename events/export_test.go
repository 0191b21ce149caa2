package events

// DropFeedCheckers makes the log find its place in each feed again, as it must after a restart.
func (l *Log) DropFeedCheckers() { clear(l.checkers) }

// ComputeDigest and SignedMessage let a test alter a batch as a dishonest hub could.
func (b *Batch) ComputeDigest() []byte { return b.digest() }
func (s *Seal) SignedMessage() []byte  { return s.message() }
