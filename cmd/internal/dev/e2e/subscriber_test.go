//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// The client is installed before the tests give up the network.
var natsClient, errNATSClient = rig.Install("subscriber")

func TestTheNodeExampleReadsARealSessionAndResumes(t *testing.T) {
	t.Parallel()
	if errNATSClient != nil {
		t.Fatal(errNATSClient)
	}
	script, err := os.ReadFile("../../../../docs/examples/subscriber/subscriber.mjs")
	if err != nil {
		t.Fatal(err)
	}
	w := rig.New(t)
	w.Setup()
	w.Put(".netrc", "TOKEN=marzipan\n")
	w.Put("subscriber.mjs", string(script))
	w.Put("credentials.json", w.Harness("subscribers", "add", "refusals", "--json"))
	if err := os.Symlink(filepath.Dir(natsClient), filepath.Join(w.Repo, "node_modules")); err != nil {
		t.Fatal(err)
	}
	want := func(refusals int) {
		t.Helper()
		out := w.Launch("node", "subscriber.mjs", "credentials.json").Must()
		if strings.Count(out, `"provider":"claude","rule":"secret`) != refusals || strings.Count(out, "\n") != refusals {
			t.Fatalf("want %d refusals, got %q\n%s%s", refusals, out, w.Harness("subscribers", "list"), w.Harness("why"))
		}
	}
	w.Run(rig.Claude, "Look around", rig.Shell("cat .netrc"), rig.Shell("ls"), rig.Shell("head .netrc"))
	want(2)
	want(0)
	w.Harness("daemon", "stop")
	w.Run(rig.Claude, "Look again", rig.Shell("tail .netrc"))
	want(1)
}
