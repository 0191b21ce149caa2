//go:build unix

package wire

import (
	"errors"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"
)

// blockingSocket spares the hook the start-up of package net and of the runtime's poller.
type blockingSocket struct {
	fd       int
	deadline time.Time
}

func dialSocket(path string, deadline time.Time) (io.ReadWriteCloser, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	socket := &blockingSocket{fd: fd, deadline: deadline}
	_, err = socket.within(syscall.SO_SNDTIMEO, func() (int, error) {
		return 0, syscall.Connect(fd, &syscall.SockaddrUnix{Name: path})
	})
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return socket, nil
}

// within makes a system call that the kernel ends at the deadline.
func (s *blockingSocket) within(option int, call func() (int, error)) (int, error) {
	for {
		left := time.Until(s.deadline)
		if left < time.Millisecond {
			return 0, ErrTimeout
		}
		// Some systems refuse a longer timeout.
		timeout := syscall.NsecToTimeval(int64(min(left, time.Minute)))
		// This fails once the peer has closed, and then the call cannot block.
		_ = syscall.SetsockoptTimeval(s.fd, syscall.SOL_SOCKET, option, &timeout)
		n, err := call()
		if !errors.Is(err, syscall.EINTR) && !errors.Is(err, syscall.EAGAIN) {
			return max(n, 0), err
		}
	}
}

func (s *blockingSocket) Read(data []byte) (int, error) {
	n, err := s.within(syscall.SO_RCVTIMEO, func() (int, error) { return syscall.Read(s.fd, data) })
	if n == 0 && err == nil && len(data) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (s *blockingSocket) Write(data []byte) (int, error) {
	for sent := 0; sent < len(data); {
		n, err := s.within(syscall.SO_SNDTIMEO, func() (int, error) { return syscall.Write(s.fd, data[sent:]) })
		if sent += n; err != nil {
			return sent, err
		}
	}
	return len(data), nil
}

func (s *blockingSocket) Close() error { return syscall.Close(s.fd) }

func tryLock(file *os.File) bool {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	// Where locks do not work at all, starting a daemon too many is harmless.
	return !errors.Is(err, syscall.EWOULDBLOCK)
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// closeInheritedFiles keeps the agent's other pipes from the daemon: the agent would wait for them to close.
func closeInheritedFiles() {
	const firstExtra = 3
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd >= firstExtra {
			syscall.CloseOnExec(fd)
		}
	}
}

// shortDir ignores TMPDIR, which differs between an agent and its operator.
func shortDir() string { return "/tmp/harness-" + strconv.Itoa(os.Getuid()) }

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	if !ok || int(owner.Uid) != os.Getuid() || !info.IsDir() || info.Mode().Perm()&0o077 != 0 {
		return errors.New(dir + " is not a private directory of this user: remove it, or use a shorter HARNESS_HOME")
	}
	return nil
}
