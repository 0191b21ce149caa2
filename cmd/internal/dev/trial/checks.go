package main

import (
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/schema"
)

// checkTally gathers the calls that ran checks.
type checkTally struct{ commands []string }

func (t *checkTally) add(event gjson.Result) error {
	if event.Get("body.effect.check").Bool() {
		t.commands = append(t.commands, event.Get("body.text.command").Str)
	}
	return nil
}

func (t *checkTally) printEach(w io.Writer) {
	for _, command := range t.commands {
		fmt.Fprintln(w, schema.OneLine(command, 200))
	}
}

func (t *checkTally) print(w io.Writer) { fmt.Fprintf(w, "Checks: %d\n", len(t.commands)) }

func (t *checkTally) verdict() error { return nil }
