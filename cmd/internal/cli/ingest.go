package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/ledger"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit/jsonl"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

const (
	// streamBacklog is how many batches may wait for the daemon before the client has to.
	streamBacklog = 64
	// lastWords is how long an interrupted client has to report its usage.
	lastWords = 2 * time.Second
)

func (a *app) ingestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "ingest PROVIDER", GroupID: groupContinue, Args: cobra.MatchAll(exactly(1), onlyProviders),
		ValidArgs: words(registry.Providers()...),
		Short:     "Record a headless stream, and pass it on unchanged",
		Example: "  claude -p 'Fix the tests' --output-format stream-json --verbose | harness ingest claude\n" +
			"  codex exec --json 'Fix the tests' | harness ingest codex | jq .",
		RunE: func(cmd *cobra.Command, args []string) error {
			adapter := registry.Find(schema.Provider(args[0]))
			if adapter.Stream == nil {
				return api.Usagef("harness cannot read a stream of %s", adapter.Title)
			}
			if show.IsTerminal(a.stdin) {
				return api.Usagef("pipe the client's stream into this command")
			}
			return a.ingest(cmd.Context(), adapter)
		},
	}
}

// ingest reads to the end of the input whatever fails, so that the client is never left with a broken pipe.
func (a *app) ingest(ctx context.Context, adapter *provider.Adapter) (failure error) {
	signal.Ignore(syscall.SIGPIPE)
	stream := adapter.Stream(a.client.Dir)
	batches := make(chan []provider.Report, streamBacklog)
	ended := make(chan error, 1)
	output := &forgivingWriter{out: a.stdout}
	go func() {
		defer close(batches)
		ended <- jsonl.ReadStream(io.TeeReader(a.stdin, output), adapter.Name, stream, func(reports []provider.Report) error {
			batches <- reports
			return nil
		})
	}()

	// Without a home there are no transcripts to find.
	userHome, _ := a.userHome()
	recorder := ledger.Stream{Client: a.client, Provider: adapter.Name, Locator: history.NewLocator(adapter, userHome, a.getenv)}
	abandoned := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, func() { close(abandoned) }) })()
	for seen := false; ; {
		select {
		case reports, open := <-batches:
			if !open {
				if seen && stream.State().Session == "" {
					fmt.Fprintf(a.stderr, "harness: the input named no session: is it the JSON stream of %s?\n", adapter.Name)
				}
				return cmp.Or(<-ended, failure, output.failure())
			}
			seen = true
			a.warnOfRejections(reports)
			failure = cmp.Or(failure, recorder.Record(context.WithoutCancel(ctx), reports))
		case <-abandoned:
			if len(batches) == 0 {
				return ctx.Err()
			}
		}
	}
}

func (a *app) warnOfRejections(reports []provider.Report) {
	for i := range reports {
		if r := &reports[i]; r.Kind == schema.InputRejected {
			fmt.Fprintf(a.stderr, "harness: line %d: %s\n", r.Facts.Rejection.Line, show.Line(r.Text.Message))
		}
	}
}

// forgivingWriter keeps its first error to itself, and writes no more.
type forgivingWriter struct {
	out io.Writer
	err error
}

func (w *forgivingWriter) Write(data []byte) (int, error) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
	return len(data), nil
}

// failure is nil too if the reader merely had enough, as `head` does.
func (w *forgivingWriter) failure() error {
	if w.err == nil || errors.Is(w.err, syscall.EPIPE) {
		return nil
	}
	return fmt.Errorf("the stream was recorded but not passed on: %w", w.err)
}
