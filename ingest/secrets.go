package ingest

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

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
	if createOnce(path, key) != nil {
		if first, _ := os.ReadFile(path); len(first) > 0 {
			key = first
		}
	}
	return redact.New(key)
}

// createOnce writes a whole file, or fails because another process was first.
func createOnce(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "writing-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Link(file.Name(), path)
	}
	return errors.Join(err, os.Remove(file.Name()))
}
