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
	indexName     = "index.db"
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
		_, indexErr := os.Stat(filepath.Join(d.Messages(), indexName))
		if neverOpened := os.IsNotExist(indexErr) && os.IsNotExist(sumErr); neverOpened {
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

// CopyConsumers gives another copy of the stream the cursors of this one's consumers, by copying their files whole.
func (d Dir) CopyConsumers(to Dir) error {
	err := atomicfile.Copy(filepath.Join(string(d), consumersName), filepath.Join(string(to), consumersName))
	if err != nil && !os.IsNotExist(err) {
		return fmt.Errorf("copy the subscribers' cursors: %w", err)
	}
	return nil
}
