package decide

import (
	"slices"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// Exception is an entry for one of the policy's lists.
type Exception struct {
	// Key is allow.paths, allow.commands or allow.rules.
	Key   string `json:"key"`
	Value string `json:"value"`
}

// SuggestException returns the narrowest entry that would have spared an event its question.
func SuggestException(e *schema.Event) Exception {
	rule, script, site := e.Facts.Decision.Rule, e.Text.Shell, e.Text.Site
	if site == nil || !isFloorRule(rule) {
		return Exception{"allow.rules", rule}
	}
	// Exceptions may have lifted the floor's first question, so the one that counts is the one that was sent.
	sent := e.Text.Sent
	if sent == "" {
		sent = floor.Judge(script, site).Evidence
	}
	asks := func(script *shell.Script, site *schema.Site) bool {
		wasSent := func(question floor.Finding) bool { return strings.HasPrefix(sent, question.Evidence) }
		return slices.ContainsFunc(slices.Collect(floor.Findings(script, site)), wasSent)
	}
	subject := floor.Subject(floor.Finding{Evidence: sent})
	if subject != "" && !asks(floor.Without(script, site, subject, func(file string) bool { return file == subject }, false)) {
		return Exception{"allow.paths", shortPath(subject, site)}
	}
	if script != nil && asks(script, site) {
		for _, command := range script.Commands[:min(len(script.Commands), maxExceptedFiles)] {
			phrase := phraseOf(&command)
			if !asks(withoutCommands(script, func(c *shell.Command) bool { return runs(c, phrase) }), site) {
				return Exception{"allow.commands", phrase}
			}
		}
	}
	return Exception{"allow.rules", rule}
}

// phraseOf spells a command up to its first argument that a phrase cannot hold.
func phraseOf(c *shell.Command) string {
	words := []string{c.Program}
	for _, arg := range c.Args {
		if arg.State == shell.Unknown || arg.Text == "" || strings.ContainsAny(arg.Text, " \t\n") {
			break
		}
		words = append(words, arg.Text)
	}
	return strings.Join(words, " ")
}

func shortPath(file string, site *schema.Site) string {
	if rest, inside := strings.CutPrefix(file, site.Project+"/"); inside && site.Project != "" {
		return rest
	}
	if rest, inside := strings.CutPrefix(file, site.Home+"/"); inside && site.Home != "" {
		return "~/" + rest
	}
	return file
}
