package plaintext_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/harness/harness/schema/plaintext"
)

func TestTextReadsAlikeAndIsWrittenBackAsItWasSaved(t *testing.T) {
	for _, c := range []struct{ saved, text, savedX string }{
		{"", "", "x"},
		{"é", "é", "x"},
		{"caf\xe9", "caf\xe9", "x"},
		{"\xef\xbb\xbfé", "é", "\xef\xbb\xbfx"},
		{"\xef\xbb\xbf", "", "\xef\xbb\xbfx"},
		{"\xff\xfe\xe9\x00", "é", "\xff\xfex\x00"},
		{"\xff\xfe", "", "\xff\xfex\x00"},
		{"\xfe\xff\x00\xe9", "é", "\xfe\xff\x00x"},
	} {
		if got := string(plaintext.Decode([]byte(c.saved))); got != c.text {
			t.Errorf("%q decodes to %q, want %q", c.saved, got, c.text)
		}
		if got, err := io.ReadAll(plaintext.NewReader(iotest.OneByteReader(strings.NewReader(c.saved)))); string(got) != c.text || err != nil {
			t.Errorf("%q reads as %q, %v", c.saved, got, err)
		}
		if got, err := plaintext.EncodeLike([]byte(c.saved), []byte("x")); string(got) != c.savedX || err != nil {
			t.Errorf("x, saved like %q, is %q, %v", c.saved, got, err)
		}
	}
}

func TestBrokenTextIsReadButNotWrittenBack(t *testing.T) {
	halfACharacter := []byte("\xff\xfea\x00b")
	if got := string(plaintext.Decode(halfACharacter)); got != "a\uFFFD" {
		t.Errorf("it decodes to %q", got)
	}
	if got, err := plaintext.EncodeLike(halfACharacter, []byte("x")); err == nil {
		t.Errorf("it is written back as %q", got)
	}
}
