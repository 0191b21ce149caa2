package gate

import (
	"os/exec"
	"strconv"
)

// runTree runs a command, and ends all below it if it is cancelled.
func runTree(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
