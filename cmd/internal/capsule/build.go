package capsule

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harness/harness/events"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
	"github.com/harness/harness/schema/prices"
)

// Here is this machine and one of its worktrees, at one moment.
type Here struct {
	Log       *events.Log
	Views     projections.Reader
	Now       schema.Time
	Workspace *observe.Workspace
	Policy    *policy.Policy
}

// Source is what a capsule is made from.
type Source struct {
	Here
	// Slice is the work to pass on. It may be empty.
	Slice   handoff.Slice
	Prices  *prices.Table
	Secrets *redact.Redactor
	// UserHome is masked wherever it stands. Version is harness's own.
	UserHome, Version string
}

// Options are the choices of whoever makes a capsule.
type Options struct {
	Profile Profile `json:"profile,omitempty"`
	Redact  Level   `json:"redact,omitempty"`
	// Since leaves out what was recorded earlier, but for the objective.
	Since schema.Time `json:"since,omitempty"`
	Bind  bool        `json:"bind,omitempty"`
	// Out is the absolute path that the capsule will have, if that is known.
	Out string `json:"out,omitempty"`
}

// Check fills in the defaults, and refuses what is no choice.
func (o *Options) Check() error {
	o.Profile, o.Redact = cmp.Or(o.Profile, Resume), cmp.Or(o.Redact, Standard)
	if o.Profile.Sections() == 0 {
		return fmt.Errorf("%q is not a profile: use compact, resume or handoff", o.Profile)
	}
	if o.Redact != Standard && o.Redact != Strict {
		return fmt.Errorf("%q is not a level of redaction: use standard or strict", o.Redact)
	}
	return nil
}

// builder writes one body.
type builder struct {
	Source
	Options
	masker
	body Body
	// quoted are the ids of the memories in it.
	quoted []string
	// present says of each event looked up whether it could be read.
	present map[schema.Ref]bool
}

// draft is a section before it is masked and its evidence checked.
type draft struct {
	items      []Item
	evidence   []schema.Ref
	confidence Confidence
	// earlier counts what Options.Since left out.
	earlier int
}

func (d *draft) add(item Item, evidence ...schema.Ref) {
	d.items = append(d.items, item)
	for _, ref := range evidence {
		if ref.Seq != 0 && !slices.Contains(d.evidence, ref) {
			d.evidence = append(d.evidence, ref)
		}
	}
}

// Make builds an unsigned capsule from the views, which are at the given marks. It writes nothing.
func Make(ctx context.Context, source Source, marks []schema.Mark, options Options) (*Capsule, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	b := &builder{Source: source, Options: options, present: map[schema.Ref]bool{}}
	b.masker = masker{secrets: source.Secrets, home: strings.TrimRight(source.UserHome, `/\`), Redaction: Redaction{Level: options.Redact}}
	made := Made{Origin: b.Log.Origin(), Bound: b.Bind, Position: marks, Root: rootID(b.Workspace), File: relative(b.Workspace, b.Out)}

	b.body = Body{Profile: b.Profile, Sections: []Section{}, Omitted: []Omission{}, Memories: b.memorySet()}
	b.body.Session = Session{b.Slice.Provider, b.Slice.Name, b.Slice.Outcome()}
	var err error
	if b.body.Workspace, err = describeWorkspace(ctx, b.Workspace, made.File); err != nil {
		b.degrade("git", err.Error(), "run `git status` in the worktree, mend what it reports, and make the capsule again")
	}
	names := []*string{&b.body.Workspace.Name, &b.body.Workspace.Branch}
	for i := range b.body.Workspace.Uncommitted {
		names = append(names, &b.body.Workspace.Uncommitted[i].Path)
	}
	for _, name := range names {
		*name = b.secrets.Mask(strings.ToValidUTF8(*name, "\uFFFD"), redact.Shaped, nil)
	}
	if b.Slice.Withheld > 0 {
		b.degrade("handoff", "some of the session's text was erased, is not shared, or no longer matches its event", "state what matters with `harness handoff set`")
	}
	for _, topic := range topics {
		b.write(ctx, topic)
	}
	b.body.Redaction, made.Quotes = b.Redaction, b.quoted
	for _, link := range append([]handoff.Link{b.Slice.Link()}, b.Slice.Lineage...) {
		if link.Session != "" {
			made.Quotes = append(made.Quotes, link.Session)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return New(b.body, made, b.Now)
}

func (b *builder) degrade(source, cause, nextStep string) {
	b.body.Degraded = append(b.body.Degraded, Degraded{source, b.mask(schema.OneLine(cause, itemChars)), nextStep})
}

const (
	itemChars = 700
	// briefEvidence is how many events a section names, unless the profile has all.
	briefEvidence = 3
)

// itemLimit is the longest item of a section. The objective is the person's own words, and is never cut.
func itemLimit(section string) int {
	if section == objectiveSection {
		return math.MaxInt
	}
	return itemChars
}

func (b *builder) write(ctx context.Context, t topic) {
	before := b.Redaction
	d := &draft{confidence: Verified}
	t.fill(b, d)
	reason := ""
	switch {
	case len(d.items) == 0 && d.earlier > 0:
		reason = "nothing was recorded since the time given"
	case len(d.items) == 0 && b.Redaction != before:
		reason = "strict redaction hides all of it"
	case len(d.items) == 0:
		reason = "nothing was recorded"
	case len(b.body.Sections) == b.Profile.Sections():
		reason, b.Redaction = fmt.Sprintf("the profile %s holds %d sections", b.Profile, b.Profile.Sections()), before
	}
	if reason != "" {
		b.body.Omitted = append(b.body.Omitted, Omission{t.name, reason})
		return
	}

	section := Section{Name: t.name, Title: t.title, Confidence: d.confidence, Items: d.items}
	for i := range section.Items {
		item := &section.Items[i]
		for _, text := range []*string{&item.Text, &item.Reason, &item.Command, &item.WayOut} {
			*text = schema.OneLine(b.mask(*text), itemLimit(t.name))
		}
	}
	for i, ref := range d.evidence {
		if !b.holds(ctx, ref) && section.Confidence != Unknown {
			section.Confidence = Unknown
			b.degrade(t.name, "the event "+ref.String()+" cannot be read", "run `harness replay` to check the log")
		}
		if i < briefEvidence || b.Profile == Handoff {
			section.Evidence = append(section.Evidence, ref.String())
		}
	}
	section.Tokens = Tokens(section.markdown())
	b.body.Sections = append(b.body.Sections, section)
}

func (b *builder) holds(ctx context.Context, ref schema.Ref) bool {
	if _, known := b.present[ref]; !known {
		b.present[ref] = b.Holds(ctx, ref)
	}
	return b.present[ref]
}

// Holds reports whether this machine's log has an event, with facts that match their hash.
func (h *Here) Holds(ctx context.Context, ref schema.Ref) bool {
	if !events.ValidOrigin(ref.Origin) {
		return false
	}
	e, err := h.Log.Find(ctx, ref)
	return err == nil && e.Missing&schema.FactsWithheld == 0
}
