package adapterkit

import (
	"os"

	"github.com/harness/harness/schema/plaintext"
)

// Option gives a flag with its value, or nothing if the value is empty.
func Option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// ReadSettings reads one of a client's settings files, however it was saved.
func ReadSettings(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return plaintext.Decode(data), err
}
