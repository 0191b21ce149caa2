package setup

import (
	"os"
	"path"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// The names of harness's two programs.
const (
	fullProgram = "harness"
	hookProgram = "harness-hook"
)

// quoted writes a program's path as one word of a command. A Windows path gets
// forward slashes and double quotes, which both bash and cmd understand.
func quoted(program string) string {
	if len(program) > 2 && program[1] == ':' && !strings.ContainsAny(program, "$`") {
		return `"` + strings.ReplaceAll(program, `\`, "/") + `"`
	}
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+"
	if strings.Trim(program, safe) == "" {
		return program
	}
	return "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
}

// calls returns the path by which a command line, or a bare path, runs the named program.
// A longer line that merely includes the program is the user's own.
func calls(command, name string) (program string, ok bool) {
	if isProgram(command, name) && !strings.Contains(command, " /") {
		return command, true
	}
	words, err := shell.Fields(command, os.Getenv)
	if err != nil || len(words) == 0 || !isProgram(words[0], name) {
		return "", false
	}
	return words[0], true
}

func isProgram(file, name string) bool {
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(file, `\`, "/")), ".exe") == name
}

func isHook(command string) bool {
	_, ok := calls(command, hookProgram)
	return ok
}
