package fingerprint

import (
	"encoding/binary"
	"strings"
)

// Line fingerprints one line of a file. It leaves out what a formatter changes: white space, commas, semicolons
// and the kind of quote. It also leaves out the placeholders of secrets, which differ between machines.
//
// The low bits are a polynomial hash and the high bits the number of bytes hashed, so two fingerprints can be joined.
type Line uint64

const (
	hashBits   = 40
	hashMask   = 1<<hashBits - 1
	lengthBits = 16
	maxLength  = 1<<lengthBits - 1
	multiplier = 0x9e3779b97f
	// placeholderPrefix begins what stands for a secret in stored text.
	placeholderPrefix = "[REDACTED:"
)

// OfLine fingerprints a line. A blank line gives 0.
func OfLine(text string) Line {
	var room [256]byte
	var hash uint64
	counted := appendCounted(room[:0], text)
	for _, c := range counted {
		hash = hash*multiplier + uint64(c)
	}
	return newLine(hash, len(counted))
}

// appendCounted appends the bytes of a line that count.
func appendCounted(counted []byte, text string) []byte {
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch c {
		case ' ', '\t', '\r', '\n', '\f', '\v', ',', ';':
			continue
		case '\'':
			c = '"'
		case '[':
			if strings.HasPrefix(text[i:], placeholderPrefix) {
				i += max(strings.IndexByte(text[i:], ']'), 0)
			}
		}
		counted = append(counted, c)
	}
	return counted
}

// Within reports whether l is the fingerprint of some part of a line.
func (l Line) Within(text string) bool {
	var room [256]byte
	counted := appendCounted(room[:0], text)
	hash, oldest := uint64(0), power(l.Len())
	for i, c := range counted {
		hash = hash*multiplier + uint64(c)
		if i >= l.Len() {
			hash -= oldest * uint64(counted[i-l.Len()])
		}
		if i+1 >= l.Len() && newLine(hash, l.Len()) == l {
			return true
		}
	}
	return false
}

// power raises the multiplier to an exponent.
func power(exponent int) uint64 {
	result := uint64(1)
	for square := uint64(multiplier); exponent > 0; square, exponent = square*square, exponent/2 {
		if exponent%2 == 1 {
			result *= square
		}
	}
	return result
}

func newLine(hash uint64, length int) Line {
	return Line(uint64(min(length, maxLength))<<hashBits | hash&hashMask)
}

// Len is how many bytes of the line count.
func (l Line) Len() int { return int(l >> hashBits) }

// Join gives the fingerprint that two lines would have as one.
func (l Line) Join(next Line) Line {
	return newLine(uint64(l)*power(next.Len())+uint64(next), l.Len()+next.Len())
}

// Role is the part that a line has in an edit.
type Role uint8

// The roles of lines.
const (
	// Gap stands between lines that are not neighbours in the file.
	Gap Role = iota
	// Kept is a line that the edit left as it was.
	Kept
	Added
	Removed
	// AddedPart is text that was added somewhere within a line. The rest of that line is not known.
	AddedPart
)

// EditLine is one line of an edit.
type EditLine struct {
	Line Line
	Role Role
}

// Lines are the lines of an edit in order, each as eight bytes, big-endian: its Role in the first, then its Line.
type Lines []byte

const (
	editLineBytes = 8
	roleShift     = hashBits + lengthBits
)

// Append adds a line.
func (ls Lines) Append(role Role, line Line) Lines {
	return binary.BigEndian.AppendUint64(ls, uint64(role)<<roleShift|uint64(line))
}

// Len is the number of lines.
func (ls Lines) Len() int { return len(ls) / editLineBytes }

// At returns the line at an index.
func (ls Lines) At(i int) EditLine {
	packed := binary.BigEndian.Uint64(ls[i*editLineBytes:])
	return EditLine{Line: Line(packed & (1<<roleShift - 1)), Role: Role(packed >> roleShift)}
}
