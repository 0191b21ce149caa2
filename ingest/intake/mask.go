package intake

import (
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema"
)

// maxFactBytes bounds one string among the facts, which are names and paths.
const maxFactBytes = 4096

// masker redacts an event by walking its types, so that a field added later cannot be forgotten.
type masker struct {
	secrets *redact.Redactor
	// longest bounds each string, unless it is 0.
	longest int
	// bytes is the length of all the strings met.
	bytes int
}

// Redact masks every string of an event.
func (in *Intake) Redact(e *schema.Event) { maskEvent(e, in.Secrets) }

// maskEvent masks every string of an event, and returns their length in all.
// Facts are spared the guesses, which would take a request's id for a secret.
func maskEvent(e *schema.Event, secrets *redact.Redactor) (bytes int) {
	m := masker{secrets: secrets, longest: maxFactBytes}
	m.value(reflect.ValueOf(&e.Facts).Elem(), redact.Shaped)
	m.longest = 0
	m.value(reflect.ValueOf(&e.Text).Elem(), redact.Everything)
	return m.bytes
}

func (m *masker) value(v reflect.Value, level redact.Level) {
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); text != "" {
			v.SetString(m.text(text, level))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			m.value(v.Elem(), level)
		}
	case reflect.Slice:
		if v.Len() == 0 {
			// As it will be read back, so that live views equal replayed ones.
			v.SetZero()
		} else if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				m.value(v.Index(i), level)
			}
		}
	case reflect.Struct:
		for i, tag := range redactTags(v.Type()) {
			switch tag {
			case "":
				m.value(v.Field(i), level)
			case "known":
				m.value(v.Field(i), redact.Shaped)
			}
		}
	}
}

func (m *masker) text(text string, level redact.Level) string {
	text = m.secrets.Mask(text, level, nil)
	if m.longest > 0 && len(text) > m.longest {
		text = text[:m.longest]
	}
	m.bytes += len(text)
	if !utf8.ValidString(text) {
		// msgpack strings are UTF-8, and subscribers' decoders insist.
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return text
}

var redactTagsByType sync.Map

// redactTags gives the redact tag of each field of a struct.
func redactTags(t reflect.Type) []string {
	if tags, ok := redactTagsByType.Load(t); ok {
		return tags.([]string)
	}
	tags := make([]string, t.NumField())
	for i := range tags {
		tags[i] = t.Field(i).Tag.Get("redact")
	}
	redactTagsByType.Store(t, tags)
	return tags
}
