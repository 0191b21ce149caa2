package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// A history is synthetic Claude Code transcripts, whose totals are known exactly. Lines average about 1.8 KB, as
// real ones do, and a model's message takes one line for each of its blocks.
type history struct {
	Dir    string // serves as CLAUDE_CONFIG_DIR
	Bytes  int
	Totals rig.Tokens
}

// history returns transcripts of the given size, the same in every run.
func (b *bench) history(bytes int) (history, error) {
	h := history{Dir: filepath.Join(b.dir, fmt.Sprint("history-", bytes))}
	err := remembered(h.Dir, &h, func() error {
		author := newAuthor()
		for h.Bytes < bytes {
			if err := author.writeSession(&h); err != nil {
				return err
			}
		}
		return nil
	})
	return h, err
}

// remembered has build fill dir and value, unless an earlier run finished doing so.
func remembered(dir string, value any, build func() error) error {
	if saved, err := os.ReadFile(dir + ".json"); err == nil {
		return json.Unmarshal(saved, value)
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	if err := build(); err != nil {
		return err
	}
	saved, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(dir+".json", saved, 0o600)
}

// An author invents what agents say and do, from a fixed seed.
type author struct {
	*rand.Rand
	prose string
}

func newAuthor() author {
	a := author{Rand: rand.New(rand.NewPCG(1, 2))}
	words := strings.Split("func return if err != nil { } cart total price order item := range for the test fails "+
		"because value string int context handler store query user update\n", " ")
	var prose strings.Builder
	for range 400_000 {
		prose.WriteString(a.pick(words...) + " ")
	}
	a.prose = prose.String()
	return a
}

func (a author) pick(options ...string) string { return options[a.IntN(len(options))] }

func (a author) between(low, high int64) int64 { return low + a.Int64N(high-low+1) }

// text returns a quoted string whose length is exponentially distributed about mean.
func (a author) text(mean float64) string {
	size := min(int(a.ExpFloat64()*mean)+8, 40_000)
	at := a.IntN(len(a.prose) - size)
	return `"` + strings.ReplaceAll(a.prose[at:at+size], "\n", `\n`) + `"`
}

func (a author) uuid() string {
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", a.Uint32(), a.IntN(1<<16), a.IntN(1<<12), a.IntN(1<<12), a.Int64N(1<<48))
}

// tool returns the name and the JSON input of a call in the project at cwd.
func (a author) tool(cwd string) (name, input string) {
	path := fmt.Sprintf("%s/internal/file%d.go", cwd, a.IntN(60))
	switch name = a.pick("Bash", "Read", "Edit"); name {
	case "Bash":
		return name, fmt.Sprintf(`{"command":%q}`,
			a.pick("go test ./...", "git status --short", "git diff --stat", "make lint", "ls -la internal"))
	case "Read":
		return name, fmt.Sprintf(`{"file_path":%q}`, path)
	default:
		return name, fmt.Sprintf(`{"file_path":%q,"old_string":%s,"new_string":%s}`, path, a.text(200), a.text(250))
	}
}

func (a author) writeSession(h *history) error {
	cwd := fmt.Sprint("/home/dev/project", a.IntN(12))
	session := a.uuid()
	model := a.pick("claude-sonnet-4-6", "claude-sonnet-4-6", "claude-opus-4-6", "claude-haiku-4-5")
	now := time.Date(2026, time.September, 1, 0, a.IntN(90*24*60), 0, 0, time.UTC)

	dir := filepath.Join(h.Dir, "projects", strings.ReplaceAll(cwd, "/", "-"))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, session+".jsonl"))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file) // keeps its first error for Flush
	line := func(kind, message, extra string) {
		now = now.Add(time.Duration(a.between(1, 9)) * time.Second)
		n, _ := fmt.Fprintf(out, `{"isSidechain":false,"type":%q,"message":%s,%s"uuid":%q,"timestamp":%q,"userType":"external",`+
			`"cwd":%q,"sessionId":%q,"version":"2.1.358","gitBranch":"main"}`+"\n",
			kind, message, extra, a.uuid(), now.Format("2006-01-02T15:04:05.000Z"), cwd, session)
		h.Bytes += n
	}
	for step := range a.between(20, 300) {
		if step%15 == 0 {
			line("user", `{"role":"user","content":`+a.text(200)+`}`, "")
		}
		used := rig.Tokens{
			Requests: 1, Input: a.between(1, 50), Output: a.between(20, 900),
			CacheRead: a.between(5_000, 150_000), CacheWrite: a.between(0, 3000),
		}
		h.Totals = h.Totals.Plus(used)
		id := fmt.Sprintf("%08x%016x", a.Uint32(), a.Uint64())
		name, input := a.tool(cwd)
		for _, block := range []string{
			`{"type":"text","text":` + a.text(150) + `}`,
			fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":%s}`, id, name, input),
		} {
			line("assistant", fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%q,"content":[%s],`+
				`"usage":{"input_tokens":%d,"output_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%[7]d,`+
				`"cache_creation":{"ephemeral_5m_input_tokens":%[7]d,"ephemeral_1h_input_tokens":0}}}`,
				id, model, block, used.Input, used.Output, used.CacheRead, used.CacheWrite), `"requestId":"req_`+id+`",`)
		}
		output := a.text(1600)
		line("user", `{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_`+id+`","content":`+output+`,"is_error":false}]}`,
			`"toolUseResult":{"stdout":`+output+`,"stderr":""},`)
	}
	return errors.Join(out.Flush(), file.Close())
}
