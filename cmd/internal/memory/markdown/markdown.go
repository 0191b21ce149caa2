// Package markdown carries memories to and from Markdown files.
package markdown

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/harness/harness/cmd/internal/memory"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

// An exported memory is a list item that ends in a comment with its attributes.
const (
	title        = "# Memory: "
	commentOpen  = "<!-- harness:"
	commentClose = "-->"
)

// Write writes notes as a document that Parse reads back.
func Write(notes []memory.Note) string {
	var text strings.Builder
	for _, plane := range []schema.Plane{schema.PlaneProject, schema.PlanePersonal} {
		heading := title + string(plane) + "\n\n"
		for _, note := range notes {
			if note.Plane != plane {
				continue
			}
			attributes := string(note.Plane) + " " + string(note.Type)
			if note.Pinned {
				attributes += " pinned"
			}
			if note.Expires != 0 {
				attributes += " expires=" + note.Expires.String()
			}
			item := memory.Tidy(strings.ReplaceAll(note.Text, "\n", "\n  "))
			if strings.Contains(item, "\n") {
				// On the last line of the text, the comment could spoil a closing fence.
				item += "\n "
			}
			if heading != "" && text.Len() > 0 {
				text.WriteString("\n")
			}
			fmt.Fprintf(&text, "%s- %s %s %s %s\n", heading, item, commentOpen, attributes, commentClose)
			heading = ""
		}
	}
	return text.String()
}

// IsExport reports whether a file begins as Markdown writes one.
func IsExport(data []byte) bool { return bytes.HasPrefix(data, []byte(title)) }

// Parse takes each top-level list item or paragraph of a Markdown file for one
// note. Headings, rules, comments and front matter are left out.
func Parse(name string, data []byte) ([]memory.Note, error) {
	text := strings.ToValidUTF8(string(plaintext.Decode(data)), "\uFFFD")
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text), "\n")
	p := parser{name: name}
	for i := afterFrontMatter(lines); i < len(lines) && p.err == nil; i++ {
		if strings.ContainsAny(lines[i], "\x00\uFFFD") {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text: save the file as UTF-8", name, i+1)
		}
		p.read(i+1, strings.TrimRight(lines[i], " \t\x1a"))
	}
	p.finish()
	if p.until == commentClose {
		return nil, fmt.Errorf("%s:%d: this comment is never closed: end it with %s", name, p.opened, commentClose)
	}
	return p.notes, p.err
}

func afterFrontMatter(lines []string) int {
	first := 0
	for first < len(lines)-1 && strings.TrimSpace(lines[first]) == "" {
		first++
	}
	if strings.TrimSpace(lines[first]) != "---" || first+1 == len(lines) || !strings.Contains(lines[first+1], ":") {
		return 0
	}
	for i := first + 1; i < len(lines); i++ {
		if strings.TrimSpace(lines[i]) == "---" {
			return i + 1
		}
	}
	return 0
}

type parser struct {
	name  string
	notes []memory.Note
	err   error

	// block holds the lines of the note being read, from the line start on.
	block []string
	start int
	// indent is the width of its list marker; 0 in a paragraph.
	indent int
	// until ends the fenced code that is open, or the comment that has been since the line opened.
	until  string
	opened int
}

func (p *parser) read(number int, line string) {
	trimmed := strings.TrimLeft(line, " \t")
	depth := len(line) - len(trimmed)
	afterBlank := len(p.block) > 0 && p.block[len(p.block)-1] == ""
	switch marker := listMarker(trimmed); {
	case p.until == commentClose:
		if strings.Contains(line, commentClose) {
			p.until = ""
		}
	case p.until != "":
		p.block = append(p.block, line[min(depth, p.indent):])
		if strings.HasPrefix(trimmed, p.until) {
			p.until = ""
		}
	case p.indent > 0 && (depth >= 2 || strings.HasPrefix(line, "\t")), trimmed == "" && len(p.block) > 0:
		p.block = append(p.block, line[min(depth, p.indent):])
	case trimmed == "":
	case strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~"):
		p.add(number, trimmed)
		p.until = trimmed[:3]
	case strings.HasPrefix(trimmed, "<!--") && !strings.HasPrefix(trimmed, commentOpen):
		if !strings.Contains(trimmed, commentClose) {
			p.until, p.opened = commentClose, number
		}
	case marker == 0 && len(trimmed) >= 3 && strings.Trim(trimmed, "-=*_ ") == "":
		if p.indent == 0 && !afterBlank && strings.Trim(trimmed, "-=") == "" {
			// The line above was a heading.
			p.block = nil
		}
		p.finish()
	case strings.HasPrefix(trimmed, "#") && strings.HasPrefix(strings.TrimLeft(trimmed, "#")+" ", " "):
		p.finish()
	case marker > 0:
		p.finish()
		p.add(number, trimmed[marker:])
		p.indent = depth + marker
	default:
		if afterBlank {
			p.finish()
		}
		p.add(number, trimmed)
	}
}

// listMarker is the width of a line's bullet or number with the space after it; 0 if it has none.
func listMarker(line string) int {
	rest := strings.TrimLeft(line, "0123456789")
	signs := ".)"
	if len(rest) == len(line) {
		signs = "-*+"
	}
	if len(rest) < 2 || !strings.Contains(signs, rest[:1]) || (rest[1] != ' ' && rest[1] != '\t') {
		return 0
	}
	return len(line) - len(rest) + 2
}

func (p *parser) add(number int, line string) {
	if len(p.block) == 0 {
		p.start = number
	}
	p.block = append(p.block, line)
}

func (p *parser) finish() {
	note := memory.Note{Text: memory.Tidy(strings.Join(p.block, "\n")), Source: p.name + ":" + strconv.Itoa(p.start)}
	p.block, p.indent = nil, 0
	if at := strings.LastIndex(note.Text, commentOpen); at >= 0 && strings.HasSuffix(note.Text, commentClose) {
		attributes := strings.TrimSuffix(note.Text[at+len(commentOpen):], commentClose)
		note.Text = memory.Tidy(note.Text[:at])
		for attribute := range strings.FieldsSeq(attributes) {
			if !setAttribute(&note, attribute) && p.err == nil {
				p.err = fmt.Errorf("%s: %.40q is not an attribute: use project, personal, fact, decision, preference, pinned or expires=TIME",
					note.Source, attribute)
			}
		}
	} else if strings.Trim(note.Text, "-* ") == "" {
		// A rule with spaces in it looks like a list item.
		return
	}
	if note.Text != "" {
		p.notes = append(p.notes, note)
	}
}

func setAttribute(n *memory.Note, attribute string) (known bool) {
	switch attribute = strings.ToLower(attribute); attribute {
	case string(schema.PlaneProject), string(schema.PlanePersonal):
		n.Plane = schema.Plane(attribute)
	case string(schema.MemoryFact), string(schema.MemoryDecision), string(schema.MemoryPreference):
		n.Type = schema.MemoryType(attribute)
	case "pinned":
		n.Pinned = true
	default:
		value, found := strings.CutPrefix(attribute, "expires=")
		n.Expires, known = ParseTime(strings.ToUpper(value), time.UTC)
		return found && known
	}
	return true
}

// ParseTime reads RFC 3339, or a day in a zone, which means its end.
func ParseTime(text string, zone *time.Location) (at schema.Time, ok bool) {
	const lastYear = 2200
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		parsed, err = time.ParseInLocation(time.DateOnly, text, zone)
		parsed = parsed.AddDate(0, 0, 1)
	}
	return schema.At(parsed), err == nil && parsed.Unix() > 0 && parsed.Year() <= lastYear
}
