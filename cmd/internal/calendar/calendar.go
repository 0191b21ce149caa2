// Package calendar reads time zones, days and moments as people write them.
package calendar

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own.

	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
)

// systemZone is where Unix keeps the zone that applies without TZ.
const systemZone = "/etc/localtime"

// LocalZone names the caller's time zone for a daemon that may have been started in another.
func LocalZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		return ""
	}
	if _, err := LoadZone(name); err != nil || name == "" {
		// The time package reads such a variable as UTC too.
		return "UTC"
	}
	return name
}

// LoadZone reads a zone's name, an offset such as +05:30, a POSIX rule such as XYZ-13, or the path of a zone file.
// Empty is the system's zone.
func LoadZone(name string) (*time.Location, error) {
	name = strings.TrimPrefix(name, ":")
	if _, overridden := os.LookupEnv("TZ"); name == "" && overridden {
		if zone, err := LoadZone(systemZone); err == nil {
			return zone, nil
		}
		return time.UTC, nil
	}
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if at, err := time.Parse(layout, strings.TrimPrefix(name, "UTC")); err == nil {
			if _, offset := at.Zone(); offset%(15*60) == 0 {
				return time.FixedZone(name, offset), nil
			}
		}
	}
	var zone *time.Location
	var err error
	switch {
	case name == "":
		return time.Local, nil
	case strings.EqualFold(name, "utc"):
		return time.UTC, nil
	case filepath.IsAbs(name):
		zone, err = zoneFromFile(name)
	default:
		if zone, err = time.LoadLocation(name); err != nil && isPOSIXZone(name) {
			zone, err = zoneFromRule(name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone: use a name such as Europe/Paris, UTC, or an offset such as +05:30", name)
	}
	return zone, nil
}

func zoneFromFile(path string) (*time.Location, error) {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil, os.ErrInvalid
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData("Local", data)
}

// TimeForms shows each way of writing a time that ParseSpan reads.
const TimeForms = "2026-03-01, 2026-03, 2026-03-01T14:30, today, yesterday, 7d or 2h"

// ParseSpan reads a month, a day or a moment, and returns where it begins and ends.
func ParseSpan(text string, now schema.Time, zone *time.Location) (from, to schema.Time, err error) {
	from, to, ok := spanOf(text, now, zone)
	if !ok {
		return 0, 0, fmt.Errorf("%q is not a time: use %s", text, TimeForms)
	}
	return from, to, nil
}

func spanOf(text string, now schema.Time, zone *time.Location) (from, to schema.Time, ok bool) {
	year, month, day := now.Std().In(zone).Date()
	wholeDay := func(year int, month time.Month, day int) (from, to schema.Time, ok bool) {
		return spend.Midnight(year, month, day, zone), spend.Midnight(year, month, day+1, zone), true
	}
	const century = 36500
	days, err := strconv.Atoi(strings.TrimSuffix(text, "d"))
	switch {
	case text == "today":
		return wholeDay(year, month, day)
	case text == "yesterday":
		return wholeDay(year, month, day-1)
	case err == nil && strings.HasSuffix(text, "d") && days >= 0 && days < century:
		return wholeDay(year, month, day-days)
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		return now.Add(-ago), now.Add(-ago), true
	}
	parse := func(in *time.Location, layouts ...string) (time.Time, bool) {
		for _, layout := range layouts {
			if at, err := time.ParseInLocation(layout, text, in); err == nil && at.Year() >= 1970 && at.Year() <= 2200 {
				return at, true
			}
		}
		return time.Time{}, false
	}
	if at, ok := parse(time.UTC, time.DateOnly, "20060102"); ok {
		return wholeDay(at.Date())
	}
	if at, ok := parse(time.UTC, "2006-01"); ok {
		return spend.Midnight(at.Year(), at.Month(), 1, zone), spend.Midnight(at.Year(), at.Month()+1, 1, zone), true
	}
	at, ok := parse(zone, time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04")
	return schema.At(at), schema.At(at), ok
}
