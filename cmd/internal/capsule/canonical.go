package capsule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

var errRepeatedKey = errors.New("a key stands twice in one object")

// document is a capsule as plain JSON values. Encoding it gives the canonical
// bytes: keys sorted, no white space, and every field, known to this build or not.
type document map[string]any

// parse reads JSON however an editor saved it.
func parse(data []byte) (document, *Fault) {
	if len(data) > schema.MaxCapsuleBytes {
		return nil, tooLarge()
	}
	decoder := json.NewDecoder(plaintext.NewReader(bytes.NewReader(data)))
	decoder.UseNumber()
	value, err := parseValue(decoder, 0)
	object, isObject := value.(map[string]any)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, &Fault{Truncated, "the capsule ends too soon", copyAgain}
	case errors.Is(err, errRepeatedKey):
		return nil, &Fault{Tampered, "the capsule was changed after it was signed: " + err.Error(), copyAgain}
	case err != nil || !isObject:
		return nil, &Fault{Malformed, fmt.Sprintf("the file is not a capsule: no JSON object can be read at byte %d", decoder.InputOffset()), copyAgain}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, &Fault{Malformed, "something follows the end of the capsule", copyAgain}
	}
	return object, nil
}

// parseValue refuses a repeated key, which would let a person read one value and the signature cover another.
func parseValue(decoder *json.Decoder, depth int) (any, error) {
	if depth > schema.MaxJSONDepth {
		return nil, errors.New("nested too deeply")
	}
	token, err := decoder.Token()
	opening, nested := token.(json.Delim)
	if err != nil || !nested {
		return token, err
	}
	object, list := map[string]any{}, []any{}
	for decoder.More() {
		var key json.Token
		if opening == '{' {
			if key, err = decoder.Token(); err != nil {
				return nil, err
			}
		}
		value, err := parseValue(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		name, named := key.(string)
		if _, repeated := object[name]; repeated {
			return nil, errRepeatedKey
		} else if named {
			object[name] = value
		} else {
			list = append(list, value)
		}
	}
	if _, err = decoder.Token(); opening == '{' {
		return object, err
	}
	return list, err
}

// signed is the message that a signature covers: all of the document but the signature's own value.
func (d document) signed() ([]byte, error) {
	if signature, ok := d["signature"].(map[string]any); ok {
		delete(signature, "value")
	}
	canonical, err := json.Marshal(d)
	return append([]byte("harness capsule\n"), canonical...), err
}
