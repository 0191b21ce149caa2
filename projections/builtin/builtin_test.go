package builtin_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/events"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/builtin"
	"github.com/harness/harness/schema"
)

const (
	samplePath  = "testdata/events.msgpack.gz"
	digestsPath = "testdata/digests.txt"
)

var (
	update = flag.Bool("update", false, "freeze the digests of the views that are new or have a new version")
	add    = flag.String("add", "", "add to the sample the events of the harness homes that match this `glob`")
)

// sampleEvent is an event as the sample file holds it. Most were recorded by the scripts of cmd/harness.
type sampleEvent struct {
	Header schema.Header `msgpack:"header"`
	Facts  schema.Facts  `msgpack:"facts"`
	Text   schema.Text   `msgpack:"text"`
}

// frozen is what one version of a view makes of the sample.
type frozen struct {
	version int
	digest  string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A home keeps a view across an upgrade unless its version changes, so a fold must not change without it.
func TestAChangedFoldHasANewVersion(t *testing.T) {
	sample, before := readSample(t), readDigests(t)
	for _, view := range builtin.Views() {
		was := before[view.Name]
		switch {
		case view.Version != was.version && !*update:
			t.Errorf("%s has a new version; freeze it with: go test ./projections/builtin -update", view.Name)
		case view.Version == was.version && digest(t, view, sample) != was.digest:
			t.Errorf("%s no longer folds as its version %d did: raise its Version, or undo the change", view.Name, view.Version)
		}
	}
	if t.Failed() || (!*update && *add == "") {
		return
	}
	if *add != "" {
		sample = append(sample, readHomes(t, *add)...)
		writeSample(t, sample)
	}
	var lines strings.Builder
	for _, view := range builtin.Views() {
		now := digest(t, view, sample)
		if now == digest(t, view, nil) {
			t.Errorf("no event of the sample reaches %s: docs/testing.md says how to add some", view.Name)
			continue
		}
		fmt.Fprintln(&lines, view.Name, view.Version, now)
	}
	must(t, os.WriteFile(digestsPath, []byte(lines.String()), 0o644))
}

func digest(t *testing.T, view projections.View, sample []sampleEvent) string {
	store, err := projections.Open("", view)
	must(t, err)
	for _, e := range sample {
		store.Apply(&schema.Event{Header: e.Header, Facts: e.Facts, Text: e.Text, Position: e.Header.Seq})
	}
	snapshot, err := store.Snapshot()
	must(t, err)
	if faults := projections.Faults(snapshot, []projections.View{view}); len(faults) > 0 {
		t.Errorf("%s could not fold event %s: %s", view.Name, faults[0].Event, faults[0].Cause)
	}
	sum, err := snapshot.Digest()
	must(t, errors.Join(err, snapshot.Close(), store.Discard()))
	return sum
}

func readDigests(t *testing.T) map[string]frozen {
	data, err := os.ReadFile(digestsPath)
	must(t, err)
	digests := map[string]frozen{}
	for line := range strings.Lines(string(data)) {
		var name string
		var f frozen
		_, err := fmt.Sscan(line, &name, &f.version, &f.digest)
		must(t, err)
		digests[name] = f
	}
	return digests
}

func readSample(t *testing.T) (sample []sampleEvent) {
	packed, err := os.ReadFile(samplePath)
	must(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	data, err := io.ReadAll(unpacked)
	must(t, err)
	must(t, schema.Unmarshal(data, &sample))
	return sample
}

func writeSample(t *testing.T, sample []sampleEvent) {
	data, err := schema.Marshal(&sample)
	must(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(data)
	must(t, errors.Join(err, packer.Close()))
	must(t, os.WriteFile(samplePath, packed.Bytes(), 0o644))
}

// readHomes returns each home's own events, without the hashes of the chain and the name of the machine.
func readHomes(t *testing.T, glob string) (sample []sampleEvent) {
	homes, err := filepath.Glob(glob)
	must(t, err)
	if len(homes) == 0 {
		t.Fatalf("no home matches %s", glob)
	}
	for _, home := range homes {
		log, err := events.OpenReader(home)
		must(t, err)
		for e, err := range log.Read(t.Context(), log.Origin(), 1, 0) {
			must(t, err)
			e.Prev, e.TextHash = nil, nil
			if e.Facts.Identity != nil {
				e.Facts.Identity.Host = "laptop"
			}
			sample = append(sample, sampleEvent{e.Header, e.Facts, e.Text})
		}
	}
	return sample
}
