package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/run"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

// storedKey says whether a provider has a key, and nothing of the key.
type storedKey struct {
	Provider schema.Provider `json:"provider"`
	Stored   bool            `json:"stored"`
	Problem  string          `json:"problem,omitempty"`
}

type storedKeys struct {
	Keys []storedKey `json:"keys"`
}

func (a *app) keysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "keys", GroupID: groupContinue, Short: "Keep API keys for harness run --auth api-key",
		Example: "  harness keys set claude < key.txt\n  harness keys list\n  harness keys remove claude",
	}
	cmd.AddCommand(&cobra.Command{
		Use: "set PROVIDER", Short: "Store a key, which is read from standard input",
		Example: "  harness keys set claude\n  pass show openai | harness keys set codex",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return api.Usagef("give the provider alone: the key is read from standard input, to keep it out of your shell's history")
			}
			return checkRunnable(schema.Provider(args[0]))
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := a.readAPIKey(cmd.Context())
			if err == nil {
				err = run.Keys{Home: a.home}.Set(schema.Provider(args[0]), key)
			}
			if err != nil {
				return err
			}
			return a.listKeys()
		},
	}, &cobra.Command{
		Use: "list", Short: "Say which providers have a key",
		RunE: func(*cobra.Command, []string) error { return a.listKeys() },
	}, &cobra.Command{
		Use: "remove PROVIDER", Short: "Delete a key",
		Args: cobra.MatchAll(exactly(1), func(_ *cobra.Command, args []string) error { return checkRunnable(schema.Provider(args[0])) }),
		RunE: func(_ *cobra.Command, args []string) error {
			removed, err := run.Keys{Home: a.home}.Remove(schema.Provider(args[0]))
			if err == nil && !removed {
				err = fmt.Errorf("no key is stored for %s", args[0])
			}
			if err != nil {
				return err
			}
			return a.listKeys()
		},
	})
	return cmd
}

func (a *app) readAPIKey(ctx context.Context) (string, error) {
	file, isFile := a.stdin.(*os.File)
	if !isFile || !show.IsTerminal(file) {
		return a.readStdinText(ctx, run.MaxKeyBytes)
	}
	// In raw mode Ctrl-C ends the read, and so the terminal is always restored.
	terminal := int(file.Fd())
	state, err := term.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(terminal, state) }()
	key, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.stdin, a.stderr}, "").ReadPassword("Key (not shown): ")
	if errors.Is(err, io.EOF) {
		err = context.Canceled
	}
	return key, err
}

func (a *app) listKeys() error {
	var list storedKeys
	for _, name := range registry.Providers() {
		if checkRunnable(name) != nil {
			continue
		}
		key, err := run.Keys{Home: a.home}.Get(name)
		entry := storedKey{Provider: name, Stored: key != ""}
		if err != nil {
			entry.Problem = err.Error()
		}
		list.Keys = append(list.Keys, entry)
	}
	return present(a, list, func(s *show.Screen, list storedKeys) {
		for _, key := range list.Keys {
			state := cmp.Or(key.Problem, "none")
			if key.Stored {
				state = "stored"
			}
			s.Linef("%-8s%s", key.Provider, state)
		}
	})
}
