//go:build !linux

package rig

import "errors"

func isolated() bool { return false }

func rerunIsolated() (int, error) { return 0, errors.ErrUnsupported }

func raiseLoopback() error { return errors.ErrUnsupported }
