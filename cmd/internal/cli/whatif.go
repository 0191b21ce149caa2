package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/replay"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// readTrial has a config replace the configs, a rule join the rules, and a directory replace both.
func readTrial(path string, overlay bool) (replay.Trial, error) {
	files, err := observe.ReadPolicyAt(path, policy.Machine)
	if err == nil {
		err = policy.JoinProblems(files.Problems())
	}
	if err != nil {
		return replay.Trial{}, fmt.Errorf("the policy cannot be tried: %w", err)
	}
	trial := replay.Trial{Files: files, KeepConfig: overlay, KeepRules: overlay}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return trial, nil
	}
	trial.KeepRules = true
	if files[0].Rule != nil {
		trial.KeepConfig = true
		trial.Files = append(files, policy.ParseConfig(policy.Machine, []byte(`{"rules": {"enabled": true}}`)))
	}
	return trial, nil
}

const shownActionChars = 100

func drawForecast(s *show.Screen, forecast replay.Forecast) {
	s.Linef("")
	s.Heading(fmt.Sprintf("Under that policy, %s of %s would have had another answer",
		show.Count(forecast.Changed), show.Plural(forecast.Judged, "event")))
	if forecast.Judged == 0 {
		s.Linef("There is no history to try it on. `harness import` reads the transcripts on this machine.")
	} else if forecast.Imported > 0 {
		s.Linef("%s of those judged are imported, and had no answer at the time.", show.Count(forecast.Imported))
	}
	for _, change := range forecast.Changes {
		s.Linef("")
		s.Heading(fmt.Sprintf("%s: %s → %s, %s in %s",
			change.Rule, change.Was, change.Would, show.Plural(change.Count, "time"), show.Plural(change.Sessions, "session")))
		var rows [][]string
		for _, example := range change.Examples {
			rows = append(rows, []string{
				"", example.Time.Std().In(s.Zone).Format(time.DateOnly), string(example.Provider), show.ShortID(example.Session),
				schema.OneLine(example.Action, shownActionChars),
			})
		}
		s.Table(nil, rows)
	}
	if len(forecast.Unjudged) == 0 {
		return
	}
	var rows [][]string
	for _, unjudged := range forecast.Unjudged {
		rows = append(rows, []string{unjudged.Check, show.Count(unjudged.Events), unjudged.Reason})
	}
	s.Linef("")
	s.Table([]string{"NOT JUDGED", ">EVENTS", "BECAUSE"}, rows)
}
