package ingest

import (
	"context"
	"errors"
	"fmt"

	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/schema"
)

// Forget erases for good the text of each header's TextScope: its key, its
// long texts, and whatever the views derived from it. Headers and facts stay,
// so the chain still verifies and spend is unchanged. Each erasure is logged
// under its header's source, project and session.
func (p *Pipeline) Forget(ctx context.Context, scopes ...schema.Header) error {
	if err := p.Halted(); err != nil {
		return fmt.Errorf("nothing was erased: %w", err)
	}
	return p.Invalidate(ctx, func() error {
		var drafts []*intake.Draft
		for _, header := range scopes {
			scope := header.TextScope()
			if scope == "" {
				return errors.New("there is nothing to erase")
			}
			if err := errors.Join(p.log.Forget(scope), p.content.Forget(scope)); err != nil {
				return fmt.Errorf("erase %s: %w", scope, err)
			}
			header.Kind = schema.TextForgotten
			erased := &schema.Event{Header: header, Facts: schema.Facts{Erasure: &schema.Erasure{Scope: scope}}}
			drafts = append(drafts, &intake.Draft{Event: erased})
		}
		_, err := p.Submit(context.WithoutCancel(ctx), drafts...)
		return err
	})
}

// Invalidate runs a change to what the log reads as, such as the arrival or loss of a text key, and rebuilds the views.
func (p *Pipeline) Invalidate(ctx context.Context, change func() error) error {
	p.erasing.Lock()
	defer p.erasing.Unlock()
	return p.RebuildAfter(ctx, change)
}
