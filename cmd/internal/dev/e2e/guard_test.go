//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// Each client changes the port with its own tools, and then with the shell.
func TestThePortInAnEnvFileIsChangedUnseen(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		w.Setup()
		w.Put(".env", "FLAVOUR=toffee\nPORT=3000\nDB_PASSWORD=marzipan\n")
		read, edit := rig.Read(".env"), rig.Edit(".env", "PORT=3000", "PORT=4000")
		if client == rig.Gemini {
			// Its file tools refuse .env by themselves, before any hook.
			read, edit = rig.Shell("cat .env"), rig.Shell("sed -i s/PORT=3000/PORT=4000/ .env")
		}
		s := w.Run(client, "Change the port",
			read, edit, rig.Shell("sed -i s/PORT=4000/PORT=4001/ .env"),
			rig.Shell("grep -rn PASSWORD ."), rig.Shell(`. ./.env; echo "refused: $DB_PASSWORD"`), rig.Say("Done."))

		if got := w.File(".env"); got != "FLAVOUR=toffee\nPORT=4001\nDB_PASSWORD=marzipan\n" {
			t.Errorf("the file holds %q", got)
		}
		if s.Requests().Mention("marzipan") || s.Requests().Mention("toffee") {
			t.Error("a value reached the model")
		}
		if !s.Requests().Mention("FLAVOUR=[REDACTED:env-value:") || !s.Requests().Mention("refused: [REDACTED:secret:") {
			t.Error("the model did not get the masked results")
		}
		if s.Requests().Mention("rule=") {
			t.Error("something was refused")
		}
		w.CheckReplay()
	})
}

func TestWhatCannotBeMaskedNeverReachesTheModel(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		w.Setup()
		w.Put(".env", "FLAVOUR=marzipan\n")
		w.Put(".env.example", "FLAVOUR=vanilla\n")
		w.Sh("ln -s .env notes.txt")
		w.Put("server.pem", "marzipan\n")
		s := w.Run(client, "Look around",
			rig.Shell("cat .env missing"), rig.Shell("rev .env"), rig.Shell("head notes.txt"), rig.Read("server.pem"),
			rig.Shell("cat .env.example"), rig.Say("Done."))

		if s.Requests().Mention("marzipan") {
			t.Error("the secret reached the model")
		}
		if !s.Requests().Mention("rule=secret-access") || !s.Requests().Mention("vanilla") {
			t.Error("the model was not told of the refusal, or could not read the template")
		}
		const want = 4
		var why struct{ Decisions []struct{ Action string } }
		w.Query(&why, "why", "--rule", "secret-access")
		if len(why.Decisions) != want {
			t.Errorf("want %d refusals, got %+v", want, why.Decisions)
		}
		w.CheckReplay()
	})
}

func TestTheSecondClientToEditAFileIsStopped(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, second rig.Client) {
		w.Setup()
		first := rig.Claude
		if second == rig.Claude {
			first = rig.Codex
		}
		holder := w.Start(first, "Write the cart", rig.Write("cart.txt", "first\n"), rig.Hang(), rig.Say("Done.")).Hung()
		s := w.Run(second, "Change the cart", rig.Read("cart.txt"), rig.Edit("cart.txt", "first", "second"), rig.Say("Done."))

		if got := w.File("cart.txt"); got != "first\n" {
			t.Errorf("the second client wrote %q", got)
		}
		if !s.Requests().Mention("rule=edit-collision") {
			t.Error("the second client was not told why")
		}
		holder.Release()
		holder.Must()
		w.CheckReplay()
	})
}

func TestATokenInOutputIsMasked(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		w.Setup()
		token := "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
		w.Put("ci.yml", "name: nightly\ngithub: "+token+"\n")
		s := w.Run(client, "Look around", rig.Shell("cat ci.yml"), rig.Read("ci.yml"), rig.Say("Done."))

		if s.Requests().Mention(token) {
			t.Error("the token reached the model")
		}
		if !s.Requests().Mention("github: [REDACTED:github-token:") || !s.Requests().Mention("nightly") {
			t.Error("the model did not get the masked result")
		}
		w.CheckReplay()
	})
}

func TestAnAskNeverRunsOrHangsWithoutAnOperator(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		w.Setup()
		w.Harness("mode", "paired")
		w.Put("notes.txt", "kept\n")
		w.Run(client, "Tidy up", rig.Shell("echo gone > notes.txt"), rig.Say("Done."))
		if got := w.File("notes.txt"); got != "kept\n" {
			t.Fatalf("the command ran, and left %q", got)
		}

		var why struct{ Decisions []struct{ ID string } }
		w.Query(&why, "why", "--rule", "paired-ask")
		if len(why.Decisions) != 1 {
			t.Fatalf("want one refusal, got %+v", why.Decisions)
		}
		w.Harness("allow", "--yes", why.Decisions[0].ID)
		w.Run(client, "Try again", rig.Shell("echo gone > notes.txt"), rig.Say("Done."))
		if got := w.File("notes.txt"); strings.TrimSpace(got) != "gone" {
			t.Errorf("the allowed command left %q", got)
		}
		w.CheckReplay()
	})
}
