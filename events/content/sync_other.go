//go:build !linux

package content

func syncAll(_ string, paths []string) error { return syncEach(paths) }
