package schema

import (
	"bytes"
	"reflect"
	"testing"
)

// These have the fields and not the encoders.
type (
	plainFacts Facts
	plainText  Text
)

func TestSparseEncodingIsTheCodecsOwn(t *testing.T) {
	compareEncodings(t, func(f *Facts) *plainFacts { return (*plainFacts)(f) })
	compareEncodings(t, func(text *Text) *plainText { return (*plainText)(text) })
}

// compareEncodings sets one more field at a time.
func compareEncodings[Sparse, Plain any](t *testing.T, plain func(*Sparse) *Plain) {
	t.Helper()
	value := new(Sparse)
	for _, field := range sparseFields[Sparse]() {
		switch v := reflect.ValueOf(value).Elem().FieldByIndex(field.index); {
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		case v.Kind() == reflect.String:
			v.SetString("x")
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.CanInt():
			v.SetInt(7)
		case v.CanUint():
			v.SetUint(7)
		}
		got, err := Marshal(value)
		want, wantErr := Marshal(plain(value))
		if err != nil || wantErr != nil || !bytes.Equal(got, want) {
			t.Fatalf("with %s set, %T is\n%q (%v), want\n%q (%v)", field.name, value, got, err, want, wantErr)
		}
	}
}
