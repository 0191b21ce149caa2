// Command demo sends recorded sessions of real coding agents through the hook binary, in a throw-away home,
// and shows what harness makes of them.
package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// recording holds a user's home as the sessions left it, and their hooks in order. Its comment is when it was made.
//
//go:generate go test -tags e2e -count=1 -run TestRecord .
//go:embed recording.txtar
var recording string

const (
	// recordedHome stands for the home in the recording.
	recordedHome = "/home/dev"
	// hooksFile has a line for each hook: the provider, a space and the payload.
	hooksFile = "hooks.log"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run takes an empty directory to work in, or else uses one in the checkout.
func run(args []string) error {
	checkout, err := rig.Checkout()
	if err != nil {
		return err
	}
	dir := filepath.Join(checkout, ".cache", "demo")
	if len(args) > 0 {
		dir = args[0]
	} else if err := clearEarlier(checkout, dir); err != nil {
		return err
	}
	home, err := rig.SandboxAt(dir)
	if err != nil {
		return err
	}
	if err = play(home); err == nil {
		err = tour(home)
	}
	if err := errors.Join(err, home.StopDaemon()); err != nil {
		return err
	}
	fmt.Printf("\nTo see these sessions in the dashboard, which counts them as live for half an hour:\n\n"+
		"    HARNESS_HOME='%s' bin/harness ui\n", strings.TrimPrefix(home.HarnessHome, checkout+string(filepath.Separator)))
	return nil
}

// clearEarlier empties dir, once it has stopped the daemon that a dashboard may have started there.
func clearEarlier(checkout, dir string) error {
	earlier := rig.Sandbox{Bin: filepath.Join(checkout, "bin"), HarnessHome: filepath.Join(dir, "home", ".harness")}
	earlier.Env = []string{"HARNESS_HOME=" + earlier.HarnessHome}
	if err := earlier.StopDaemon(); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
}

// play lays out the recorded files and sends the hooks.
func play(home *rig.Sandbox) error {
	text, err := broughtUpToDate(home.Home)
	if err != nil {
		return err
	}
	var hooks string
	for _, file := range txtar.Parse([]byte(text)).Files {
		if file.Name == hooksFile {
			hooks = string(file.Data)
		} else if err := home.WriteFile(filepath.Join(home.Home, file.Name), string(file.Data)); err != nil {
			return err
		}
	}
	if _, err := home.Output("sh", "-c", "git add . && git commit -qm 'Add the cart'"); err != nil {
		return err
	}
	fmt.Printf("Sending %d hooks of Claude Code, Codex and Gemini CLI through bin/harness-hook.\n", strings.Count(hooks, "\n"))
	for line := range strings.Lines(hooks) {
		provider, payload, _ := strings.Cut(line, " ")
		if _, err := home.Hook(provider, payload); err != nil {
			return err
		}
	}
	return nil
}

// broughtUpToDate moves the recording into home, and its times forward so that it has just ended.
func broughtUpToDate(home string) (string, error) {
	first, _, _ := strings.Cut(recording, "\n")
	made, err := time.Parse(time.RFC3339, strings.TrimSpace(first))
	if err != nil {
		return "", err
	}
	quoted, err := json.Marshal(home)
	if err != nil {
		return "", err
	}
	elapsed := time.Since(made)
	text := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z`).ReplaceAllStringFunc(recording, func(stamp string) string {
		then, err := time.Parse(time.RFC3339, stamp)
		if err != nil {
			return stamp
		}
		return then.Add(elapsed).Format("2006-01-02T15:04:05.000Z")
	})
	return strings.ReplaceAll(text, recordedHome, string(quoted[1:len(quoted)-1])), nil
}

// stop is a command of the tour, and what it shows.
type stop struct{ command, point string }

func tour(home *rig.Sandbox) error {
	err := visit(home, []stop{
		{"presence", "who is at work, and on which files"},
		{"stagnation", "who is going round in circles"},
		{"handoff", "where the work stands, for whoever comes next"},
		{"blame cart/cart.go", "which session and prompt each line came from"},
		{"spend --by model", "what it cost"},
		{"why", "what was refused"},
	})
	if err == nil {
		err = wipe(home)
	}
	if err != nil {
		return err
	}
	return visit(home, []stop{
		{"diff " + wipeSession, "what it changed"},
		{"undo " + wipeSession + " --yes", "and all of it back"},
		{"replay", "all of the above, rebuilt from the log and checked"},
	})
}

func visit(home *rig.Sandbox, stops []stop) error {
	for _, stop := range stops {
		fmt.Printf("\n$ harness %-18s # %s\n", stop.command, stop.point)
		cmd := home.Command("harness", strings.Fields(stop.command)...)
		cmd.Env = append(cmd.Env, "TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR"))
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("harness %s: %w", stop.command, err)
		}
	}
	return nil
}
