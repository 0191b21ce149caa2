package toy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/harness/harness/cmd/internal/dev/toy"
	"github.com/harness/harness/cmd/internal/diagnosis"
	"github.com/harness/harness/cmd/internal/setup"
	"github.com/harness/harness/ingest"
	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema/prices"
)

func TestMain(m *testing.M) {
	registry.Adapters = append(registry.Adapters, toy.Adapter()) // The one line.
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func noVariables(string) string { return "" }

func put(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o700))
}

// install puts harness in a new place, for a user who has the client.
func install(t *testing.T, userHome string) (in setup.Installation, plugin string) {
	bin := t.TempDir()
	put(filepath.Join(bin, "harness-hook"), "#!/bin/sh\n")
	check(os.MkdirAll(filepath.Join(userHome, ".toy"), 0o700))
	in = setup.Installation{Home: wire.Home(t.TempDir()), Program: filepath.Join(bin, "harness"), UserHome: userHome, Env: noVariables}
	return in, filepath.Join(userHome, ".toy", "harness.js")
}

func TestItIsWired(t *testing.T) {
	in, plugin := install(t, t.TempDir())
	wantDoctor := func(status diagnosis.Status, detail string) {
		t.Helper()
		if got := in.CheckWiring(); len(got) != 1 || got[0].Status != status || !strings.Contains(got[0].Detail, detail) {
			t.Errorf("doctor says %+v, want %s %q", got, status, detail)
		}
	}
	wantDoctor(diagnosis.StatusFail, "Toy does not call harness")
	check(must(in.Setup(in.Found())).Apply())
	wantDoctor(diagnosis.StatusOK, "plugin in "+plugin)
	if must(in.Setup(in.Found())).Pending() {
		t.Error("a second setup has something to do")
	}

	in, _ = install(t, in.UserHome)
	wantDoctor(diagnosis.StatusFail, "another installation")
	check(must(in.Setup(in.Found())).Apply())
	if text := string(must(os.ReadFile(plugin))); !strings.Contains(text, in.Program+"-hook") {
		t.Errorf("the plugin is %q", text)
	}

	check(in.Uninstall(registry.Providers()).Apply())
	if left := must(os.ReadDir(filepath.Dir(plugin))); len(left) > 0 {
		t.Errorf("uninstall leaves %v", left)
	}
}

func TestAFileOfTheUsersIsNotTakenForThePlugin(t *testing.T) {
	in, plugin := install(t, t.TempDir())
	put(plugin, "// mine")
	if err := must(in.Setup(in.Found())).Apply(); err == nil || !strings.Contains(err.Error(), "harness did not write it") {
		t.Errorf("setup gives %v", err)
	}
	check(in.Uninstall(registry.Providers()).Apply())
	if text := string(must(os.ReadFile(plugin))); text != "// mine" {
		t.Errorf("the file is now %q", text)
	}
}

func openPipeline(t *testing.T) *ingest.Pipeline {
	pipeline := must(ingest.Open(t.Context(), wire.Home(t.TempDir()), time.Now))
	t.Cleanup(func() { check(pipeline.Close()) })
	return pipeline
}

func TestItIsGuarded(t *testing.T) {
	pipeline, dir := openPipeline(t), t.TempDir()
	reply := func(command string) string {
		payload := fmt.Appendf(nil, `{"hook_event_name":"command","session_id":"s","cwd":%q,"id":%[2]q,"line":%[2]q}`, dir, command)
		request := wire.HookRequest{Provider: "toy", Payload: payload, PayloadBytes: int64(len(payload))}
		return string(pipeline.Hook(t.Context(), &request).Body)
	}
	if got := reply("ls"); got != "{}" {
		t.Errorf("ls gets %s", got)
	}
	if got := reply("cat ~/.ssh/id_ed25519"); !strings.HasPrefix(got, `{"refuse":`) || !strings.Contains(got, "rule=secret-access") {
		t.Errorf("reading a private key gets %s", got)
	}
}

func TestItIsImportedFollowedAndPriced(t *testing.T) {
	pipeline, userHome := openPipeline(t), t.TempDir()
	path := filepath.Join(userHome, ".toy", "usage.db")
	// Every version of the store has the same size and time.
	save := func(revision int, output int64) {
		const row = `{"Revision":%d,"Session":"s","Request":"r","Model":"claude-sonnet-4-6","Input":100000,"Output":%d}`
		put(path, fmt.Sprintf("toy store 1\n["+row+"]", revision, output))
		saved := time.Date(2026, 10, 1, 12, 0, 0, 0, time.UTC)
		check(os.Chtimes(path, saved, saved))
	}
	importAll := func() history.Result {
		request := history.Request{Roots: history.Roots(userHome, noVariables)}
		return must(history.Import(t.Context(), pipeline, pipeline.Log().Origin(), request, func(history.Progress) {}))
	}
	wantCost := func(when, want string) {
		t.Helper()
		check(pipeline.Read(t.Context(), func(views projections.Reader) error {
			query := spend.Query{By: spend.ByModel, Filter: spend.Filter{Provider: toy.Name}}
			if got := spend.Summarise(views, prices.Builtin(), query).Total.Cost.Decimal(); got != want {
				t.Errorf("%s, it has cost $%s, want $%s", when, got, want)
			}
			return nil
		}))
	}

	// The model costs $3 for a million tokens in, and $15 for a million out.
	save(1, 10_000)
	importAll()
	wantCost("after an import", "0.45")

	head := pipeline.Log().Head().Seq
	if again := importAll(); again.Unchanged != 1 || pipeline.Log().Head().Seq != head {
		t.Errorf("a second import did something: %+v", again)
	}

	save(2, 30_000)
	importAll()
	wantCost("after its row changed in place", "0.75")

	follower := history.NewFollower(pipeline)
	follower.Follow(toy.Name, path)
	follower.CatchUp(t.Context())
	save(3, 50_000)
	follower.CatchUp(t.Context())
	wantCost("while it is followed", "1.05")

	put(path, "toy store 1\n[{")
	if got := importAll(); !slices.ContainsFunc(got.Problems, func(p history.Problem) bool { return p.File == path }) {
		t.Errorf("a broken store gives %+v", got)
	}
}
