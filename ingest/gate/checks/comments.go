package checks

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/harness/harness/schema"
)

const (
	maxCommentLines = 4
	minDocWords     = 3
)

var (
	directive = pattern(`^(?:!|go:\w|\+build|nolint|lint:|export \w+$|line \S+:\d|(?:Unordered o|O)utput:|` +
		`eslint|global |@ts-|@jsx|@flow|@vit|@jest|` +
		`prettier-|biome-|deno-|tslint:|istanbul |[cv]8 ignore|webpack[A-Z]|[#@]__PURE__|<reference|#? ?sourceMappingURL|#?(?:end)?region\b|` +
		`noqa|nosec|type:|pylint:|pyright:|mypy:|ruff:|flake8:|isort:|fmt:|pragma|-\*-|coding[:=]|rubocop:|frozen_string_literal|shellcheck |` +
		`NOLINT|NOSONAR|clang-format|swiftlint:|SPDX-)`)
	licence  = pattern(`(?i)^(?:copyright\b|licensed under|©)`)
	declared = pattern(`(?i)^(?:why|hazard|invariant): *\S`)
	// unresolvable matches what a later reader cannot look up.
	unresolvable = pattern(`(?i)\b(?:previously|formerly|used to (?:be|have|return|use|call)|no longer|` +
		`(?:the )?(?:old|previous|original|earlier) (?:code|version|implementation|approach|behaviou?r|logic)|` +
		`(?:changed|renamed|moved|refactored) from|as (?:we |you )?(?:discussed|requested|asked|agreed|suggested)|` +
		`(?:the )?user (?:asked|requested|wanted|said)|(?:this|our|the) (?:conversation|chat|PR|pull request|commit|patch)|` +
		`(?:the )?reviewers?|(?:per|from|in) (?:the |code )?review|review (?:comment|feedback))\b`)
	declaration = pattern(`^(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async|local|abstract|final) )*` +
		`(?:func|type|package|def|class|module|function|fn|struct|enum|trait|interface|const|var|let) +(?:\([^)]*\) *)?(\w*)`)
	identifier = pattern(`(\w+) *[(:=]|^(\w+)`)
)

// Comments returns the added comments that a mode rejects: "declared", "resolvable" or "strict".
func Comments(t *Tree, mode string) []schema.Finding {
	var found []schema.Finding
	for _, path := range t.Changed {
		src, ok := t.source(path)
		if !ok {
			continue
		}
		for _, c := range src.comments {
			whole, added, line := src.prose(c, func(row int) bool {
				return t.Added(path, row+1) && !t.Removed[strings.TrimSpace(src.lines[row])]
			})
			if len(added) == 0 {
				continue
			}
			if fault := src.judge(c, whole, added, mode); fault != "" {
				found = append(found, schema.Finding{
					Check: schema.CheckComments, Summary: fault, Detail: strings.Join(added, "\n"), File: path, Line: line,
				})
			}
		}
	}
	return found
}

// prose returns a comment's lines that are meant for people, those of them that are new, and the number of the first.
func (s *source) prose(c comment, isNew func(row int) bool) (whole, added []string, line int) {
	for i, text := range c.text {
		// What follows a licence header, or the "Output:" of a Go example, is not prose.
		startsExampleOutput := strings.HasSuffix(text, "utput:") && directive().MatchString(text)
		if licence().MatchString(text) || startsExampleOutput {
			break
		}
		if text == "" || directive().MatchString(text) {
			continue
		}
		whole = append(whole, text)
		if isNew(c.first + i) {
			added = append(added, text)
			if line == 0 {
				line = c.first + i + 1
			}
		}
	}
	if strings.TrimSpace(s.below(c)) == `import "C"` {
		return nil, nil, 0
	}
	return whole, added, line
}

func (s *source) judge(c comment, whole, added []string, mode string) string {
	if mode == "strict" {
		return "No comment may be added."
	}
	if reference := unresolvable().FindString(strings.Join(added, " ")); reference != "" && mode == "resolvable" {
		return fmt.Sprintf("The comment refers to something that a later reader cannot see (%q).", reference)
	}
	name, documents := s.documented(c, whole[0])
	switch {
	case declared().MatchString(whole[0]) && len(whole) > maxCommentLines:
		return fmt.Sprintf("The comment has %d lines; %d are allowed.", len(whole), maxCommentLines)
	case declared().MatchString(whole[0]):
		return ""
	case !documents:
		return "The comment does not open with why:, hazard: or invariant:."
	case meaningfulWords(strings.Join(whole, " "), name) < minDocWords:
		return "The doc comment says little beyond the name of what it documents."
	}
	return ""
}

// documented reports whether a comment is documentation, and the identifier that it is about.
func (s *source) documented(c comment, opening string) (name string, documents bool) {
	subject := s.below(c)
	if c.docstring {
		for row := c.first - 1; row >= 0; row-- {
			if m := declaration().FindStringSubmatch(strings.TrimSpace(s.code[row])); m != nil {
				return m[1], true
			}
		}
		return "", true
	}
	trimmed := strings.TrimSpace(subject)
	declares := declaration().FindStringSubmatch(trimmed)
	if declares != nil {
		name = declares[1]
	} else if m := identifier().FindStringSubmatch(trimmed); m != nil {
		name = m[1] + m[2]
	}
	if c.doc || !s.lang.plainDocs || !c.joinable {
		return name, c.doc
	}
	// An indented variable is a local one, and an exported field's comment begins with its name.
	local := subject != trimmed && (strings.HasPrefix(trimmed, "var ") || strings.HasPrefix(trimmed, "const "))
	field, _, _ := strings.Cut(strings.NewReplacer("(", " ", ",", " ", "\t", " ").Replace(trimmed), " ")
	if field != "" && unicode.IsUpper(rune(field[0])) && strings.HasPrefix(opening, field+" ") {
		return field, true
	}
	return name, declares != nil && !local
}

// below returns the line of code that follows a comment, passing over attributes and decorators.
func (s *source) below(c comment) string {
	for _, line := range s.code[min(c.first+len(c.text), len(s.code)):] {
		if trimmed := strings.TrimSpace(line); !strings.HasPrefix(trimmed, "@") && !strings.HasPrefix(trimmed, "#[") {
			return strings.TrimRight(line, " \t")
		}
	}
	return ""
}

const fillers = " a an the of to for and or is are be it its this that in on with by from as at given new " +
	"get set return create function method class type struct value param "

// meaningfulWords counts the distinct words that are neither filler nor part of the name.
func meaningfulWords(text, name string) int {
	named := words(name)
	var meant []string
	for _, word := range words(text) {
		filler := strings.Contains(fillers, " "+word+" ") || strings.Contains(fillers, " "+strings.TrimSuffix(word, "s")+" ")
		restated := slices.ContainsFunc(named, func(part string) bool {
			return word == part || (len(part) > 2 && strings.HasPrefix(word, part))
		})
		if !filler && !restated && !slices.Contains(meant, word) {
			meant = append(meant, word)
		}
		if len(meant) == minDocWords {
			break
		}
	}
	return len(meant)
}

// words splits text at punctuation and at the humps of camelCase. In scripts without spaces, each character is a word.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		hump := unicode.IsUpper(r) && unicode.IsLower(previous)
		if hump || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
