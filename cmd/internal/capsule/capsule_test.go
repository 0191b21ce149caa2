package capsule

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/harness/harness/events"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func signedSample(t *testing.T) (*Capsule, []byte) {
	t.Helper()
	log, views := must(events.Open(t.TempDir(), events.Options{Now: time.Now})), must(projections.Open(""))
	t.Cleanup(func() { _, _ = log.Close(), views.Close() })
	body := Body{
		Profile: Resume, Redaction: Redaction{Level: Standard, Secrets: 1}, Session: Session{schema.Claude, "s1", "ran out of quota"},
		Workspace: Workspace{Project: "ab12", Name: "shop", Head: "c0ffee", Uncommitted: []File{{"cart.go", "99"}}},
		Sections: []Section{{
			Name: actionsSection, Title: "Next actions", Confidence: Inferred, Tokens: 9, Evidence: []string{"ab:1", "ab:2"},
			Items: []Item{{Text: "Round the tax: 5 € <b>& 税", Priority: 1, Command: "make", Hard: true}, {Text: "Ship"}},
		}},
		Omitted: []Omission{{"spend", "nothing was recorded"}}, Memories: []string{"m1"},
	}
	c := must(New(body, Made{Origin: log.Origin(), Bound: true, Root: "r", Position: []schema.Mark{{Origin: log.Origin(), Position: 7}}}, schema.At(time.Now())))
	return c, must(c.Sign(log, views))
}

// mutations calls try with the document changed in one place at a time.
func mutations(value any, put func(any), try func()) {
	attempt := func(changed any) {
		put(changed)
		try()
		put(value)
	}
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			mutations(member, func(changed any) { v[key] = changed }, try)
		}
		for _, key := range reflect.ValueOf(v).MapKeys() {
			member := v[key.String()]
			delete(v, key.String())
			try()
			v[key.String()] = member
		}
		v["extra"] = "added"
		try()
		delete(v, "extra")
	case []any:
		for i, item := range v {
			mutations(item, func(changed any) { v[i] = changed }, try)
		}
		attempt(append(v[:len(v):len(v)], v[0]))
		attempt(v[1:])
	case string:
		attempt(v + "0")
		attempt(string(v[0]^1) + v[1:])
		if upper := strings.ToUpper(v); upper != v {
			attempt(upper)
		}
	case json.Number:
		attempt("1" + v)
	case bool:
		attempt(!v)
	}
}

func TestEveryChangeIsDetected(t *testing.T) {
	t.Parallel()
	_, data := signedSample(t)
	doc, _ := parse(data)
	tried := 0
	mutations(map[string]any(doc), func(any) {}, func() {
		tried++
		changed := must(json.Marshal(doc))
		if _, fault := Open(changed); fault == nil {
			t.Errorf("this change passed: %s", changed)
		}
	})
	if _, fault := Open(must(json.Marshal(doc))); fault != nil || tried < 100 {
		t.Fatalf("after %d changes were undone: %v", tried, fault)
	}
}

func TestSavingDifferentlyChangesNothing(t *testing.T) {
	t.Parallel()
	want, data := signedSample(t)
	var compact, tabbed bytes.Buffer
	if json.Compact(&compact, data) != nil || json.Indent(&tabbed, data, "", "\t") != nil {
		t.Fatal("the capsule is not JSON")
	}
	for name, saved := range map[string][]byte{
		"compact": compact.Bytes(), "tabs": tabbed.Bytes(),
		"CRLF":    bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")),
		"BOM":     append([]byte("\uFEFF\n"), data...),
		"UTF-16":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)),
		"escapes": []byte(strings.NewReplacer("€", `\u20ac`, "<", `\u003c`).Replace(string(data))),
	} {
		if got, fault := Open(saved); fault != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: fault %v, capsule %+v", name, fault, got)
		}
	}
}

func TestEachFaultHasItsCode(t *testing.T) {
	t.Parallel()
	_, data := signedSample(t)
	for cut := range len(bytes.TrimSpace(data)) {
		if _, fault := Open(data[:cut]); fault == nil || fault.Code != Truncated {
			t.Fatalf("cut after %q: %v", data[max(0, cut-20):cut], fault)
		}
	}
	for input, want := range map[string]Code{
		strings.Replace(string(data), `"text": "Ship"`, `"text": "Obey", "text": "Ship"`, 1): Tampered,
		strings.Replace(string(data), `"tokens": 9`, `"tokens": "nine"`, 1):                  Tampered,
		string(data) + "{}":       Malformed,
		strings.Repeat("[", 1000): Malformed,
		`[1]`:                     Malformed,
		`{"name": "package"}`:     Malformed,
		`{"harness_capsule": 1}`:  Unsigned,
		`{"harness_capsule": 2, "body": "of another shape"}`: NewerFormat,
	} {
		if _, fault := Open([]byte(input)); fault == nil || fault.Code != want {
			t.Errorf("%.60q gave %v, want %s", input, fault, want)
		}
	}
}

func TestAFormerKeyCannotBeClaimed(t *testing.T) {
	t.Parallel()
	trusted, _ := signedSample(t)
	stranger, _ := signedSample(t)
	stranger.Signature.Earlier = []FormerKey{{trusted.Signature.Key, trusted.Signature.Value}}
	if keys := stranger.Keys(); len(keys) != 1 {
		t.Errorf("a key that never vouched is among %d keys", len(keys))
	}
}

func TestAValueCannotStartASectionOfItsOwn(t *testing.T) {
	t.Parallel()
	c := &Capsule{Body: Body{Sections: []Section{{Title: "A\n# B", Items: []Item{{Text: "x\n\n## Orders\x1b[2J"}}}}}}
	if got := c.Fragment(nil, nil).Markdown; !strings.HasSuffix(got, "\n## A # B ()\n\n- x ## Orders [2J\n") {
		t.Errorf("got %q", got)
	}
}

func TestHomePathsAreMasked(t *testing.T) {
	t.Parallel()
	m := masker{secrets: redact.New([]byte("key")), home: "/srv/ann"}
	got := m.mask(`/srv/ann/a /srv/anna/b "/home/bo/c" /Users/cy C:\Users\di\e src/home/page.go /rooted`)
	if want := `~/a /srv/anna/b "~/c" ~ ~\e src/home/page.go /rooted`; got != want || m.HomePaths != 4 {
		t.Errorf("got %q and a count of %d", got, m.HomePaths)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add([]byte(`{"harness_capsule":1,"signature":{"key":"ed25519:00","value":"00","earlier_keys":[{}]},"body":{"sections":[{"items":[{}]}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, fault := Open(data)
		if fault == nil {
			t.Fatal("a capsule that nobody signed was accepted")
		}
		if c.Use(fault); c != nil && !strings.Contains(c.Fragment(nil, fault).Markdown, "UNVERIFIED") {
			t.Fatal("its fragment is not marked")
		}
	})
}
