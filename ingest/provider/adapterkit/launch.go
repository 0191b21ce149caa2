package adapterkit

import (
	"bytes"
	"os"
)

// Option gives a flag with its value, or nothing if the value is empty.
func Option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// ReadSettings reads one of a client's settings files, without any byte-order mark.
func ReadSettings(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}
