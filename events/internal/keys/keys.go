// Package keys holds an origin's secrets: the key that it signs with, and the
// keys that its events' text is encrypted with.
package keys

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/harness/harness/schema"
)

const originBytes = 8

// ValidOrigin reports whether text has the form of an origin's id.
func ValidOrigin(text string) bool {
	return len(text) == 2*originBytes && strings.Trim(text, "0123456789abcdef") == ""
}

func originID(origin string) (id [originBytes]byte) {
	if len(origin) == 2*originBytes {
		_, _ = hex.Decode(id[:], []byte(origin)) // an id that is not hex matches no key
	}
	return id
}

// Random returns bytes that nobody can guess.
func Random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // never fails
	return data
}

// CheckFormat refuses the format of a file that a later release wrote.
func CheckFormat(format int) error {
	if format <= schema.Format {
		return nil
	}
	return fmt.Errorf("%w: the log has format %d and this one reads up to %d; upgrade harness",
		schema.ErrNewerFormat, format, schema.Format)
}
