package setup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/harness/harness/schema/plaintext"
	"github.com/harness/harness/schema/policy"
)

// SetRecordOnly adds to the plan the change of record.only in the machine's policy. With nil the setting stays as it is.
// While it is on, the plan says so.
func (p *Plan) SetRecordOnly(wanted *bool) error {
	on, err := p.setSwitch("record.only", wanted)
	if err != nil {
		return err
	}
	if on {
		p.Notes = append(p.Notes, "harness only records: nothing is refused or masked. `harness setup --record-only=false` ends that.")
	}
	return nil
}

// SetWeeklyPrices adds the weekly refresh of prices to the plan, or its end, and returns whether it will be on. Nil leaves it as it is.
func (p *Plan) SetWeeklyPrices(wanted *bool) (on bool, err error) {
	return p.setSwitch("prices.refreshWeekly", wanted)
}

// setSwitch plans to give a key of the machine's config the wanted value, if there is one, and returns the value that it will have.
func (p *Plan) setSwitch(key string, wanted *bool) (on bool, err error) {
	path := p.in.Home.Path(policy.ConfigName)
	before, err := readSettings(path)
	on = policy.NewFiles(policy.ParseConfig(policy.Machine, before.raw)).Resolve(nil, policy.Flags{}).Value(key) == "true"
	if wanted == nil || *wanted == on {
		return on, nil
	}
	// The change goes first, so that no hook is wired while it could still interfere.
	if len(p.Changes) == 0 || p.Changes[0].Path != path {
		change := Change{Path: path, Action: Update, before: before}
		if !before.exists {
			change.Action = Create
		}
		p.Changes = append([]Change{change}, p.Changes...)
	}
	change := &p.Changes[0]
	change.Holds = append(change.Holds, key+": "+strconv.FormatBool(*wanted))
	if err == nil {
		change.after, err = withSwitch(before, change.after, key, *wanted)
	}
	if err != nil {
		return on, fmt.Errorf("nothing was changed, since %s cannot be set in %s: %w", key, path, err)
	}
	return *wanted, nil
}

// withSwitch sets a key in what is already planned for the config, or else in the config as it is.
func withSwitch(config settingsFile, planned []byte, name string, on bool) ([]byte, error) {
	if planned != nil {
		config.text = plaintext.Decode(planned)
	}
	file, err := parseJSON(config.text)
	if err != nil {
		return nil, err
	}
	key, text := strings.Split(name, "."), []byte(strconv.FormatBool(on))
	value, err := file.ensure(key, text)
	if err != nil {
		return nil, err
	}
	if err := file.replace(value, text, len(key)); err != nil {
		return nil, err
	}
	return config.encode(file.root.Pack())
}
