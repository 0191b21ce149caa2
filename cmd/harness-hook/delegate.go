package main

import (
	"os"
	"time"

	"github.com/harness/harness/ingest/wire"
)

// delegate has the full binary answer, as this process's child and in its
// environment. With a plan it runs gates; without, it judges and spools. The
// reply is nil if that fails.
func delegate(request *wire.HookRequest, plan []byte, timeout time.Duration) []byte {
	childIn, toChild, err := os.Pipe()
	if err != nil {
		return nil
	}
	fromChild, childOut, err := os.Pipe()
	if err != nil {
		return nil
	}
	path := request.Program.Path
	child, err := os.StartProcess(path, []string{path, "hook"}, &os.ProcAttr{Files: []*os.File{childIn, childOut, os.Stderr}})
	_, _ = childIn.Close(), childOut.Close()
	if err != nil {
		_, _ = os.Stderr.WriteString("harness-hook: nothing was recorded or checked: " + err.Error() + "\n")
		return nil
	}
	defer time.AfterFunc(timeout, func() { _ = child.Kill() }).Stop()

	// The pipe stays open, so that the child sees this process end and ends its gates.
	defer func() { _ = toChild.Close() }()
	if request.Frame().Write(toChild) != nil || (wire.Frame{plan}).Write(toChild) != nil {
		return nil
	}
	answer, err := wire.ReadFrame(fromChild)
	if err != nil || answer.Text(0) != wire.OpReply {
		return nil
	}
	return answer.Field(1)
}
