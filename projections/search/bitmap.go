package search

import "strings"

const (
	bitmapOrder = 13
	bitmapBits  = 1 << bitmapOrder
)

// A bitmap has a bit set for each trigram of some texts, whatever their case.
type bitmap []byte

func newBitmap() bitmap { return make(bitmap, bitmapBits/8) }

// bitOf hashes the three bytes at the start of text.
func bitOf(text string) uint32 {
	const goldenRatio = 0x9e3779b1
	return (uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2])) * goldenRatio >> (32 - bitmapOrder)
}

// add sets the bits of text, and returns how many were not yet set.
func (m bitmap) add(text string) (fresh int) {
	for rest := strings.ToLower(text); len(rest) >= 3; rest = rest[1:] {
		if bit := bitOf(rest); !m.has(bit) {
			m[bit/8] |= 1 << (bit % 8)
			fresh++
		}
	}
	return fresh
}

func (m bitmap) has(bit uint32) bool { return m[bit/8]&(1<<(bit%8)) != 0 }

// mayHold is false only if some term, in lower case, is in none of the texts.
func (m bitmap) mayHold(terms []string) bool {
	for _, term := range terms {
		for rest := term; len(rest) >= 3; rest = rest[1:] {
			if !m.has(bitOf(rest)) {
				return false
			}
		}
	}
	return true
}
