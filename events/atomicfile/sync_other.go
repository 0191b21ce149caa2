//go:build !linux

package atomicfile

import "errors"

func syncFileSystem(string) error { return errors.ErrUnsupported }
