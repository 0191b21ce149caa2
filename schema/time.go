package schema

import (
	"encoding/json"
	"time"
)

// Time is nanoseconds since 1970 UTC. It is an integer when stored, because a
// stored time.Time would decode into the reader's zone, and RFC 3339 in JSON.
type Time int64

// At converts t. The zero time.Time becomes the zero Time.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixNano())
}

// Std converts to a time.Time in UTC.
func (t Time) Std() time.Time { return time.Unix(0, int64(t)).UTC() }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t - earlier) }

// String gives RFC 3339, to the second.
func (t Time) String() string { return t.Std().Format(time.RFC3339) }

// MarshalJSON writes RFC 3339, or null for the zero Time.
func (t Time) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return t.Std().MarshalJSON()
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Time) UnmarshalJSON(data []byte) error {
	var std time.Time
	if err := json.Unmarshal(data, &std); err != nil {
		return err
	}
	*t = At(std)
	return nil
}
