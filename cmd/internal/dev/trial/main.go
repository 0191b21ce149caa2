// Command trial replays a folder of real transcripts as hooks through the built binaries, and reports what harness
// would have said and done. It works in a scratch home, and runs none of the transcripts' commands.
//
//	make trial ARGS='-sessions 20 -show briefs,findings ~/.claude/projects'
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// options are what the command line asks for.
type options struct {
	folders []string
	// sessions limits the trial to that many of the oldest sessions. Zero means all.
	sessions int
	// show names the lists to print in full.
	show []string
	// dirty leaves in the tree what a session did not commit itself.
	dirty bool
	keep  bool
}

var lists = []string{"briefs", "findings", "interruptions", "checks"}

func main() {
	var o options
	flag.IntVar(&o.sessions, "sessions", 0, "replay only the oldest `N` sessions")
	flag.BoolVar(&o.dirty, "dirty", false, "leave uncommitted what a session did not commit; by default the person commits it afterwards")
	flag.BoolVar(&o.keep, "keep", false, "keep the scratch home, and print where it is")
	flag.Func("show", "print these `lists` in full: "+strings.Join(lists, ","), func(value string) error {
		for name := range strings.SplitSeq(value, ",") {
			if !slices.Contains(lists, name) {
				return fmt.Errorf("there is no list %q", name)
			}
			o.show = append(o.show, name)
		}
		return nil
	})
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: make trial ARGS='[flags] FOLDER...'")
		flag.PrintDefaults()
	}
	flag.Parse()
	o.folders = flag.Args()
	if len(o.folders) == 0 || o.sessions < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "trial:", err)
		os.Exit(1)
	}
}

func run(o options, out io.Writer) (err error) {
	found, skipped, err := findTranscripts(o.folders)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return fmt.Errorf("%s holds no transcript of Claude Code or Codex", strings.Join(o.folders, ", "))
	}
	if o.sessions > 0 {
		found = found[:min(o.sessions, len(found))]
	}
	sandbox, err := rig.NewSandbox()
	if err != nil {
		return err
	}
	defer func() {
		if o.keep {
			fmt.Fprintf(out, "\nThe scratch home is %s\n", sandbox.Home)
			err = errors.Join(err, sandbox.StopDaemon())
		} else {
			err = errors.Join(err, sandbox.Close())
		}
	}()

	r := &report{skipped: skipped, toldAt: map[string]string{}, checks: newCheckTally()}
	for i, file := range found {
		fmt.Fprintf(os.Stderr, "\rsession %d of %d", i+1, len(found))
		s, err := file.read(sandbox.Home)
		if err == nil {
			err = replay(sandbox, s, o.dirty, r)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
	}
	fmt.Fprintln(os.Stderr)
	if err := r.readLog(sandbox); err != nil {
		return err
	}
	r.print(out, o.show)
	return r.verdict()
}
