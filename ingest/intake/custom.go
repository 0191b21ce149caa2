package intake

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema"
)

// MaxCustomBytes bounds the JSON of a custom event.
const MaxCustomBytes = 1 << 20

// Custom is an event that a script asks to have logged.
type Custom struct {
	// Kind is logged as custom.KIND.
	Kind string `json:"kind"`
	// Data is the text of one JSON value.
	Data string `json:"data"`
	// Key, if set, makes a second event of this kind and key a duplicate.
	Key string `json:"key,omitempty"`
}

// CheckKind accepts a kind that is safe in a subject.
func (c Custom) CheckKind() error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if len(c.Kind) > 64 || strings.Trim(c.Kind, allowed) != "" || slices.Contains(strings.Split(c.Kind, "."), "") {
		return fmt.Errorf("%.80q will not do as a kind: use up to 64 letters, digits, - and _, in words joined by dots", c.Kind)
	}
	return nil
}

func (c Custom) check() error {
	var value json.RawMessage
	switch {
	case len(c.Data) > MaxCustomBytes:
		return fmt.Errorf("the data is over the limit of %d MiB for a custom event", MaxCustomBytes>>20)
	case provider.TooDeep([]byte(c.Data)):
		return fmt.Errorf("the data is nested past the limit of %d levels", schema.MaxJSONDepth)
	}
	err := json.Unmarshal([]byte(c.Data), &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the data is not one JSON value: %w at byte %d", err, syntax.Offset)
	}
	return errors.Join(err, c.CheckKind())
}

// CustomEvent checks a custom event, and masks the secrets in its data.
func (in *Intake) CustomEvent(c Custom) (*schema.Event, error) {
	if err := c.check(); err != nil {
		return nil, fmt.Errorf("%w; nothing was recorded", err)
	}
	kind := schema.CustomPrefix + strings.TrimPrefix(c.Kind, schema.CustomPrefix)
	e := &schema.Event{Header: schema.Header{Kind: schema.Kind(kind), Source: schema.SourceAgent}}
	if c.Key != "" {
		e.Delivery = schema.DeliveryKey(kind, c.Key)
	}
	m := jsonMasker{secrets: in.Secrets, in: json.NewDecoder(strings.NewReader(c.Data))}
	m.in.UseNumber()
	if err := m.value(""); err != nil {
		return nil, fmt.Errorf("mask the data: %w", err)
	}
	e.Text.Data = m.out.Bytes()
	return e, nil
}

// jsonMasker copies valid JSON, keeping its order and its numbers, and masks its secrets.
type jsonMasker struct {
	secrets *redact.Redactor
	in      *json.Decoder
	out     bytes.Buffer
	// label is the text of the last member called name or key, which says what a member called value holds.
	label string
}

// value copies one value, which belongs to the member with the given name.
func (m *jsonMasker) value(name string) error {
	token, err := m.in.Token()
	if err != nil {
		return err
	}
	if name == "value" {
		name, m.label = m.label, ""
	}
	switch t := token.(type) {
	case json.Delim:
		return m.container(t, name)
	case string:
		if name == "name" || name == "key" {
			m.label = t
		}
		token = m.secrets.Field(name, t)
	case json.Number:
		if masked := m.secrets.Field(name, string(t)); masked != string(t) {
			token = masked
		}
	}
	return m.write(token)
}

func (m *jsonMasker) container(open json.Delim, name string) error {
	m.out.WriteString(open.String())
	for first := true; m.in.More(); first = false {
		if !first {
			m.out.WriteByte(',')
		}
		if open == '{' {
			token, err := m.in.Token()
			name, _ = token.(string)
			if err := errors.Join(err, m.write(m.secrets.Stored(name))); err != nil {
				return err
			}
			m.out.WriteByte(':')
		}
		if err := m.value(name); err != nil {
			return err
		}
	}
	end, err := m.in.Token()
	fmt.Fprint(&m.out, end)
	return err
}

func (m *jsonMasker) write(token json.Token) error {
	data, err := json.Marshal(token)
	m.out.Write(data)
	return err
}
