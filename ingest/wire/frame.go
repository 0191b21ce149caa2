package wire

import (
	"bytes"
	"errors"
	"io"
	"strconv"
)

// MaxPayloadBytes is the limit on a hook's payload.
const MaxPayloadBytes = 64 << 20

// maxFrameBytes leaves room beside the largest payload, even as JSON.
const maxFrameBytes = 3 * MaxPayloadBytes

const lengthBytes = 4

// Frame is one message: a list of byte strings, the first of which says what
// it is. On the socket the whole, and each field, follows its length. A reader
// ignores fields it does not know, so later releases can add some.
type Frame [][]byte

// Field returns field i, or nothing if the sender gave fewer.
func (f Frame) Field(i int) []byte {
	if i >= len(f) {
		return nil
	}
	return f[i]
}

// Text is Field as a string.
func (f Frame) Text(i int) string { return string(f.Field(i)) }

// Number is Field as a decimal number, or 0.
func (f Frame) Number(i int) int64 {
	n, _ := strconv.ParseInt(f.Text(i), 10, 64)
	return n
}

func number(n int64) []byte { return strconv.AppendInt(nil, n, 10) }

// Write sends the frame in one write.
func (f Frame) Write(w io.Writer) error {
	size := 0
	for _, field := range f {
		size += lengthBytes + len(field)
	}
	if size > maxFrameBytes {
		return errTooLarge
	}
	data := appendLength(make([]byte, 0, lengthBytes+size), size)
	for _, field := range f {
		data = append(appendLength(data, len(field)), field...)
	}
	_, err := w.Write(data)
	return err
}

var (
	errTooLarge  = errors.New("the message is too large")
	errMalformed = errors.New("the message is malformed")
)

// ReadFrame reads one frame.
func ReadFrame(r io.Reader) (Frame, error) {
	var head [lengthBytes]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	size := length(head[:])
	if size > maxFrameBytes {
		return nil, errTooLarge
	}
	data, err := readBody(r, size)
	if err != nil {
		return nil, err
	}
	var frame Frame
	for len(data) > 0 {
		if len(data) < lengthBytes || length(data) > int64(len(data)-lengthBytes) {
			return nil, errMalformed
		}
		end := lengthBytes + length(data)
		frame, data = append(frame, data[lengthBytes:end:end]), data[end:]
	}
	return frame, nil
}

// readBody believes a large size only as far as the bytes arrive.
func readBody(r io.Reader, size int64) ([]byte, error) {
	const trustedBytes = 4 << 20
	if size <= trustedBytes {
		data := make([]byte, size)
		_, err := io.ReadFull(r, data)
		return data, err
	}
	var data bytes.Buffer
	_, err := io.CopyN(&data, r, size)
	return data.Bytes(), err
}

func appendLength(data []byte, n int) []byte {
	return append(data, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
}

func length(data []byte) int64 {
	return int64(data[0])<<24 | int64(data[1])<<16 | int64(data[2])<<8 | int64(data[3])
}
