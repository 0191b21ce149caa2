// Package atomicfile replaces a file in one step, so that a failure or a crash
// leaves the old contents or the new, never half.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Private is the mode of a file that only its owner can read.
const Private fs.FileMode = 0o600

// Write replaces the file at path with data.
func Write(path string, data []byte, mode fs.FileMode) error {
	return Fill(path, mode, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}

// Fill replaces the file at path with what write writes, unless write fails.
// A symbolic link at path is replaced, not followed.
func Fill(path string, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".harness-*")
	if err != nil {
		// The temporary name would mean nothing to the reader.
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	// It begins private, and some file systems refuse any change of mode.
	if err = write(file); err == nil && mode != Private {
		err = file.Chmod(mode)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
