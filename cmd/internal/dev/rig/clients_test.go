//go:build e2e

package rig

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

// These tests show that the real clients do what the steps say, without harness, so that a failure in the
// end-to-end tests can be laid at the right door.

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestClientsCarryOutEachStep(t *testing.T) {
	t.Parallel()
	Each(t, func(t *testing.T, w *World, client Client) {
		first := w.Start(client, "Fix the cart",
			Shell("echo shell-$((6*7))"),
			Write("cart.txt", "total 2\n"),
			Hang(),
			Edit("cart.txt", "total 2", "total 3"),
			Read("README.md"),
			Delegate("Count the files", Shell("echo delegated-$((2*4))"), Say("Two.")),
			Say("Fixed."),
		).Hung()
		if got := w.File("cart.txt"); got != "total 2\n" {
			t.Errorf("at the Hang step the file holds %q", got)
		}
		first.Release()
		if out := first.Must(); !strings.Contains(out, "Fixed.") {
			t.Errorf("the answer is missing from %s", out)
		}
		if got := w.File("cart.txt"); got != "total 3\n" {
			t.Errorf("after the edit the file holds %q", got)
		}
		for _, result := range []string{"shell-42", "# shop", "delegated-8"} {
			if !first.Requests().Mention(result) {
				t.Errorf("the model was never told %q", result)
			}
		}

		second := w.Resume(first, "And the tax", Say("Taxed."))
		if second.ID() != first.ID() || !second.Requests().Mention("shell-42") {
			t.Errorf("session %s does not continue %s", second.ID(), first.ID())
		}
		if all, scripted := w.Model.Requests().Served(), first.Requests().Served().Plus(second.Requests().Served()); all != scripted {
			t.Errorf("the model served %+v, but the scripts only %+v", all, scripted)
		}
	})
}

func TestClientsReportFailures(t *testing.T) {
	t.Parallel()
	quotaWords := map[Client]string{Claude: "usage limits", Codex: "usage limit", Gemini: "quota"}
	Each(t, func(t *testing.T, w *World, client Client) {
		for words, step := range map[string]Step{scriptedFailure: Fail(http.StatusBadRequest), quotaWords[client]: Quota()} {
			s := w.Start(client, "Try it", step)
			if s.ExitCode() == 0 || !strings.Contains(s.Stdout(), words) {
				t.Errorf("want a failure that says %q: %s", words, s.Process)
			}
		}
	})
}

func TestClaudeStaysOpenAfterAQuotaError(t *testing.T) {
	t.Parallel()
	s := New(t).LeaveOpen("Fix the cart", Shell("true"), Quota())
	select {
	case <-s.done:
		t.Fatalf("it has exited: %s", s.Process)
	default:
	}
	if served := s.Requests().Served(); served.Requests != 1 {
		t.Errorf("served %+v, want one request", served)
	}
}

// echoServer is the least that passes for an MCP server.
const echoServer = `
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  const result = {
    "initialize": () => ({protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "echo", version: "1"}}),
    "tools/list": () => ({tools: [{name: "shout", description: "Shouts", inputSchema: {type: "object", properties: {word: {type: "string"}}}}]}),
    "tools/call": () => ({content: [{type: "text", text: params.arguments.word.toUpperCase()}]}),
  }[method]?.()
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...(result ? {result} : {error: {code: -32601, message: method}})}))
})
`

func TestClientsCallMCPTools(t *testing.T) {
	t.Parallel()
	register := map[Client]string{
		Claude: "claude mcp add --scope user harness -- node $PWD/echo.js",
		Codex:  "codex mcp add harness -- node $PWD/echo.js",
		Gemini: "gemini mcp add --scope user harness node $PWD/echo.js",
	}
	Each(t, func(t *testing.T, w *World, client Client) {
		w.Put("echo.js", echoServer)
		w.Sh(register[client])
		s := w.Run(client, "Shout", MCP("harness", "shout", Args{"word": "marzipan"}))
		if !s.Requests().Mention("MARZIPAN") {
			t.Errorf("the tool's result never reached the model: %s", s.Process)
		}
	})
}
