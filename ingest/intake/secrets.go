package intake

import (
	"crypto/rand"
	"os"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/ingest/wire"
)

// Secrets returns the redactor of a home, making its key on first use. Where
// the key can be neither read nor saved, it lasts for this process alone.
func Secrets(home wire.Home) *redact.Redactor {
	path := home.Path("keys", "redaction")
	key, _ := os.ReadFile(path)
	if len(key) > 0 {
		return redact.New(key)
	}
	key = []byte(rand.Text())
	if atomicfile.CreateOnce(path, key) != nil {
		if first, _ := os.ReadFile(path); len(first) > 0 {
			key = first
		}
	}
	return redact.New(key)
}
