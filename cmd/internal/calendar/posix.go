package calendar

import (
	"encoding/binary"
	"os"
	"regexp"
	"slices"
	"time"
)

// AdoptPOSIXZone makes a POSIX rule in TZ the process's zone, as it is for the shell's other programs.
// The time package takes one for UTC. It must be called before any goroutine reads the time.
func AdoptPOSIXZone() {
	name := os.Getenv("TZ")
	if name == "" || time.Local.String() != "UTC" || !isPOSIXZone(name) {
		return
	}
	if zone, err := LoadZone(name); err == nil {
		time.Local = zone
	}
}

// isPOSIXZone matches a name with an offset, and then perhaps a summer's name and offset and the two days of change.
func isPOSIXZone(text string) bool {
	const name, offset = `([A-Za-z]{3,}|<[A-Za-z0-9+-]{3,}>)`, `[+-]?([01]?\d|2[0-4])(:(00|15|30|45)(:00)?)?`
	const change = `,(J?\d{1,3}|M\d\d?\.[1-5]\.[0-6])(/[+-]?[\d:]+)?`
	return regexp.MustCompile(`^` + name + offset + `(` + name + `(` + offset + `)?(` + change + change + `)?)?$`).MatchString(text)
}

// zoneFromRule wraps a POSIX rule as the footer of a zone file without transitions (RFC 8536), where the time package does read one.
func zoneFromRule(rule string) (*time.Location, error) {
	const unusedBytes, emptyCountBytes, typeBytes = 15, 16, 6
	block := append([]byte("TZif2"), make([]byte, unusedBytes+emptyCountBytes)...)
	block = binary.BigEndian.AppendUint32(block, 1) // One type of local time,
	block = binary.BigEndian.AppendUint32(block, 1) // and one byte for its name.
	block = append(block, make([]byte, typeBytes+1)...)
	return time.LoadLocationFromTZData(rule, slices.Concat(block, block, []byte("\n"+rule+"\n")))
}
