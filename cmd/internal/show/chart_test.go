package show

import (
	"strings"
	"testing"
)

func TestBarsTakeOnlyATerminalsSpareRoom(t *testing.T) {
	for _, c := range []struct {
		terminal bool
		width    int
		want     string
	}{
		{true, 19, "DAY  COST\nmon    $8  ████████\ntue    $1  █\nwed    $0\nall    $9\n"},
		{true, 12, "DAY  COST\nmon    $8\ntue    $1\nwed    $0\nall    $9\n"},
		{false, 80, "DAY  COST\nmon    $8\ntue    $1\nwed    $0\nall    $9\n"},
	} {
		var out strings.Builder
		s := NewScreen(&out, Viewer{Getenv: func(string) string { return "" }})
		s.terminal, s.width = c.terminal, c.width
		s.TableWithBars([]string{"DAY", ">COST"}, [][]string{{"mon", "$8"}, {"tue", "$1"}, {"wed", "$0"}, {"all", "$9"}}, []int64{8, 1, 0})
		if err := s.Flush(); err != nil || out.String() != c.want {
			t.Errorf("terminal %v, width %d: got %q, %v", c.terminal, c.width, out.String(), err)
		}
	}
}

func TestSparklineKeepsPeaks(t *testing.T) {
	if got := Sparkline([]int64{0, 0, 70, 10, 30, 10}, 3); got != "▁█▄" {
		t.Errorf("got %s", got)
	}
}
