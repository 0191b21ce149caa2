package findings_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/harness/harness/ingest/gate/findings"
	"github.com/harness/harness/schema"
)

// The files in testdata are what the real tools printed, with the project's directory renamed to this.
const root = "/home/dev/calc"

func recorded(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func lines(found []schema.Finding) (all []string) {
	for _, f := range found {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s:%d %s | %s", f.File, f.Line, f.Summary, strings.ReplaceAll(f.Detail, "\n", "; ")), " | "))
	}
	return all
}

var goFailures = []string{"calc_test.go:7 TestAdd: Add(2, 2) = 0, want 4", "calc_test.go:14 TestTable/negative: got 0 | want -2"}

var typeErrors = []string{
	"calc.ts:2 TS2322: Type 'number' is not assignable to type 'string'.",
	"calc.ts:4 TS2322: Type '(x: number) => void' is not assignable to type '(x: string) => void'. | " +
		"Types of parameters 'x' and 'x' are incompatible.; Type 'string' is not assignable to type 'number'.",
}

var expected = map[string][]string{
	"go-test":         goFailures,
	"go-test-verbose": goFailures,
	"go-panic":        {"calc_test.go:7 TestIndex: panic: runtime error: index out of range [3] with length 0"},
	"go-build":        {"calc.go:4 declared and not used: unused", "calc.go:5 undefined: c"},
	"go-vet":          {`calc.go:6 fmt.Printf format %d has arg "one" of wrong type string`, "calc.go:8 unreachable code"},
	"pytest": {
		"test_calc.py:6 test_add: assert 0 == 4 | +  where 0 = add(2, 2)",
		"test_calc.py:12 TestMore.test_divide[0]: ZeroDivisionError: division by zero",
	},
	"pytest-quiet":   {"test_calc.py:0 test_add: assert 0 == 4", "test_calc.py:0 TestMore.test_divide[0]: ZeroDivisionError: division b..."},
	"pytest-collect": {"test_calc.py:1 ERROR collecting test_calc.py: ModuleNotFoundError: No module named 'missing_module'"},
	"pyflakes":       {"calc.py:1 'os' imported but unused"},
	"jest": {
		"calc.test.js:5 calc › adds: expect(received).toBe(expected) // Object.is equality | Expected: 4; Received: 0",
		"broken.test.js:1 Test suite failed to run: Cannot find module './nowhere' from 'broken.test.js'",
	},
	"vitest":      {"calc.spec.mjs:5 calc > adds: AssertionError: expected +0 to be 4 // Object.is equality | - Expected; + Received; - 4; + 0"},
	"node-test":   {"n.test.cjs:1 adds: Expected values to be strictly equal: | 0 !== 4"},
	"tsc":         typeErrors,
	"tsc-pretty":  typeErrors,
	"eslint":      {"lint.js:3 'missing' is not defined (no-undef)"},
	"cargo-test":  {"src/lib.rs:9 tests::adds: assertion `left == right` failed | left: 0; right: 4"},
	"cargo-build": {"src/lib.rs:4 error[E0308]: mismatched types | expected `i32` because of return type; expected `i32`, found `&str`"},
}

func TestRealOutput(t *testing.T) {
	for name, want := range expected {
		output := recorded(t, name)
		for form, text := range map[string]string{"as printed": output, "with CRLF and a BOM": "\ufeff" + strings.ReplaceAll(output, "\n", "\r\n")} {
			if got := lines(findings.Parse(text, root)); !slices.Equal(got, want) {
				t.Errorf("%s, %s:\n got %q\nwant %q", name, form, got, want)
			}
		}
	}
}

func TestOneCommandMayRunSeveralTools(t *testing.T) {
	got := lines(findings.Parse(recorded(t, "go-build")+recorded(t, "go-test")+recorded(t, "eslint"), root))
	if want := slices.Concat(expected["eslint"], expected["go-build"], goFailures); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestUnknownOutput(t *testing.T) {
	for output, want := range map[string][]string{
		"building\nERROR: link is dead\n1 check failed\nmake: *** [Makefile:2: test] Error 1\n": {":0 ERROR: link is dead"},
		"10%\r50%\rthe cart is empty\n": {":0 the cart is empty"},
		"\n":                            nil,
	} {
		if got := lines(findings.Plain(output, root)); !slices.Equal(got, want) {
			t.Errorf("%q gives %q", output, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for name := range expected {
		f.Add(recorded(f, name))
	}
	f.Add("--- FAIL: T\n    a.go:1: " + strings.Repeat("é", 3000) + strings.Repeat("\n        more", 300))
	f.Fuzz(func(t *testing.T, output string) {
		for _, found := range append(findings.Parse(output, root), findings.Plain(output, root)...) {
			if utf8.RuneCountInString(found.Summary) > 200 || utf8.RuneCountInString(found.Detail) > 500 || !utf8.ValidString(found.Summary) {
				t.Errorf("%+v is too long, or is no text", found)
			}
		}
	})
}
