package sessions

import (
	"regexp"
	"strings"

	"github.com/harness/harness/schema"
)

const titleChars = 120

var (
	// slashCommand matches a command's name, and no path.
	slashCommand = regexp.MustCompile(`^/[\w:-]+(?:\s+|$)`)
	// heading matches a Markdown heading of three words or more. A shorter one, such as "Task", says too little.
	heading = regexp.MustCompile(`^#{1,6} +(\S+ +\S+ +\S.*)`)
)

// entitle keeps the earliest title, and prefers any words to a command.
func (rec *record) entitle(e *schema.Event) {
	text, isCommand := titleOf(e.Typed())
	better := e.Time < rec.Title.At
	if isCommand != rec.TitleIsCommand {
		better = !isCommand
	}
	if text != "" && (rec.Title.Text == "" || better) {
		rec.Title, rec.TitleIsCommand = e.Quote(text, titleChars), isCommand
	}
}

// titleOf finds the words of a prompt that name its task. A command with one argument or none has no such words.
func titleOf(typed string) (text string, isCommand bool) {
	typed = strings.TrimSpace(typed)
	if command := slashCommand.FindString(typed); command != "" {
		arguments := typed[len(command):]
		if !strings.ContainsAny(arguments, " \n") {
			return typed, true
		}
		return arguments, false
	}
	if match := heading.FindStringSubmatch(typed); match != nil {
		return match[1], false
	}
	return typed, false
}
