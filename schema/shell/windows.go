package shell

import (
	"encoding/base64"
	"strings"

	"github.com/harness/harness/schema/plaintext"
	"github.com/harness/harness/schema/shell/powershell"
)

// ParsePowerShell is Parse for a PowerShell command. Its cmdlets are listed under the names of their Unix counterparts.
func ParsePowerShell(command string, at Place) *Script {
	if command == TooLong {
		return Parse(command, at)
	}
	// Restating a command makes it longer.
	const growth = 4
	w := newWalker(at, baseWork+growth*workPerByte*min(len(command), powershell.MaxBytes))
	command = strings.ReplaceAll(strings.TrimPrefix(command, "\ufeff"), "\x00", "")
	w.restated(powershell.ToBash(strings.ToValidUTF8(command, "\ufffd")), w.program)
	return w.script
}

// restated has walk read the Bash that stands for another shell's command.
func (w *walker) restated(script powershell.Script, walk func(bash string)) {
	written := len(w.script.written)
	walk(script.Bash)
	// What such a command writes into a file is not restated letter for letter.
	w.script.written = w.script.written[:written]
	if script.Broken {
		w.giveUp(script.Bash)
	}
	if script.Cut || w.work <= 0 {
		w.abandon()
	}
}

// windowsShell lists a call of PowerShell or cmd.exe with the commands that it is given, and reports whether inv is one.
func (w *walker) windowsShell(inv invocation) bool {
	program, args := strings.ToLower(programName(inv.argv[0].Word)), inv.argv[1:]
	var code *inlineCode
	restate := powershell.ToBash
	switch program {
	case "pwsh", "powershell":
		code, args = powerShellProgram(program, args, w.stdin)
	case "cmd":
		code, args = cmdProgram(args)
		restate = powershell.CmdToBash
	default:
		return false
	}
	c := Command{Program: program, Wrappers: inv.wrappers, Redirects: inv.redirects, Input: w.stdin.from, Code: code.from}
	for _, arg := range args {
		c.Args = append(c.Args, clip(arg.Word))
	}
	w.emit(c, inv.dir)
	w.stdout = stream{}
	if code.text != "" {
		w.restated(restate(code.text), func(bash string) {
			code.text = bash
			w.innerShell(inv, code)
		})
	}
	return true
}

// powerShellProgram finds the program among args or on stdin, and returns the other arguments.
func powerShellProgram(program string, args []field, stdin stream) (*inlineCode, []field) {
	onStdin := &inlineCode{text: stdin.text, from: stdin.from, onStdin: true}
	for i := 0; i < len(args); i++ {
		option, rest := strings.ToLower(strings.TrimLeft(args[i].Text, "-")), args[i+1:]
		is := func(name string) bool { return strings.HasPrefix(name, option) }
		switch isOption := strings.HasPrefix(args[i].Text, "-"); {
		case !isOption && program == "powershell":
			return codeOf(joinFields(args[i:])), args[:i]
		case option == "", len(rest) > 0 && rest[0].Text == "-":
			return onStdin, args
		case !isOption, is("file"), is("version"), is("help"):
			return &inlineCode{}, args
		case is("command"):
			return codeOf(joinFields(rest)), args[:i+1]
		case (is("encodedcommand") || option == "ec") && len(rest) > 0:
			decoded, _ := base64.StdEncoding.DecodeString(rest[0].Text) // PowerShell refuses to run what cannot be decoded.
			return &inlineCode{text: string(plaintext.Decode(append([]byte{0xff, 0xfe}, decoded...))), from: rest[0].from}, args[:i+1]
		case is("executionpolicy"), is("windowstyle"), is("workingdirectory"), Listed("ep wd of if inputformat outputformat", option):
			i++
		}
	}
	return onStdin, args
}

// cmdProgram finds what follows /c or /k. Git Bash needs that slash doubled.
func cmdProgram(args []field) (*inlineCode, []field) {
	for i, arg := range args {
		if !Listed("/c //c /k //k", strings.ToLower(arg.Text)) {
			continue
		}
		line := append([]field{}, args[i+1:]...)
		for j, word := range line {
			if len(line) > 1 && strings.Contains(word.Text, " ") {
				line[j].Text = `"` + word.Text + `"`
			}
		}
		return codeOf(joinFields(line)), args[:i+1]
	}
	return &inlineCode{}, args
}
