package ingest

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// Secrets returns the redactor of a home, making its key on first use. Where
// the key can be neither read nor saved, it lasts for this process alone.
func Secrets(home wire.Home) *redact.Redactor {
	path := home.Path("keys", "redaction")
	key, _ := os.ReadFile(path)
	if len(key) > 0 {
		return redact.New(key)
	}
	key = []byte(rand.Text())
	if createOnce(path, key) != nil {
		if first, _ := os.ReadFile(path); len(first) > 0 {
			key = first
		}
	}
	return redact.New(key)
}

// createOnce writes a whole file, or fails because another process was first.
func createOnce(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "writing-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Link(file.Name(), path)
	}
	return errors.Join(err, os.Remove(file.Name()))
}

// redactEvent masks every string of an event. It walks the types, so that a
// field added later cannot be forgotten. Facts are spared the guesses, which
// would take a request's id for a secret.
func redactEvent(secrets *redact.Redactor, e *schema.Event) {
	redactValue(secrets, reflect.ValueOf(&e.Facts).Elem(), redact.Shaped)
	redactValue(secrets, reflect.ValueOf(&e.Text).Elem(), redact.Everything)
}

func redactValue(secrets *redact.Redactor, v reflect.Value, level redact.Level) {
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); text != "" {
			v.SetString(maskText(secrets, text, level))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			redactValue(secrets, v.Elem(), level)
		}
	case reflect.Slice:
		if v.Len() == 0 {
			// As it will be read back, so that live views equal replayed ones.
			v.SetZero()
		} else if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				redactValue(secrets, v.Index(i), level)
			}
		}
	case reflect.Struct:
		for i, tag := range redactTags(v.Type()) {
			switch tag {
			case "":
				redactValue(secrets, v.Field(i), level)
			case "known":
				redactValue(secrets, v.Field(i), redact.Shaped)
			}
		}
	}
}

func maskText(secrets *redact.Redactor, text string, level redact.Level) string {
	if !utf8.ValidString(text) {
		// msgpack strings are UTF-8, and subscribers' decoders insist.
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return secrets.Mask(text, level, nil)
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
