package schema

import (
	"reflect"
	"strings"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
)

// Facts and Text have scores of fields, of which an event uses a few. The codec
// allocates to learn that each is empty, on the single writer. These encoders
// give the same bytes without that.

// EncodeMsgpack implements msgpack.CustomEncoder.
func (f *Facts) EncodeMsgpack(e *msgpack.Encoder) error {
	return encodeSparse(e, reflect.ValueOf(f).Elem(), factsFields())
}

// EncodeMsgpack implements msgpack.CustomEncoder.
func (t *Text) EncodeMsgpack(e *msgpack.Encoder) error {
	return encodeSparse(e, reflect.ValueOf(t).Elem(), textFields())
}

type sparseField struct {
	name  string
	index []int
}

var (
	factsFields = sync.OnceValue(sparseFields[Facts])
	textFields  = sync.OnceValue(sparseFields[Text])
)

func sparseFields[T any]() (fields []sparseField) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("msgpack"), ","); !field.Anonymous && name != "-" {
			fields = append(fields, sparseField{name, field.Index})
		}
	}
	return fields
}

func encodeSparse(e *msgpack.Encoder, value reflect.Value, fields []sparseField) error {
	present := make([]*sparseField, 0, 16)
	for i := range fields {
		if field := value.FieldByIndex(fields[i].index); !field.IsZero() && (field.Kind() != reflect.Slice || field.Len() > 0) {
			present = append(present, &fields[i])
		}
	}
	if err := e.EncodeMapLen(len(present)); err != nil {
		return err
	}
	for _, field := range present {
		if err := e.EncodeString(field.name); err != nil {
			return err
		}
		if err := e.EncodeValue(value.FieldByIndex(field.index)); err != nil {
			return err
		}
	}
	return nil
}
