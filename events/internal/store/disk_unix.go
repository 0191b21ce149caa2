//go:build linux || darwin || freebsd

package store

import "golang.org/x/sys/unix"

// freeBytes is the room left on the disk that holds dir.
func freeBytes(dir string) (free int64, known bool) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil || stat.Blocks == 0 {
		return 0, false
	}
	return int64(stat.Bavail) * int64(stat.Bsize), true //nolint:unconvert // the types differ between systems
}
