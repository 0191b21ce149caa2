package rig

import (
	"errors"
	"fmt"
	"path/filepath"
)

// A Client is a real coding agent. Its value is both its program and its provider name in harness.
type Client string

// The clients that can be driven.
const (
	Claude Client = "claude"
	Codex  Client = "codex"
	Gemini Client = "gemini"
)

// Clients lists every client that can be driven.
var Clients = []Client{Claude, Codex, Gemini}

// DummyKey is the API key that every client is given.
const DummyKey = "dummy-key-for-the-mock"

// Flags returns the options under which the client works unattended against the mock, without those that
// make it headless: what belongs after the "--" of `harness run`.
func (c Client) Flags() []string {
	switch c {
	case Claude:
		return []string{
			"--model", "claude-sonnet-4-6", "--permission-mode", "default",
			"--allowedTools=Bash,Edit,Write,Read,Agent,mcp__harness",
		}
	case Codex:
		return []string{"--dangerously-bypass-hook-trust", "-s", "danger-full-access"}
	default:
		return []string{"-m", "gemini-2.5-pro", "--yolo"}
	}
}

// headless returns the arguments of one turn, which continues the session resume unless that is empty.
func (c Client) headless(prompt, resume string) []string {
	var args []string
	switch c {
	case Codex:
		args = append([]string{"exec", "--json"}, c.Flags()...)
		if resume != "" {
			args = append(args, "resume", resume)
		}
		return append(args, prompt)
	case Claude:
		args = []string{"-p", prompt, "--output-format", "stream-json", "--verbose"}
	default:
		args = []string{"-p", prompt, "-o", "stream-json"}
	}
	if resume != "" {
		args = append(args, "--resume", resume)
	}
	return append(args, c.Flags()...)
}

const codexConfig = `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false
multi_agent_v2 = true

[projects.%q]
trust_level = "trusted"
`

const geminiSettings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}
`

// pointClientsAt configures all three clients to trust the repository and to call nothing but the model at url.
func (s *Sandbox) pointClientsAt(url string) error {
	s.Env = append(s.Env,
		"ANTHROPIC_BASE_URL="+url,
		"ANTHROPIC_API_KEY="+DummyKey,
		"CLAUDE_CODE_TMPDIR="+s.temp(),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=0",
		"DISABLE_TELEMETRY=1",
		"DISABLE_AUTOUPDATER=1",
		"OPENAI_API_KEY="+DummyKey,
		"GOOGLE_GEMINI_BASE_URL="+url,
		"GEMINI_API_KEY="+DummyKey,
		"GEMINI_CLI_NO_RELAUNCH=true",
	)
	inHome := func(path, content string) error { return s.WriteFile(filepath.Join(s.Home, path), content) }
	return errors.Join(
		inHome(".claude/settings.json", "{}\n"),
		inHome(".codex/config.toml", fmt.Sprintf(codexConfig, url, s.Repo)),
		inHome(".gemini/settings.json", geminiSettings),
		inHome(".gemini/trustedFolders.json", encode(object{s.Repo: "TRUST_FOLDER"})),
	)
}
