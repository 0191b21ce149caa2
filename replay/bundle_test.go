package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

func (m *audited) export(selection Selection) []byte {
	m.t.Helper()
	var bundle bytes.Buffer
	_, err := Export(context.Background(), m.Log(), selection, m.Now(), &bundle)
	m.must(err)
	return bundle.Bytes()
}

func sessionNamed(name string) Selection {
	return Selection{Session: schema.SessionID(schema.Claude, name)}
}

func checkBundle(t testing.TB, bundle []byte) BundleReport {
	t.Helper()
	report, err := VerifyBundle(context.Background(), bytes.NewReader(bundle), Expected{}, wire.Home(""))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func smallBundle(t testing.TB) (*audited, []byte) {
	m := newAudited(t)
	m.hook("other", prompted("Plan the merger"))
	m.hook("s", willRun("git push -f"))
	return m, m.export(sessionNamed("s"))
}

func TestAnyChangeToABundleIsDetected(t *testing.T) {
	t.Parallel()
	_, bundle := smallBundle(t)
	if report := checkBundle(t, bundle); !report.OK || report.Decisions.Checked != 1 {
		t.Fatalf("untouched: %+v", report)
	}
	// Flipping this bit changes a letter's case, which JSON keys and hex would forgive.
	for i := 0; i < len(bundle); i += 3 {
		changed := bytes.Clone(bundle)
		changed[i] ^= 0x20
		if report := checkBundle(t, changed); report.OK || report.Bundle != nil {
			t.Fatalf("byte %d changed unnoticed: %s", i, changed[max(0, i-20):i+1])
		}
	}
	lines := strings.SplitAfter(strings.TrimSpace(string(bundle)), "\n")
	for i := range lines {
		for how, changed := range map[string]string{
			"cut":      strings.Join(lines[:i], ""),
			"dropped":  strings.Join(lines[:i], "") + strings.Join(lines[i+1:], ""),
			"appended": string(bundle) + lines[i],
		} {
			if checkBundle(t, []byte(changed)).OK {
				t.Errorf("line %d %s unnoticed", i+1, how)
			}
		}
	}
}

func TestResavedBundleStillVerifies(t *testing.T) {
	t.Parallel()
	m, bundle := smallBundle(t)
	crlf := strings.ReplaceAll(string(bundle), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	m.must(err)
	for _, text := range []string{crlf, utf16, "\uFEFF" + string(bundle), "\n" + strings.TrimSpace(string(bundle))} {
		if report := checkBundle(t, []byte(text)); !report.OK {
			t.Errorf("%.20q: %v", text, report.Problems)
		}
	}
	newer := bytes.Replace(bundle, []byte(`"format":1`), []byte(`"format":2`), 1)
	if report := checkBundle(t, newer); report.OK || !strings.Contains(report.Problems[0], "upgrade harness") {
		t.Errorf("a newer format: %v", report.Problems)
	}
}

// Even the origin, which can sign anything, cannot leave an event of the session out.
func TestSignerCannotOmitAnEvent(t *testing.T) {
	t.Parallel()
	m, bundle := smallBundle(t)
	lines := bytes.Split(bytes.TrimSpace(bundle), []byte("\n"))
	lines = lines[:len(lines)-1]
	var refusal bundleLine
	m.must(json.Unmarshal(lines[len(lines)-1], &refusal))
	var err error
	lines[len(lines)-1], err = json.Marshal(bundleLine{Header: refusal.Header})
	m.must(err)
	digest := newLineDigest()
	for _, line := range lines {
		digest.add(line)
	}
	resigned := bytes.Join(append(lines, signatureLine(m.Log().Sign(digest.message()))), []byte("\n"))
	if report := checkBundle(t, resigned); report.OK || !strings.Contains(report.Problems[0], "was left out") {
		t.Errorf("got %+v", report)
	}
}

func TestBundleChecksWhatItCanAndOwnsUpToTheRest(t *testing.T) {
	t.Parallel()
	m := newAudited(t)
	m.put(m.Home().Path(policy.ConfigName), `{"mode": "paired"}`)
	for _, fields := range []string{started, prompted("Fix the cart total"), ranOutOfQuota, ended} {
		m.hook("first", fields)
	}
	rotation, err := m.Log().RotateKey()
	m.must(err)
	_, err = m.Append(context.Background(), nil, rotation, nil)
	m.must(err)
	m.elapsed.Add(int64(time.Hour))
	m.hook("heir", started)
	m.hook("heir", willRun("rm old.txt"))

	// What the heir was told at its start comes from a session that only the whole bundle holds.
	for name, c := range map[string]struct {
		selection             Selection
		checked, unverifiable int
	}{
		"everything": {Selection{}, 6, 0},
		"session":    {sessionNamed("heir"), 1, 1},
		"since":      {Selection{Since: m.Now()}, 1, 1},
		"until":      {Selection{Until: m.Now() - 1}, 4, 0},
	} {
		report := checkBundle(t, m.export(c.selection))
		if d := report.Decisions; !report.OK || d.Checked != c.checked || d.Unverifiable != c.unverifiable {
			t.Errorf("%s: %+v", name, report.Report)
		}
	}
	m.forget("first")
	if report := checkBundle(t, m.export(sessionNamed("first"))); !report.OK || report.Decisions.Unverifiable != 4 {
		t.Errorf("an erased session: %+v", report.Report)
	}
	m.hook("heir", willRun("git push -f"))
	m.forge(func(d *schema.Decision) { d.Verdict, d.Rule = schema.Abstain, "" })
	if report := checkBundle(t, m.export(sessionNamed("heir"))); report.OK || report.Decisions.Differ != 1 {
		t.Errorf("a forged decision: %+v", report.Report)
	}
}

func FuzzBundle(f *testing.F) {
	_, bundle := smallBundle(f)
	f.Add(bundle)
	f.Fuzz(func(t *testing.T, data []byte) {
		if report := checkBundle(t, data); report.OK && report.Decisions.Checked != 1 || !report.OK && len(report.Problems) == 0 {
			t.Errorf("got %+v", report)
		}
	})
}
