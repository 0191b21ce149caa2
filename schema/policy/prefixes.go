package policy

import (
	"path"
	"slices"
	"strings"
)

// Under reports whether a relative path is one of the configured prefixes or lies below one.
// It compares whole components, so "src" does not hold "srcery/a.go".
func Under(file string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		prefix = path.Clean(strings.ReplaceAll(prefix, `\`, "/"))
		return prefix == "." || file == prefix || strings.HasPrefix(file, prefix+"/")
	})
}
