package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/schema"
)

// MemoryChange is the operator's word on one memory.
type MemoryChange struct {
	ID string `json:"id"`
	// Verb is "pin", "unpin", "approve" or "forget".
	Verb string `json:"verb"`
}

// MemoryEdit pins, approves or forgets a memory, and returns it.
var MemoryEdit = Action("memory.edit", func(ctx context.Context, call *Call, request MemoryChange) (entry memory.Entry, err error) {
	who := requester{workspace: call.Workspace(ctx)}
	look := func(r *Reading) (err error) {
		entry, err = r.memoryNamed(&who, cmp.Or(entry.ID, request.ID))
		return err
	}
	if err := call.Read(ctx, look); err != nil {
		return entry, err
	}
	var e *schema.Event
	switch request.Verb {
	case "pin", "unpin":
		e = memory.Pin(&entry, request.Verb == "pin")
	case "approve":
		e = memory.Approve(&entry)
		if entry.State != memory.Quarantined {
			return entry, fmt.Errorf("memory %s is %s, and waits for no approval", entry.ID, entry.State)
		}
	case "forget":
		e = memory.Forget(&entry)
	default:
		return entry, Usagef("%q cannot be done to a memory", request.Verb)
	}
	if _, err = call.Pipeline.Append(ctx, nil, e, nil); err == nil && e.Kind == schema.MemoryForgotten {
		var scopes []schema.Header
		for _, scope := range entry.Scopes {
			scopes = append(scopes, schema.Header{Source: schema.SourceOperator, Project: e.Project, Scope: scope})
		}
		err = errors.Join(call.Pipeline.Forget(ctx, scopes...), call.capsuleShelf().Forget(entry.ID))
	}
	if err == nil {
		err = call.Read(ctx, look)
	}
	return entry, err
})
