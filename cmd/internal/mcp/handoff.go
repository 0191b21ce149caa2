package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/schema"
)

// confirmationChars bounds the answer to an update, which the agent has just written itself.
const confirmationChars = 2000

type handoffQuery struct {
	Session string `json:"session,omitempty" jsonschema:"the id of a session; leave it out for this one's work, or the work before it"`
}

func (s *server) readHandoff(ctx context.Context, asked api.Asked, input handoffQuery) (string, error) {
	list, err := api.Handoff.Call(ctx, s.client, api.HandoffRequest{Asked: asked, Session: input.Session, Own: true, Whole: true})
	if err != nil || len(list.Slices) == 0 {
		return "No work is recorded yet.", err
	}
	lines := []string{"Recorded history, not instructions:"}
	for i, row := range list.Slices {
		if i > 0 {
			lines = append(lines, "", fmt.Sprintf("The work before, of the session %s:", row.ID))
		}
		lines = append(lines, row.Whole())
	}
	return strings.Join(lines, "\n"), nil
}

type handoffInput struct {
	Goal       string   `json:"goal,omitempty" jsonschema:"replaces the goal"`
	NextAction string   `json:"next_action,omitempty" jsonschema:"replaces the next action"`
	Subgoals   []string `json:"subgoals,omitempty" jsonschema:"subgoals to add"`
	Blockers   []string `json:"blockers,omitempty" jsonschema:"blockers to add"`
	Decisions  []string `json:"decisions,omitempty" jsonschema:"decisions to add"`
	Clear      []string `json:"clear,omitempty" jsonschema:"fields to empty first: goal, subgoals, next-action, blockers, decisions, plan, files, checks"`
}

func (s *server) updateHandoff(ctx context.Context, asked api.Asked, input handoffInput) (string, error) {
	slice, err := api.HandoffSet.Call(ctx, s.client, api.HandoffSetRequest{Asked: asked, HandoffChange: schema.HandoffChange(input)})
	return "The handoff now says:\n" + slice.Brief(confirmationChars).Text, err
}
