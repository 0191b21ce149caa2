package show

import (
	"strings"
	"testing"
)

func TestATableFitsAndKeepsItsIDsWhole(t *testing.T) {
	for width, want := range map[string]string{
		"80": "01a2ac66-b562  storefront-checkout     12  Fix the total of the cart",
		"50": "01a2ac66-b562  storefront-c…     12  Fix the tota…",
		"40": "01a2ac66-b562  storefront…  Fix the tot…",
		"30": "01a2ac66-b562  Fix the total …",
		"5":  "01a2ac66-b562  Fix the t…",
	} {
		var out strings.Builder
		s := NewScreen(&out, Viewer{Getenv: func(name string) string { return map[string]string{"COLUMNS": width}[name] }})
		s.Table([]string{"=SESSION", "PROJECT", ">CALLS", "PROMPT"}, [][]string{
			{"01a2ac66-b562", "storefront-checkout", "12", "Fix the total of the cart"},
		})
		if err := s.Flush(); err != nil {
			t.Fatal(err)
		}
		if got := strings.Split(out.String(), "\n")[1]; got != want {
			t.Errorf("at %s columns:\n got %s\nwant %s", width, got, want)
		}
	}
}

func TestACellIsNeitherAFormulaNorAControl(t *testing.T) {
	for text, want := range map[string]string{"plain": "plain", " =1+1": "' =1+1", "\r=1": `\r=1`, "@a\x1b[2J": `'@a\x1b[2J`} {
		if got := Cell(text); got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}
