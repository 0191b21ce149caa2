package adapterkit_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// decode builds from JSON what encoding/json would, with numbers left as they are written.
func decode(value adapterkit.JSON) any {
	switch {
	case value.IsObject():
		object := map[string]any{}
		for name, member := range value.Members() {
			object[name] = decode(member)
		}
		return object
	case value.IsArray():
		array := []any{}
		for element := range value.Elements() {
			array = append(array, decode(element))
		}
		return array
	case strings.HasPrefix(string(value), `"`):
		return value.Str()
	case value == "true" || value == "false":
		return value.True()
	case value == "null":
		return nil
	}
	return json.Number(value)
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":"b\\","c":["]",{"d":"\"}"}],"e" : -1.5e3 ,"f":null}`, `[ true,false , [] ,{} ,""]`,
		`{"\u0061\n":"\t\/\b\f\r \u00e9 \ud83d\ude00"}`, `{"a":"`, `{"a":"\`, `"\"`, `{]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if provider.TooDeep([]byte(text)) {
			return
		}
		got := decode(adapterkit.JSON(strings.TrimSpace(text)))
		var want any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if !json.Valid([]byte(text)) || !utf8.ValidString(text) || decoder.Decode(&want) != nil {
			return
		}
		// Parsers differ over half of a surrogate pair.
		if again, _ := json.Marshal(want); !reflect.DeepEqual(got, want) && !strings.ContainsRune(string(again), utf8.RuneError) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	})
}
