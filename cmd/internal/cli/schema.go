package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema [NAME]", GroupID: groupShare, Short: "Print JSON Schemas of events and of the config",
		Long: "Without a name, prints the schema of a line of `harness events`, which is also called event. The others are\n" +
			"record, header, facts and text, for the msgpack that a NATS client reads, and config, for config.json.",
		Example: "  harness schema\n  harness schema facts", Args: atMost(1),
		ValidArgs: []string{"event", "record", "header", "facts", "text", "config"},
		RunE: func(_ *cobra.Command, args []string) error {
			all := schemas()
			name := append(args, "event")[0]
			if all[name] == nil {
				return api.Usagef("there is no schema %q: use %s", name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
			}
			described, err := all[name]()
			if err != nil {
				return err
			}
			return show.JSON(a.stdout, described)
		},
	}
}

func schemas() map[string]func() (json.RawMessage, error) {
	return map[string]func() (json.RawMessage, error){
		"event":  describe[schema.JSONEvent]("json", "A line of harness events"),
		"record": describe[schema.Record]("msgpack", "A message of a harness stream"),
		"header": describe[schema.Header]("msgpack", "The header of a harness event"),
		"facts":  describe[schema.Facts]("msgpack", "The facts of a harness event"),
		"text":   describe[schema.Text]("msgpack", "The text of a harness event, decrypted"),
		"config": func() (json.RawMessage, error) { return policy.JSONSchema() },
	}
}

func describe[T any](encoding, title string) func() (json.RawMessage, error) {
	return func() (json.RawMessage, error) {
		d := describer{encoding: encoding, defs: map[string]*jsonschema.Schema{}}
		root := d.object(reflect.TypeFor[T]())
		root.Schema = "https://json-schema.org/draft/2020-12/schema"
		root.Title = title
		root.Defs = d.defs
		root.Description = fmt.Sprintf("Format %d, as %s. Later releases may add fields and kinds.", schema.Format, encoding)
		return json.Marshal(root)
	}
}

// describer makes a schema from struct tags. The library's own reads only JSON's, and forbids later fields.
type describer struct {
	encoding string
	defs     map[string]*jsonschema.Schema
}

func (d describer) object(t reflect.Type) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get(d.encoding), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		} else if name == "" {
			name = field.Name
		}
		property := d.value(field.Type)
		if !strings.Contains(options, "omit") {
			s.Required = append(s.Required, name)
			if kind := field.Type.Kind(); kind == reflect.Pointer || kind == reflect.Slice {
				property = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{property, {Type: "null"}}}
			}
		}
		s.Properties[name], s.PropertyOrder = property, append(s.PropertyOrder, name)
	}
	return s
}

func (d describer) value(t reflect.Type) *jsonschema.Schema {
	asJSON := d.encoding == "json"
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[schema.Time]() && asJSON:
		return &jsonschema.Schema{Types: []string{"string", "null"}, Format: "date-time"}
	case t == reflect.TypeFor[schema.Time]():
		return &jsonschema.Schema{Type: "integer", Description: "nanoseconds since 1970 UTC"}
	case t == reflect.TypeFor[json.RawMessage]() && asJSON:
		return &jsonschema.Schema{Description: "any JSON value"}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && asJSON:
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &jsonschema.Schema{Type: "string", Description: "msgpack bin"}
	case kind == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: d.value(t.Elem())}
	case kind == reflect.Pointer:
		return d.value(t.Elem())
	case kind == reflect.Struct:
		if _, begun := d.defs[t.Name()]; !begun {
			d.defs[t.Name()] = nil
			d.defs[t.Name()] = d.object(t)
		}
		return &jsonschema.Schema{Ref: "#/$defs/" + t.Name()}
	case kind == reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case kind == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return &jsonschema.Schema{Type: "integer"}
	}
	return new(jsonschema.Schema)
}
