package ingest

import (
	"context"
	"errors"

	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// Policies reads the policy files on disk.
func (p *Pipeline) Policies() *observe.Policies { return p.policies }

// MachinePolicy is what the machine's own files say now.
func (p *Pipeline) MachinePolicy() *policy.Policy {
	return p.policies.Snapshot("").Files.Resolve(nil, policy.Flags{})
}

// setPolicyFromFiles serves where there are no views to say what the operator has accepted.
func (in *intake) setPolicyFromFiles(o *observe.Observation) {
	o.Policy = in.policies.Snapshot(o.Workspace.Root).Files.Resolve(nil, policy.Flags{})
}

// setLivePolicy names the files in the event, and logs them first if they are
// new, so that observers work under the very policy that will decide.
func (p *Pipeline) setLivePolicy(o *observe.Observation) {
	snapshot := p.policies.Snapshot(o.Workspace.Root)
	e := o.Event
	e.Origin, e.Facts.Policy = p.log.Origin(), snapshot.Hash
	look := func(views projections.Reader) {
		if policies.Recorded(views, e.Origin, snapshot.Hash) {
			o.Policy = policies.For(views, e)
		}
	}
	if p.Peek(look) == nil && o.Policy == nil {
		if p.recordPolicy(context.Background(), snapshot) == nil {
			_ = p.Peek(look)
		}
	}
	if o.Policy == nil {
		// The writer is halted, and will send this hook to the spool.
		p.setPolicyFromFiles(o)
	}
}

// recordPolicy logs the files unless the views hold them. They are masked already.
func (p *Pipeline) recordPolicy(ctx context.Context, snapshot observe.PolicySnapshot) error {
	// No delivery key: if the first record's text is ever lost, the files must be logged again.
	_, err := p.Submit(ctx, &Draft{Event: policies.Record(snapshot.Files), Amend: func(views projections.Reader, e *schema.Event) error {
		if policies.Recorded(views, e.Origin, snapshot.Hash) {
			return errRecorded
		}
		return nil
	}})
	return err
}

var errRecorded = errors.New("already recorded")

// PolicyIn returns the policy of a session that would start now in a workspace, and the files as they apply.
func (p *Pipeline) PolicyIn(views projections.Reader, ws *observe.Workspace) (*policy.Policy, policy.Files) {
	return policies.Preview(views, p.eventIn(ws), p.policies.Snapshot(ws.Root).Files)
}

func (p *Pipeline) eventIn(ws *observe.Workspace) *schema.Event {
	return &schema.Event{Header: schema.Header{Origin: p.log.Origin(), Project: ws.Project, Worktree: ws.Worktree}}
}

// NoticePolicy logs a workspace's configs if they are good and new, so that they stay in force
// should the next edit break them before any hook has seen them.
func (p *Pipeline) NoticePolicy(ctx context.Context, ws *observe.Workspace) error {
	snapshot, unseen := p.policies.Snapshot(ws.Root), false
	err := p.Peek(func(views projections.Reader) { unseen = policies.Unseen(views, p.eventIn(ws), snapshot.Files) })
	if err != nil || !unseen {
		return err
	}
	seen := &schema.Event{Header: schema.Header{Kind: schema.PolicySeen, Source: schema.SourceHarness}}
	seen.Facts.Policy = snapshot.Hash
	return p.appendAboutPolicy(ctx, ws, snapshot, seen)
}

// AcceptPolicy logs the operator's acceptance of some of a workspace's files, or without paths of all.
func (p *Pipeline) AcceptPolicy(ctx context.Context, ws *observe.Workspace, snapshot observe.PolicySnapshot, paths []string) error {
	return p.appendAboutPolicy(ctx, ws, snapshot, policies.Accept(snapshot.Files, paths))
}

func (p *Pipeline) appendAboutPolicy(ctx context.Context, ws *observe.Workspace, snapshot observe.PolicySnapshot, e *schema.Event) error {
	if err := p.recordPolicy(ctx, snapshot); err != nil {
		return err
	}
	_, err := p.Append(ctx, ws, e, nil)
	return err
}
