package snapshot

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime, unlike the time of modification, moves when a file is renamed, and no program can set it back.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
