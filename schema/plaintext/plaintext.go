// Package plaintext turns the bytes of a file or a pipe into UTF-8, however an editor or a shell saved them.
// A byte-order mark chooses UTF-8 or UTF-16 and is dropped. Input without one is passed on unchanged.
package plaintext

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func newDecoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// NewReader decodes input as it is read.
func NewReader(input io.Reader) io.Reader { return transform.NewReader(input, newDecoder()) }

// Decode returns a decoded copy of data.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(newDecoder(), data) // It cannot fail: broken UTF-16 becomes U+FFFD.
	return text
}

// EncodeLike encodes text in the way that original was saved, so that an edited file keeps its encoding.
// It fails if decoding original loses something, because writing the file back would then damage it.
func EncodeLike(original, text []byte) ([]byte, error) {
	decoded := Decode(original)
	for _, candidate := range []encoding.Encoding{
		encoding.Nop,
		unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if again, err := candidate.NewEncoder().Bytes(decoded); err == nil && bytes.Equal(again, original) {
			return candidate.NewEncoder().Bytes(text)
		}
	}
	return nil, errors.New("it is not valid in the encoding that its byte-order mark names")
}
