package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/cmd/internal/dev/rig"
	"github.com/harness/harness/schema/shell"
)

// replay sends a session's hooks one by one, and gives the replies to the report.
func replay(sandbox *rig.Sandbox, s *session, dirty bool, r *report) error {
	start := s.steps[0].hook.Dir
	if !under(sandbox.Home, start) {
		r.skipped++
		return nil
	}
	tree, err := openTree(sandbox, start)
	if err != nil {
		return err
	}
	for _, step := range s.steps {
		if err := prepare(sandbox, tree, &step); err != nil {
			return err
		}
		payload, err := json.Marshal(step.hook)
		if err != nil {
			return err
		}
		cmd := sandbox.Command("harness-hook", s.provider)
		if s.provider == "claude" {
			cmd.Env = append(slices.Clip(cmd.Env), "CLAUDE_PROJECT_DIR="+start)
		}
		cmd.Stdin = bytes.NewReader(payload)
		reply, err := rig.Output(cmd)
		if err != nil {
			return err
		}
		r.replied(step.hook, toldIn(reply))
		r.checks.readBlind(&step)
	}
	if dirty {
		return nil
	}
	return tree.commit()
}

// prepare leaves the scratch home as the step's hook would have found it.
func prepare(sandbox *rig.Sandbox, tree *tree, s *step) error {
	h := &s.hook
	if !under(sandbox.Home, h.Dir) || os.MkdirAll(h.Dir, 0o700) != nil {
		h.Dir = tree.root
	}
	if elsewhere := h.Dir != tree.root && !under(tree.root, h.Dir) && !under(h.Dir, tree.root); elsewhere && runsGitInPlace(h) {
		// The call shows that its directory was another checkout.
		if _, err := openTree(sandbox, h.Dir); err != nil {
			return err
		}
	}
	for _, e := range s.edits {
		tree.apply(e, h.Dir)
	}
	if s.exit != nil {
		// Codex leaves the exit code out of the hook, and harness finds it at the end of the rollout.
		h.Transcript = filepath.Join(sandbox.Root, "rollout")
		line := fmt.Sprintf(`{"type":"event_msg","payload":{"item":{"id":%s,"exit_code":%d}}}`+"\n", quoted(h.Call), *s.exit)
		if err := sandbox.WriteFile(h.Transcript, line); err != nil {
			return err
		}
	}
	succeeded := h.Event == "PostToolUse" && (s.exit == nil || *s.exit == 0)
	if succeeded && shell.Parse(gjson.GetBytes(h.Input, "command").Str, shell.Place{}).Runs("git commit") {
		return tree.commit()
	}
	return nil
}

// runsGitInPlace reports whether a hook announces a command that asks git about the working directory.
func runsGitInPlace(h *hook) bool {
	commands := shell.Parse(gjson.GetBytes(h.Input, "command").Str, shell.Place{Dir: h.Dir}).Commands
	return h.Event == "PreToolUse" && slices.ContainsFunc(commands, func(c shell.Command) bool {
		global, sub, _ := c.Subcommand()
		return c.Program == "git" && c.Dir == nil && !global.Has("-C") && shell.Listed("status diff log add commit", sub)
	})
}

// toldIn returns the text that a reply gives the model to read.
func toldIn(reply string) string {
	specific := gjson.Get(reply, "hookSpecificOutput")
	return cmp.Or(specific.Get("additionalContext").Str, specific.Get("permissionDecisionReason").Str, gjson.Get(reply, "reason").Str)
}
