package rig

import (
	"net/http"
	"path/filepath"
)

type stepKind int

const (
	stepSay stepKind = iota
	stepShell
	stepWrite
	stepEdit
	stepRead
	stepMCP
	stepTool
	stepDelegate
	stepAwaitDelegate
	stepFail
	stepQuota
	stepHang
)

// Args are a tool call's arguments.
type Args = map[string]any

// A Step is one answer of the mock model, in no client's dialect. Paths are relative to the repository.
type Step struct {
	kind               stepKind
	text, old          string
	path, server, name string
	args               Args
	status             int
	steps              []Step
	tokens             *Tokens
}

// Say answers with text, which ends the turn unless a hook sends the agent back.
func Say(text string) Step { return Step{kind: stepSay, text: text} }

// Shell has the client run a command, for real.
func Shell(command string) Step { return Step{kind: stepShell, text: command} }

// Write creates a file. Claude Code overwrites one only after a Read of it.
func Write(path, content string) Step { return Step{kind: stepWrite, path: path, text: content} }

// Edit replaces text in a file. Codex patches by line, so from must be whole lines, and Claude Code
// wants a Read or Write of the file first.
func Edit(path, from, to string) Step { return Step{kind: stepEdit, path: path, old: from, text: to} }

// Read reads a file with the client's own tool; Codex has none, and uses cat.
func Read(path string) Step { return Step{kind: stepRead, path: path} }

// MCP calls a tool of an MCP server that the client is configured with.
func MCP(server, tool string, args Args) Step {
	return Step{kind: stepMCP, server: server, name: tool, args: args}
}

// Tool calls any tool by the name that the client gives it.
func Tool(name string, args Args) Step { return Step{kind: stepTool, name: name, args: args} }

// Delegate starts a subagent, which is served steps, and waits for it. The last step should be a Say.
func Delegate(prompt string, steps ...Step) Step {
	return Step{kind: stepDelegate, text: prompt, steps: steps}
}

// Fail answers this request, and every later one of the script, with an HTTP error.
func Fail(status int) Step { return Step{kind: stepFail, status: status} }

// Quota is Fail with the error that the vendor sends when the account has nothing left.
func Quota() Step { return Step{kind: stepQuota, status: http.StatusTooManyRequests} }

// Hang leaves a request unanswered until Script.Release, which lets the next step answer it.
func Hang() Step { return Step{kind: stepHang} }

// Costing sets the tokens that the step reports, in place of small figures that differ for each request.
func (s Step) Costing(tokens Tokens) Step {
	s.tokens = &tokens
	return s
}

const scriptedFailure = "the script fails this request"

func inRepo(repo, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(repo, path)
}

func (s Step) arguments() Args {
	if s.args == nil {
		return Args{}
	}
	return s.args
}

// Tokens is usage in the terms, and the JSON form, of `harness spend`.
type Tokens struct {
	Requests   int64 `json:"requests"`
	Input      int64 `json:"input_tokens"`  // uncached
	Output     int64 `json:"output_tokens"` // with reasoning
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
}

// Plus returns the sum of t and other.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{
		Requests:   t.Requests + other.Requests,
		Input:      t.Input + other.Input,
		Output:     t.Output + other.Output,
		CacheRead:  t.CacheRead + other.CacheRead,
		CacheWrite: t.CacheWrite + other.CacheWrite,
	}
}

// reasoning is the share of Output that dialects with such a figure report as thinking.
func (t Tokens) reasoning() int64 { return t.Output / 3 }
