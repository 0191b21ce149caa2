package adapterkit

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// NoObjection is the reply that every client accepts.
const NoObjection = "{}"

// Answer is the reply format that most clients share. Some ignore the whole
// of a reply that has a key they do not know, so empty fields are left out.
type Answer struct {
	Decision string    `json:"decision,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Specific *Specific `json:"hookSpecificOutput,omitempty"`
	// Note is shown to the operator.
	Note string `json:"systemMessage,omitempty"`
}

// Specific is the part of an Answer that depends on the event.
type Specific struct {
	Event      string          `json:"hookEventName"`
	Permission string          `json:"permissionDecision,omitempty"`
	Reason     string          `json:"permissionDecisionReason,omitempty"`
	Context    string          `json:"additionalContext,omitempty"`
	Output     json.RawMessage `json:"updatedToolOutput,omitempty"`
}

// Allowed reduces a reply to no objection unless the event's capabilities cover it.
// Rules have already done so; this keeps a mistake there from hanging a client.
func Allowed(reply provider.Reply, can schema.Capability) provider.Reply {
	var needs schema.Capability
	switch reply.Verdict {
	case schema.Ask:
		needs = schema.CanAsk
		if !can.Has(needs) {
			reply.Verdict, needs = schema.Deny, schema.CanDeny
		}
	case schema.Deny:
		needs = schema.CanDeny
	case schema.Continue:
		needs = schema.CanContinue
	case schema.Context:
		needs = schema.CanContext
	case schema.RewriteOutput:
		if reply.Rewrite != nil {
			needs = schema.CanRewriteOutput
		}
	}
	if needs == 0 || !can.Has(needs) {
		reply.Verdict = schema.Abstain
	}
	if reply.Verdict.Refuses() && reply.Text == "" {
		reply.Text = "Refused by harness." // A refusal without a reason is not always obeyed.
	}
	return reply
}

// CommonAnswer writes the replies whose form clients agree on: context, and refusing a prompt or a stop.
func CommonAnswer(event string, reply provider.Reply) Answer {
	answer := Answer{Note: reply.Note}
	switch {
	case reply.Verdict == schema.Context:
		answer.Specific = &Specific{Event: event, Context: reply.Text}
	case reply.Verdict.Refuses():
		answer.Decision, answer.Reason = "block", reply.Text
	}
	return answer
}

// PermissionAnswer writes a denial of a tool call, or a question about it.
func PermissionAnswer(event string, reply provider.Reply) Answer {
	return Answer{Note: reply.Note, Specific: &Specific{Event: event, Permission: string(reply.Verdict), Reason: reply.Text}}
}

// WithholdAnswer replaces a tool's result for clients that show a block's reason in its place.
func WithholdAnswer(output string, reply provider.Reply) Answer {
	reason := JoinLines(reply.Rewrite(output), reply.Text)
	if reason == "" {
		reason = "(no output)"
	}
	return Answer{Note: reply.Note, Decision: "block", Reason: reason}
}

// Encode writes a reply, or a part of one, as JSON on one line.
func Encode[T any](reply T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(reply) != nil {
		return []byte(NoObjection)
	}
	return bytes.TrimSpace(out.Bytes())
}

// MapStrings returns value with each string, but no key, passed through rewrite.
func MapStrings(value gjson.Result, rewrite func(string) string) json.RawMessage {
	raw := value.Raw
	out := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); {
		if raw[i] != '"' {
			out = append(out, raw[i])
			i++
			continue
		}
		text := gjson.Parse(raw[i:])
		i += len(text.Raw)
		if isKey(raw[i:]) {
			out = append(out, text.Raw...)
		} else {
			out = append(out, Encode(rewrite(text.Str))...)
		}
	}
	return out
}

func isKey(rest string) bool {
	for i := range len(rest) {
		if rest[i] > ' ' {
			return rest[i] == ':'
		}
	}
	return false
}
