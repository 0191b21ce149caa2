package show

import "strings"

// Patch writes a unified diff. A terminal gets it harmless and in colour; a file or a pipe gets its very bytes, for `git apply`.
func (s *Screen) Patch(patch []byte) {
	if !s.terminal {
		_, _ = s.out.Write(patch) // Flush reports a failure.
		return
	}
	const bold, red, green, cyan = "1", "31", "32", "36"
	inHeader := false
	for line := range strings.Lines(string(patch)) {
		inHeader = strings.HasPrefix(line, "diff ") || inHeader && !strings.HasPrefix(line, "@@")
		style := map[byte]string{'-': red, '+': green, '@': cyan}[line[0]]
		if inHeader {
			style = bold
		}
		line = strings.TrimSuffix(Text(line), "\n")
		if s.styled && style != "" {
			line = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
		s.write(line)
	}
}
