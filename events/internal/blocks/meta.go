package blocks

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

// CheckMeta verifies the file that describes the stream. JetStream ignores a stream whose description is damaged.
func (d Dir) CheckMeta() error {
	path := filepath.Join(string(d), "meta.inf")
	meta, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	sum, err := os.ReadFile(filepath.Join(string(d), "meta.sum"))
	if err != nil {
		return err
	}
	h := newHash(filepath.Base(string(d)))
	_, _ = h.Write(meta)
	if hex.EncodeToString(h.Sum(nil)) != string(sum) {
		return fmt.Errorf("%s fails its checksum", path)
	}
	return nil
}
