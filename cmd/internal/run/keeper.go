package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/harness/harness/ingest/process"
	"github.com/harness/harness/ingest/wire"
)

// KeeperCommand is the hidden command of harness that calls Keep.
const KeeperCommand = "run-keeper"

// What the keeper is sent. The end of its input, however that comes, ends the tree.
const (
	// opSpawn has the executable, then its arguments from the zeroth on.
	opSpawn      = "spawn"
	opInput      = "input"
	opCloseInput = "close"
)

const (
	// grace is how long a tree has between being asked to end and being killed.
	grace = 3 * time.Second
	// maxQueuedInputs bounds the messages that wait for a client which does not read.
	maxQueuedInputs = 64
)

// Keep starts a client and owns its tree of processes: it returns the client's
// exit code once none is left. It is a process of its own so that it outlives
// a `harness run` that is killed, which it notices as the end of orders.
func Keep(ctx context.Context, orders io.Reader) (int, error) {
	first, err := wire.ReadFrame(orders)
	if err != nil || first.Text(0) != opSpawn || len(first) < 3 {
		return process.ExitNotStarted, errors.New("this command is for `harness run` to use")
	}
	client := &exec.Cmd{Path: first.Text(1), Stdout: os.Stdout, Stderr: os.Stderr}
	for _, arg := range first[2:] {
		client.Args = append(client.Args, string(arg))
	}
	input, err := client.StdinPipe()
	if err == nil {
		err = process.AdoptOrphans()
	}
	if err == nil {
		err = client.Start()
	}
	if err != nil {
		return process.ExitNotStarted, fmt.Errorf("start %s: %w", client.Path, err)
	}

	ctx, end := context.WithCancel(ctx)
	defer end()
	go func() {
		relayInput(orders, input)
		end()
	}()
	exited := make(chan int, 1)
	go func() { exited <- process.AwaitExit(client) }()
	select {
	case code := <-exited:
		process.EndDescendants(client.Process, grace)
		return code, nil
	case <-ctx.Done():
		process.EndDescendants(client.Process, grace)
		return <-exited, nil
	}
}

// relayInput returns at the end of orders, even if the client has stopped reading.
func relayInput(orders io.Reader, input io.WriteCloser) {
	queue := make(chan wire.Frame, maxQueuedInputs)
	defer close(queue)
	go func() {
		for frame := range queue {
			// A client that has closed its input shows what it made of that in its stream.
			if frame.Text(0) == opCloseInput {
				_ = input.Close()
			} else {
				_, _ = input.Write(frame.Field(1))
			}
		}
	}()
	for {
		frame, err := wire.ReadFrame(orders)
		if err != nil || len(queue) == cap(queue) {
			return
		}
		queue <- frame
	}
}
