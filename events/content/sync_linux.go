package content

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// syncDiskFrom is the number of files from which one sync of the whole disk is the cheaper.
const syncDiskFrom = 256

func syncAll(dir string, paths []string) error {
	if len(paths) < syncDiskFrom {
		return syncEach(paths)
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(file.Fd())), file.Close())
}
