package schema

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
)

type encoder struct {
	buffer bytes.Buffer
	*msgpack.Encoder
}

type decoder struct {
	reader bytes.Reader
	*msgpack.Decoder
}

// pooledBufferBytes keeps one huge value from pinning its buffer for ever.
const pooledBufferBytes = 1 << 20

var (
	encoders = sync.Pool{New: func() any {
		e := new(encoder)
		e.Encoder = msgpack.NewEncoder(&e.buffer)
		e.UseCompactInts(true)
		return e
	}}
	decoders = sync.Pool{New: func() any {
		d := new(decoder)
		d.Decoder = msgpack.NewDecoder(&d.reader)
		return d
	}}
)

// Marshal encodes a value as msgpack, with structs as maps and integers in their shortest form.
func Marshal[T any](value *T) ([]byte, error) { return marshal(value, false) }

// MarshalCompact is Marshal with structs as arrays, for data that is rebuilt when its type changes.
func MarshalCompact[T any](value *T) ([]byte, error) { return marshal(value, true) }

func marshal[T any](value *T, structsAsArrays bool) ([]byte, error) {
	e := encoders.Get().(*encoder)
	e.buffer.Reset()
	e.UseArrayEncodedStructs(structsAsArrays)
	err := e.Encode(value)
	data := bytes.Clone(e.buffer.Bytes())
	if e.buffer.Cap() <= pooledBufferBytes {
		encoders.Put(e)
	}
	return data, err
}

// Unmarshal decodes what Marshal or MarshalCompact wrote. It skips unknown
// fields and refuses trailing bytes.
func Unmarshal[T any](data []byte, value *T) (err error) {
	d := decoders.Get().(*decoder)
	defer func() {
		// The decoder is reflective, and damaged input can make it panic.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed msgpack: %v", cause)
			return
		}
		d.reader.Reset(nil)
		if len(data) <= pooledBufferBytes {
			decoders.Put(d)
		}
	}()
	d.reader.Reset(data)
	if err := d.Decode(value); err != nil {
		return err
	}
	if extra := d.reader.Len(); extra > 0 {
		return fmt.Errorf("%d bytes follow the value", extra)
	}
	return nil
}
