//go:build !linux && !darwin && !freebsd

package store

// freeBytes is not known here, so a full disk shows as a failed write.
func freeBytes(string) (free int64, known bool) { return 0, false }
