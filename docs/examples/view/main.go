// Command view is a view of your own: it counts events by kind and provider.
//
//	go run ./docs/examples/view -store /tmp/kinds [-follow]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/harness/harness/events"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

var counts = projections.NewTable[int64]("kinds", "count")

// view adds, and addition does not care in which order the machines' events arrive.
var view = projections.View{Name: "kinds", Version: 1, Fold: func(w *projections.Writer, e *schema.Event) {
	if e.Provider == "" {
		return
	}
	key := projections.Key(string(e.Provider), string(e.Kind))
	count, _ := counts.Get(w, key)
	counts.Put(w, key, count+1)
}}

func main() {
	home := flag.String("home", os.ExpandEnv("$HOME/.harness"), "the harness home")
	store := flag.String("store", "", "where the view and its cursor are kept (default: in memory)")
	follow := flag.Bool("follow", false, "print again whenever there are new events")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *home, *store, *follow); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, home, dir string, follow bool) (err error) {
	source, err := events.OpenReader(home)
	if err != nil {
		return err
	}
	store, err := projections.Open(dir, view)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	for {
		// This folds only what the stored cursor has not passed, or everything if Version has changed.
		if err := store.CatchUp(ctx, source); err != nil {
			return err
		}
		for key, count := range counts.Scan(store, "") {
			fmt.Fprintln(out, count, key)
		}
		if !follow {
			return store.Check(ctx, source)
		}
		if err := source.Wait(ctx); err != nil {
			return err
		}
	}
}
