package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
)

// SyncDir makes the names in a directory durable. Windows cannot, and has no need to.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// SyncAll makes files and directories durable, passing over any that are gone.
// They must all be on the file system that holds root.
func SyncAll(root string, paths []string) error {
	// From this many paths on, one sync of the whole file system is cheaper than one for each.
	const manyPaths = 256
	if len(paths) >= manyPaths {
		if err := syncFileSystem(root); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	for _, path := range paths {
		if err := syncPath(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func syncPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return SyncDir(path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
