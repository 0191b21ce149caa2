package policy

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

type schemaNode = map[string]any

// JSONSchema describes config.json, for editors and validators.
func JSONSchema() ([]byte, error) {
	root := objectSchema()
	root["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	root["title"] = "harness config.json"
	root["properties"].(schemaNode)["$schema"] = schemaNode{"type": "string"}
	defaults := defaultConfig()
	for i, setting := range defaults.Settings() {
		k, parts := allKeys()[i], strings.Split(setting.Key, ".")
		properties := root["properties"].(schemaNode)
		for _, section := range parts[:len(parts)-1] {
			if properties[section] == nil {
				properties[section] = objectSchema()
			}
			properties = properties[section].(schemaNode)["properties"].(schemaNode)
		}
		node := k.schema()
		node["description"], node["default"] = k.tag.Get("doc"), json.RawMessage(setting.Value)
		properties[parts[len(parts)-1]] = node
	}
	var out bytes.Buffer
	err := json.Indent(&out, encode(root), "", "  ")
	return append(out.Bytes(), '\n'), err
}

func objectSchema() schemaNode {
	return schemaNode{"type": "object", "additionalProperties": false, "properties": schemaNode{}}
}

func (k key) schema() schemaNode {
	list := schemaNode{"type": []string{"array", "null"}, "items": schemaNode{"type": "string"}}
	switch reflect.Zero(k.typ).Interface().(type) {
	case MicroUSD:
		return schemaNode{"type": []string{"number", "null"}, "exclusiveMinimum": 0}
	case PPM:
		return schemaNode{"type": "number", "minimum": 0}
	case ByProvider:
		byProvider := schemaNode{"type": "object", "propertyNames": schemaNode{"enum": providerKeys()}, "additionalProperties": list}
		return schemaNode{"anyOf": []schemaNode{list, byProvider}}
	case []string:
		return list
	case bool:
		return schemaNode{"type": "boolean"}
	case int, int64:
		return schemaNode{"type": "integer", "minimum": k.min(), "maximum": k.max()}
	}
	if words := k.enum(); words != nil {
		return schemaNode{"enum": words}
	}
	return schemaNode{"type": []string{"string", "null"}}
}
