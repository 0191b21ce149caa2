package observe

import (
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// maxIncludeDepth ends a configuration that includes itself.
const maxIncludeDepth = 4

// sshHostName gives the host that the user's SSH configuration means by a name, which is most often the name itself.
// It reads the files, because `ssh -G` would run the commands of their Match lines.
func sshHostName(name string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return name
	}
	host := strings.ReplaceAll(hostNameIn(filepath.Join(home, ".ssh", "config"), name, home, 0), "%h", name)
	// The near end of a tunnel says nothing of which server is at the far end.
	if host == "" || host == "localhost" || net.ParseIP(host).IsLoopback() {
		return name
	}
	return host
}

// hostNameIn returns the first HostName that one file and those it includes give for a name.
func hostNameIn(file, name, home string, depth int) string {
	config, err := os.ReadFile(file)
	if err != nil || depth > maxIncludeDepth {
		return ""
	}
	applies := true
	for line := range strings.Lines(strings.TrimPrefix(string(config), "\uFEFF")) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '=' || r == '"' })
		if len(words) < 2 {
			continue
		}
		switch keyword, values := strings.ToLower(words[0]), words[1:]; {
		case keyword == "host":
			applies = hostMatches(values, name)
		case keyword == "match":
			byNameAlone := len(values) == 2 && (strings.EqualFold(values[0], "host") || strings.EqualFold(values[0], "originalhost"))
			applies = byNameAlone && hostMatches(strings.Split(values[1], ","), name)
		case applies && keyword == "hostname":
			return values[0]
		case applies && keyword == "include":
			if host := includedHostName(values, name, home, depth+1); host != "" {
				return host
			}
		}
	}
	return ""
}

func includedHostName(patterns []string, name, home string, depth int) string {
	for _, pattern := range patterns {
		files, _ := filepath.Glob(Absolute(pattern, filepath.Join(home, ".ssh"), home)) // A bad pattern includes nothing.
		for _, file := range files {
			if host := hostNameIn(file, name, home, depth); host != "" {
				return host
			}
		}
	}
	return ""
}

// hostMatches reports whether a name matches one of the patterns, and none of those that begin with "!".
func hostMatches(patterns []string, name string) (matches bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matched, _ := path.Match(pattern, name); matched {
			if negated {
				return false
			}
			matches = true
		}
	}
	return matches
}
