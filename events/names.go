package events

import (
	"fmt"
	"strings"

	"github.com/harness/harness/events/internal/keys"
)

// ValidOrigin reports whether text has the form of an origin's id.
func ValidOrigin(text string) bool { return keys.ValidOrigin(text) }

// CheckName accepts a name for a subscriber, a cursor or a machine, which must be safe in a file name and a subject.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > 64 || name[0] == '-' || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%q will not do as a name: use up to 64 letters, digits, - and _", name)
	}
	return nil
}
