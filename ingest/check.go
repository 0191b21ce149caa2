package ingest

import (
	"context"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Check decides a shell command as if a new session, in a client that can ask,
// were about to run it in dir. It runs nothing and logs nothing.
func (p *Pipeline) Check(ctx context.Context, dir, command string, env func(string) string) (outcome decide.Outcome, e *schema.Event, err error) {
	report := provider.Report{Kind: schema.ShellBefore, Dir: dir}
	report.Facts.Hook = &schema.Hook{Can: schema.CanDeny | schema.CanAsk}
	report.Facts.Tool = &schema.Tool{Name: "check", Class: schema.ToolShell}
	report.Text.Command = command
	o := p.observation(schema.SourceHook, &report, p.Workspace(ctx, dir), env)
	e = o.Event
	e.Origin, e.Recorded = p.log.Origin(), p.Now()
	err = p.Read(ctx, func(views projections.Reader) error {
		o.Policy, _ = p.PolicyIn(views, o.Workspace)
		observe.Run(ctx, o)
		outcome = decide.Decide(o.Policy, views, p.draft(o).Event)
		return nil
	})
	return outcome, e, err
}
