package run

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/harness/harness/ingest/process"
	"github.com/harness/harness/ingest/wire"
)

// command is a client's process, ready to start.
type command struct {
	executable executable
	args       []string
	env        environment
	dir        string
	// wrapper is the fence's command line, to which the keeper's is appended.
	wrapper []string
}

// child is a running keeper, with the client beneath it.
type child struct {
	// output is the client's standard output. It ends when the last process of the tree does.
	output *os.File
	// exited is closed once exit is set and the tree is gone.
	exited chan struct{}
	exit   int

	keeper *exec.Cmd
	orders io.WriteCloser
	ending sync.Once
}

// spawn is the only place where a client is started. With no stderr, that joins the output.
func spawn(self string, c command, stderr io.Writer) (*child, error) {
	output, toOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = toOutput.Close() }()
	if stderr == nil {
		stderr = toOutput
	}
	line := slices.Concat(c.wrapper, []string{self, KeeperCommand})
	keeper := exec.Command(line[0], line[1:]...)
	keeper.Dir, keeper.Env, keeper.Stdout, keeper.Stderr = c.dir, c.env, toOutput, stderr
	keeper.WaitDelay = time.Second
	process.Isolate(keeper)
	orders, err := keeper.StdinPipe()
	if err == nil {
		err = keeper.Start()
	}
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}

	ch := &child{output: output, exited: make(chan struct{}), keeper: keeper, orders: orders}
	go func() {
		_ = keeper.Wait() // The exit code says it.
		ch.exit = keeper.ProcessState.ExitCode()
		// A keeper that was itself killed has left its tree behind.
		_ = process.KillGroup(keeper.Process)
		close(ch.exited)
	}()
	ch.send(opSpawn, slices.Concat([]string{c.executable.path, c.executable.found}, c.args)...)
	return ch, nil
}

// send fails only when the keeper has gone, which exited reports.
func (c *child) send(op string, fields ...string) {
	frame := wire.Frame{[]byte(op)}
	for _, field := range fields {
		frame = append(frame, []byte(field))
	}
	_ = frame.Write(c.orders)
}

// end has the keeper end the tree, and returns at once.
func (c *child) end() {
	c.ending.Do(func() {
		_ = c.orders.Close()
		go func() {
			select {
			case <-c.exited:
			case <-time.After(3 * grace):
				// The keeper has been stopped, or is stuck.
				_ = process.KillGroup(c.keeper.Process)
			}
		}()
	})
}

// ask runs a client for a short answer about itself. It returns what came in time, and nothing from a client that fails.
func ask(ctx context.Context, self string, c command, patience time.Duration) string {
	const maxAnswerBytes = 4096
	ch, err := spawn(self, c, nil)
	if err != nil {
		return ""
	}
	ch.send(opCloseInput)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	context.AfterFunc(ctx, func() {
		ch.end()
		_ = ch.output.Close()
	})
	answer, err := io.ReadAll(io.LimitReader(ch.output, maxAnswerBytes))
	if len(answer) == maxAnswerBytes {
		cancel()
	}
	if <-ch.exited; err != nil || ch.exit != 0 {
		return ""
	}
	return string(answer)
}
