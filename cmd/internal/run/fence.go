package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/wire"
)

// The methods of fencing, beside a client's own sandbox.
const (
	fenceNone       = "none"
	fenceBubblewrap = "bubblewrap"
	fenceSeatbelt   = "sandbox-exec"
)

// SystemFence returns the method by which this machine can fence a client, or why there is none.
func SystemFence(ctx context.Context) (string, error) {
	switch runtime.GOOS {
	case "linux":
		return fenceBubblewrap, tryFence(ctx, fenceBubblewrap, bubblewrapBase())
	case "darwin":
		return fenceSeatbelt, tryFence(ctx, fenceSeatbelt, []string{"/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)"})
	}
	return fenceNone, errors.New("harness has no fence for this system")
}

func tryFence(ctx context.Context, method string, wrapper []string) error {
	if _, err := exec.LookPath(wrapper[0]); err != nil {
		return fmt.Errorf("%s is not installed", method)
	}
	if out, err := exec.CommandContext(ctx, wrapper[0], append(wrapper[1:], "/bin/sh", "-c", ":")...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s does not work here: %w: %s", method, err, bytes.TrimSpace(out))
	}
	return nil
}

// bubblewrapBase leaves the file system and the network as they are. It hides other
// processes, through which their files could be reached, and keeps root from undoing mounts.
func bubblewrapBase() []string {
	return []string{
		"bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc",
		"--cap-drop", "CAP_SYS_ADMIN", "--cap-drop", "CAP_SYS_PTRACE", "--cap-drop", "CAP_DAC_READ_SEARCH",
	}
}

// chooseFence picks a method under the run.fence setting. own names the client's own sandbox, if it has one on.
func chooseFence(ctx context.Context, setting, own string) (string, error) {
	if setting == "off" {
		return fenceNone, nil
	}
	method, err := SystemFence(ctx)
	switch {
	case own != "" && (err != nil || !nests(ctx, method)):
		return own, nil
	case err == nil:
		return method, nil
	case setting == "required":
		return fenceNone, fmt.Errorf("run.fence is required, and %w", err)
	}
	return fenceNone, nil
}

// nests reports whether a client's own sandbox can be set up within the system's.
func nests(ctx context.Context, method string) bool {
	inner := []string{"bwrap", "--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc"}
	return method == fenceBubblewrap && tryFence(ctx, method, slices.Concat(bubblewrapBase(), inner)) == nil
}

// socketsDir holds a directory for each socket.
func socketsDir(home wire.Home) string {
	return filepath.Dir(filepath.Dir(home.SocketPath(wire.AgentSocket)))
}

// bubblewrap covers the home with an empty directory, and puts relayDir, if any, in place of the agent socket's.
// The cover is read-only, so that a hook cannot start a second daemon in it.
func bubblewrap(home wire.Home, self, relayDir string) []string {
	hidden := []string{observe.RealPath(string(home))}
	sockets := observe.RealPath(socketsDir(home))
	if !beneath(sockets, hidden[0]) {
		hidden = append(hidden, sockets)
	}
	args := bubblewrapBase()
	for _, dir := range hidden {
		args = append(args, "--perms", "0700", "--tmpfs", dir)
	}
	if relayDir != "" {
		args = append(args, "--ro-bind", relayDir, filepath.Join(sockets, string(wire.AgentSocket)))
	}
	// Gates run as a hook's children, and take turns with other sessions' by these locks.
	if locks := filepath.Join(hidden[0], "locks"); os.MkdirAll(locks, 0o700) == nil {
		args = append(args, "--bind", locks, locks)
	}
	if programs := filepath.Dir(self); beneath(programs, hidden[0]) {
		args = append(args, "--ro-bind", programs, programs)
	}
	for _, dir := range hidden {
		args = append(args, "--remount-ro", dir)
	}
	return append(args, "--")
}

// seatbelt passes the paths as parameters, so that nothing in them is read as part of the profile.
func seatbelt(home wire.Home) []string {
	const profile = `(version 1)(allow default)
(deny file-read-data file-write* (subpath (param "HOME")) (subpath (param "SOCKETS")))
(deny network-outbound (remote unix-socket (path-literal (param "OPERATOR"))))`
	return []string{
		"/usr/bin/sandbox-exec", "-p", profile, "-D", "HOME=" + observe.RealPath(string(home)),
		"-D", "SOCKETS=" + observe.RealPath(socketsDir(home)), "-D", "OPERATOR=" + observe.RealPath(home.SocketPath(wire.OperatorSocket)),
	}
}

func beneath(path, dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
