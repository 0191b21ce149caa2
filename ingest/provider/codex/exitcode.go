package codex

import (
	"bytes"
	"os"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider/adapterkit"
)

// exitInRollout finds a command's exit code, which its hook leaves out. The
// rollout has it by then, nearly always in its last line. It is nil if not found.
func exitInRollout(rollout, call string) *int {
	info, err := os.Stat(rollout)
	if err != nil || !info.Mode().IsRegular() || call == "" {
		return nil
	}
	file, err := os.Open(rollout)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	// The line holds the command's output, which the client cuts at about a megabyte.
	for _, window := range [...]int64{16 << 10, 256 << 10, 8 << 20} {
		tail := make([]byte, min(window, info.Size()))
		if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
			return nil
		}
		if exit := exitInLines(tail, call); exit != nil || window >= info.Size() {
			return exit
		}
	}
	return nil
}

func exitInLines(lines []byte, call string) *int {
	for line := range bytes.Lines(lines) {
		if !bytes.Contains(line, []byte(call)) {
			continue
		}
		if item := gjson.GetBytes(line, "payload.item"); item.Get("id").Str == call {
			if exit := adapterkit.Exit(item.Get("exit_code")); exit != nil {
				return exit
			}
		}
	}
	return nil
}
