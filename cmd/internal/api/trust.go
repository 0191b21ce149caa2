package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/cmd/internal/capsule"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/trust"
	"github.com/harness/harness/schema"
)

// TrustRow is one thing that this machine accepts.
type TrustRow struct {
	// Kind is "key", "operator" or "handoff", and Value the key, the name or the session's id.
	Kind        string `json:"kind"`
	Value       string `json:"value"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Label       string `json:"label,omitempty"`
	// Source is "added", or "hub" for the key of an origin met through sync.
	Source string `json:"source"`
}

// TrustList is this machine's own key, and what it accepts from elsewhere.
type TrustList struct {
	Origin  string     `json:"origin"`
	Key     string     `json:"key"`
	Trusted []TrustRow `json:"trusted"`
}

func (r *Reading) trustList() TrustList {
	list := TrustList{r.Origin, capsule.FormatKey(r.Pipeline.Log().PublicKey()), []TrustRow{}}
	for _, grant := range trust.Grants(r.Views, r.Origin) {
		list.Trusted = append(list.Trusted, trustRow(grant.Trusted, "added"))
	}
	for _, origin := range projects.Origins(r.Views) {
		if origin.ID != r.Origin && len(origin.Keys) > 0 {
			latest := schema.Trusted{Key: origin.Keys[len(origin.Keys)-1], Label: origin.Operator + "@" + origin.Host}
			list.Trusted = append(list.Trusted, trustRow(latest, "hub"))
		}
	}
	return list
}

func trustRow(t schema.Trusted, source string) TrustRow {
	switch {
	case len(t.Key) > 0:
		return TrustRow{"key", capsule.FormatKey(t.Key), trust.Fingerprint(t.Key), t.Label, source}
	case t.Operator != "":
		return TrustRow{Kind: "operator", Value: t.Operator, Source: source}
	}
	return TrustRow{Kind: "handoff", Value: t.Handoff, Source: source}
}

// Trust lists what this machine accepts.
var Trust = Query("trust", func(_ context.Context, r *Reading, _ None) (TrustList, error) { return r.trustList(), nil })

// TrustRequest names one of a key, an operator and a session. To remove a key, its label or the start of its fingerprint will do.
type TrustRequest struct {
	Remove   bool   `json:"remove,omitempty"`
	Key      string `json:"key,omitempty"`
	Label    string `json:"label,omitempty"`
	Operator string `json:"operator,omitempty"`
	Handoff  string `json:"handoff,omitempty"`
}

// TrustChange adds or removes a grant, and returns it.
var TrustChange = Action("trust.change", func(ctx context.Context, call *Call, request TrustRequest) (TrustRow, error) {
	var trusted schema.Trusted
	if err := call.Read(ctx, func(r *Reading) (err error) {
		trusted, err = r.grantNamed(&request)
		return err
	}); err != nil {
		return TrustRow{}, err
	}
	e := &schema.Event{Header: schema.Header{Kind: schema.TrustAdded, Source: schema.SourceOperator}}
	e.Facts.Trusted = &trusted
	if request.Remove {
		e.Kind = schema.TrustRemoved
	}
	_, err := call.Pipeline.Append(ctx, nil, e, nil)
	return trustRow(trusted, "added"), err
})

func (r *Reading) grantNamed(request *TrustRequest) (trusted schema.Trusted, err error) {
	trusted = schema.Trusted{Operator: request.Operator, Label: schema.OneLine(request.Label, 60)}
	switch {
	case request.Handoff != "":
		slice, err := r.sliceNamed(request.Handoff)
		if err != nil {
			return trusted, err
		}
		trusted.Handoff = slice.ID
	case request.Operator == "":
		if trusted.Key, err = capsule.ParseKey(request.Key); err != nil && !request.Remove {
			return trusted, Usagef("%v", err)
		}
	}
	if !request.Remove {
		return trusted, nil
	}
	const shortest = 4
	named := slices.DeleteFunc(trust.Grants(r.Views, r.Origin), func(g trust.Grant) bool {
		if len(g.Key) == 0 || request.Key == "" {
			return len(g.Key) > 0 || g.Operator != trusted.Operator || g.Handoff != trusted.Handoff
		}
		byFingerprint := len(request.Key) >= shortest && strings.HasPrefix(trust.Fingerprint(g.Key), request.Key)
		return !byFingerprint && !bytes.Equal(g.Key, trusted.Key) && g.Label != request.Key
	})
	name := cmp.Or(request.Key, request.Operator, request.Handoff)
	switch {
	case len(named) == 0:
		return trusted, fmt.Errorf("no grant made with `harness trust add` is called %q; `harness trust list` shows them", name)
	case len(named) > 1:
		return trusted, fmt.Errorf("%q names %d grants: give a fingerprint from `harness trust list`", name, len(named))
	}
	return named[0].Trusted, nil
}
