package decide

import (
	"strings"
	"testing"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

func TestDiscardingWorkIsAskedAboutOnlyIfItWasNotSaved(t *testing.T) {
	decided := func(saved *schema.Saved) Outcome {
		e := &schema.Event{Header: schema.Header{Kind: schema.ShellBefore}}
		e.Facts.Hook, e.Facts.Saved = &schema.Hook{Can: schema.CanDeny | schema.CanAsk}, saved
		e.Text.Site = &schema.Site{Dir: "/home/dev/shop", Project: "/home/dev/shop", Home: "/home/dev"}
		e.Text.Shell = shell.Parse("rm -rf data", e.Text.Site.Place())
		return DecideOffline(e)
	}
	for _, saved := range []*schema.Saved{nil, {Complete: true}} {
		if got := decided(saved); got.Decision.Verdict != schema.Abstain {
			t.Errorf("with %+v: got %+v", saved, got)
		}
	}
	got := decided(&schema.Saved{Cause: schema.UnsavedTooLarge})
	if got.Decision.Verdict != schema.Ask || !strings.Contains(got.Text, "`/home/dev/shop/data`, and it could not be saved first (too large)") {
		t.Errorf("got %+v", got)
	}
}
