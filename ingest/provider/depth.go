package provider

import (
	"bytes"

	"github.com/harness/harness/schema"
)

// TooDeep reports whether JSON is nested past the limit. It must be asked before any parser that recurses.
func TooDeep(json []byte) bool {
	if bytes.Count(json, []byte("{"))+bytes.Count(json, []byte("[")) <= schema.MaxJSONDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
			if depth > schema.MaxJSONDepth {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}
