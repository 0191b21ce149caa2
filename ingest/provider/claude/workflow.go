package claude

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

const (
	maxWorkflowBytes  = 1 << 20
	maxWorkflowSpawns = 32
	// computedModel stands for a model that a script works out as it runs. No allowlist holds it.
	computedModel = "that this workflow computes"
)

// agentOption matches a model or effort among the options of agent(), and else a string or a comment, so that prose is passed over.
var agentOption = sync.OnceValue(func() *regexp.Regexp {
	const text = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`(?:[^`\\\\]|\\\\.)*`"
	return regexp.MustCompile(`[{,]\s*["']?(model|effort)["']?\s*(?::\s*(` + text + `|\w+|\()|[,}])|` + text + `|//.*|(?s:/\*.*?\*/)`)
})

// readWorkflow lists the subagents that a Workflow call asks for. A script that is kept in a file is read from there.
func readWorkflow(r *provider.Report, input gjson.Result) {
	script := cmp.Or(readScript(r.Dir, input.Get("scriptPath").Str), input.Get("script").Str)
	if name := input.Get("name").Str; script == "" && name != "" {
		script = readScript(r.Dir, filepath.Join(".claude", "workflows", name+".js"))
	}
	var spawns []schema.Spawn
	for _, match := range agentOption().FindAllStringSubmatch(script, -1) {
		value := strings.Trim(match[2], "\"'`")
		known := value != match[2] && !strings.Contains(value, "${")
		var spawn schema.Spawn
		switch {
		case match[1] == "model" && known:
			spawn.Model = strings.Clone(schema.OneLine(value, 100))
		case match[1] == "model":
			spawn.Model = computedModel
		case match[1] == "effort" && known:
			spawn.Effort = strings.Clone(schema.OneLine(value, 100))
		default:
			continue
		}
		if !slices.Contains(spawns, spawn) && len(spawns) < maxWorkflowSpawns {
			spawns = append(spawns, spawn)
		}
	}
	// The first entry stands for the workflow itself, and has a model if the script names any.
	whole := schema.Spawn{Type: "workflow"}
	for _, spawn := range spawns {
		whole.Model = cmp.Or(whole.Model, spawn.Model)
	}
	for i := range spawns {
		spawns[i].Model = cmp.Or(spawns[i].Model, whole.Model)
	}
	r.Facts.Tool.Spawn, r.Facts.Tool.Workflow = &whole, spawns
}

// readScript gives nothing for a file that cannot be read, which the client cannot run either.
func readScript(dir, path string) string {
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	script, _ := io.ReadAll(io.LimitReader(file, maxWorkflowBytes))
	return string(script)
}
