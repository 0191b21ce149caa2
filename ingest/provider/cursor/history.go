package cursor

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

func roots(home string, _ provider.Getenv) []string {
	return adapterkit.Glob(filepath.Join(home, ".cursor", "projects"), "*/agent-transcripts")
}

func recognises(_, text string) bool {
	line := adapterkit.JSON(text)
	return line.Get("type") == "" && line.Get("role") != "" && line.Get("message", "content").IsArray()
}

func locate(roots []string, session string) string {
	return adapterkit.Locate(roots, session, "*/%s.jsonl", "%s.jsonl")
}

func newTranscript(path string) provider.Records {
	t := &transcript{base: provider.Report{Provider: schema.Cursor, Session: adapterkit.Stem(path)}}
	slashed := filepath.ToSlash(path)
	if parent, _, found := strings.Cut(slashed, "/subagents/"); found {
		t.base.Session, t.base.Facts.Agent = filepath.Base(parent), &schema.Agent{ID: t.base.Session}
	}
	if project, _, found := strings.Cut(slashed, "/agent-transcripts/"); found {
		t.base.Dir = findDashedDir(string(filepath.Separator), filepath.Base(project))
	}
	return t
}

// findDashedDir finds the directory under root whose path, with dashes for its separators, is name, or returns "".
func findDashedDir(root, name string) string {
	for end := 1; end <= len(name); end++ {
		atSeparator := end == len(name) || name[end] == '-'
		if !atSeparator || !filepath.IsLocal(name[:end]) {
			continue
		}
		dir := filepath.Join(root, name[:end])
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			continue
		}
		if end == len(name) {
			return dir
		}
		if found := findDashedDir(dir, name[end+1:]); found != "" {
			return found
		}
	}
	return ""
}

// transcript reads a conversation, which has no times, ids, results or usage.
type transcript struct {
	base    provider.Report
	started bool
}

// Read implements provider.Records.
func (t *transcript) Read(reports []provider.Report, text string) ([]provider.Report, error) {
	if !t.started {
		t.started, reports = true, append(reports, adapterkit.Started(t.base, ""))
	}
	line, r := adapterkit.JSON(text), t.base
	said := messageText(line)
	switch line.Get("role").Str() {
	case "user":
		if _, query, found := strings.Cut(said, "<user_query>"); found {
			said, _, _ = strings.Cut(query, "</user_query>")
		}
		prompt(&r, said)
		return append(reports, r), nil
	case "assistant":
		said = strings.TrimSpace(strings.TrimSuffix(said, "[REDACTED]"))
		if said != "" {
			reports = append(reports, adapterkit.WithText(r, schema.ResponseAfter, said))
		}
		for block := range line.Get("message", "content").Elements() {
			if call := r; block.Get("type").Str() == "tool_use" {
				toolCall(&call, block.Get("name").Word(), block.Get("id").Word(), block.Get("input").Result())
				// No result follows, so the call is all that is known of an edit.
				readEdit(&call, block.Get("input").Result(), gjson.Result{})
				reports = append(reports, call)
			}
		}
		return reports, nil
	}
	return append(reports, adapterkit.Unknown(r, cmp.Or(line.Get("type"), line.Get("role")).Word(), line)), nil
}

func messageText(line adapterkit.JSON) (text string) {
	for block := range line.Get("message", "content").Elements() {
		text = adapterkit.JoinLines(text, block.Get("text").Str())
	}
	return text
}

func newStream(dir string) provider.Stream {
	return &stream{dir: dir, calls: adapterkit.Calls{}}
}
