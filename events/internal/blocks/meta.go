package blocks

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/harness/harness/events/atomicfile"
)

const (
	metaName      = "meta.inf"
	metaSumName   = "meta.sum"
	consumersName = "obs"
)

// CheckMeta verifies the file that describes the stream, since JetStream
// ignores a stream whose description is damaged. Blocks that JetStream has
// never opened have none, and need none.
func (d Dir) CheckMeta() error {
	path := filepath.Join(string(d), metaName)
	meta, metaErr := os.ReadFile(path)
	sum, sumErr := os.ReadFile(filepath.Join(string(d), metaSumName))
	if err := errors.Join(metaErr, sumErr); err != nil {
		if _, indexErr := os.Stat(filepath.Join(d.Messages(), "index.db")); os.IsNotExist(indexErr) && os.IsNotExist(sumErr) {
			return nil
		}
		return err
	}
	h := newHash(filepath.Base(string(d)))
	_, _ = h.Write(meta)
	if hex.EncodeToString(h.Sum(nil)) != string(sum) {
		return fmt.Errorf("%s fails its checksum", path)
	}
	return nil
}

// CopyMeta gives another copy of the stream this one's description and the
// cursors of its consumers, unless the description is missing or damaged.
func (d Dir) CopyMeta(to Dir) error {
	if _, err := os.Stat(filepath.Join(string(d), metaSumName)); err != nil || d.CheckMeta() != nil {
		return nil
	}
	for _, name := range []string{metaName, metaSumName, consumersName} {
		if err := atomicfile.Copy(filepath.Join(string(d), name), filepath.Join(string(to), name)); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return nil
}
