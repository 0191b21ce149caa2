package repair_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/internal/logtest"
	"github.com/harness/harness/events/internal/nats/blocks"
	"github.com/harness/harness/events/internal/nats/embedded"
	"github.com/harness/harness/events/internal/nats/publish"
	"github.com/harness/harness/events/repair"
	"github.com/harness/harness/schema"
)

// reopenByHand lets JetStream take up a log's blocks as a stream with other settings, as an administrator might.
func reopenByHand(t *testing.T, s stopped, configure func(*jetstream.StreamConfig), use func(jetstream.JetStream, jetstream.Stream)) {
	t.Helper()
	for _, name := range []string{"meta.inf", "meta.sum"} {
		must(t, os.Remove(string(s.dir)+"/"+name))
	}
	server, err := embedded.Start(s.home.LogDir())
	must(t, err)
	defer server.Stop()
	js, err := jetstream.New(server.Bulk)
	must(t, err)
	config := publish.StreamConfig(s.origin)
	configure(&config)
	stream, err := js.CreateStream(t.Context(), config)
	must(t, err)
	use(js, stream)
}

func allowDeletes(config *jetstream.StreamConfig) { config.DenyDelete = false }

func TestWhatIsNotUnderstoodIsNeitherDamageNorRepaired(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*testing.T, stopped){
		"a message deleted but still in its block": func(t *testing.T, s stopped) {
			reopenByHand(t, s, allowDeletes, func(_ jetstream.JetStream, stream jetstream.Stream) {
				must(t, stream.DeleteMsg(t.Context(), 3))
			})
		},
		"a compressed block": func(t *testing.T, s stopped) {
			compress := func(config *jetstream.StreamConfig) { config.Compression = jetstream.S2Compression }
			reopenByHand(t, s, compress, func(js jetstream.JetStream, _ jetstream.Stream) {
				// JetStream compresses a block once it has begun the next.
				for range 2 {
					_, err := js.Publish(t.Context(), "harness."+s.origin+".filler", []byte(strings.Repeat("x", 5<<20)))
					must(t, err)
				}
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := logtest.Open(t, t.TempDir())
			logtest.Add(t, l, 5)
			s := stop(t, l)
			change(t, s)

			_, openErr := events.Open(string(s.home), events.Options{})
			report, repairErr := repair.Run(t.Context(), string(s.home), repair.Options{})
			for _, err := range []error{openErr, repairErr} {
				if _, damaged := errors.AsType[*events.DamageError](err); damaged || !errors.Is(err, blocks.ErrUnsupported) {
					t.Errorf("got %v", err)
				}
			}
			if report.Changed() {
				t.Errorf("the repair did %+v", report)
			}
		})
	}
}

func TestAMessageThatJetStreamHasErasedIsLost(t *testing.T) {
	t.Parallel()
	l := logtest.Open(t, t.TempDir())
	logtest.Add(t, l, 5)
	s := stop(t, l)
	reopenByHand(t, s, allowDeletes, func(_ jetstream.JetStream, stream jetstream.Stream) {
		must(t, stream.SecureDeleteMsg(t.Context(), 3))
	})
	l = logtest.Open(t, string(s.home))
	wantDamage(t, l.Damage(), 3, 3)
	must(t, l.Close())
	_, err := repair.Run(t.Context(), string(s.home), repair.Options{})
	must(t, err)
	wantRepaired(t, logtest.Open(t, string(s.home)), 6, []schema.Gap{{From: 3, To: 3, Events: 1}})
}
