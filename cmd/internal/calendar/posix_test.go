package calendar_test

import (
	"testing"
	"time"

	"github.com/harness/harness/cmd/internal/calendar"
)

func TestAPOSIXRuleIsAZone(t *testing.T) {
	winter, summer := time.Date(2026, 1, 15, 12, 0, 0, 0, time.UTC), time.Date(2026, 7, 15, 12, 0, 0, 0, time.UTC)
	for rule, want := range map[string]string{
		"XYZ-13": "+13:00 +13:00", "ABC3:30": "-03:30 -03:30", "<+0545>-5:45": "+05:45 +05:45", "CET-1CEST,M3.5.0,M10.5.0/3": "+01:00 +02:00",
	} {
		zone, err := calendar.LoadZone(rule)
		if err != nil {
			t.Fatal(err)
		}
		if got := winter.In(zone).Format("-07:00 ") + summer.In(zone).Format("-07:00"); got != want {
			t.Errorf("%s has the offsets %s, want %s", rule, got, want)
		}
	}
	for _, name := range []string{"Mars/Olympus", "XYZ", "XYZ-99", "XYZ-1,soon"} {
		if _, err := calendar.LoadZone(name); err == nil {
			t.Errorf("%s is taken for a zone", name)
		}
	}
}
