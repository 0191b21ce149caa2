package ingest

import (
	"context"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Check decides a shell command as if a new session, in a client that can ask and mask,
// were about to run it in dir. It runs nothing and logs nothing.
func (p *Pipeline) Check(ctx context.Context, dir, command string, env func(string) string) (decide.Outcome, *schema.Event, error) {
	var outcome decide.Outcome
	var e *schema.Event
	err := p.Read(ctx, func(views projections.Reader) error {
		report := provider.Report{Kind: schema.ShellBefore, Dir: dir, Maskable: true}
		report.Facts.Hook = &schema.Hook{Can: schema.CanDeny | schema.CanAsk}
		report.Facts.Tool = &schema.Tool{Name: "check", Class: schema.ToolShell}
		report.Text.Command = command
		o := p.intake.Observe(ctx, &report, env, func(read func(projections.Reader)) error {
			read(views)
			return nil
		})
		p.snapshots.Foresee(ctx, o)
		e = p.intake.Draft(o).Event
		e.Recorded = p.Now()
		// The answer is of use also to someone who only records, and wonders what the rules would do.
		enforced := *o.Policy
		enforced.Record.Only = false
		outcome = decide.Decide(&enforced, views, e)
		return nil
	})
	return outcome, e, err
}
