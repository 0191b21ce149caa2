package events

import (
	"testing"

	"github.com/harness/harness/schema"
)

func TestWorkInAnotherRepositoryLeavesAsFarAsBothAllow(t *testing.T) {
	rising := []schema.Disclosure{schema.DiscloseHeader, schema.DiscloseFacts, schema.DiscloseText}
	e := &schema.Event{Header: schema.Header{Kind: schema.PromptSubmit, Project: "own"}, Facts: schema.Facts{Visited: "other"}}
	for i, own := range rising {
		for j, other := range rising {
			sharing := Sharing{All: other, Projects: map[string]schema.Disclosure{"own": own}}
			if got, want := sharing.levelOf(e), rising[min(i, j)]; got != want {
				t.Errorf("with %s for its own project and %s for the other, the level is %s, want %s", own, other, got, want)
			}
		}
	}
}
