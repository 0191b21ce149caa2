package setup

import (
	"fmt"
	"strconv"

	"github.com/harness/harness/schema/policy"
)

// SetRecordOnly adds to the plan the change of record.only in the machine's policy. With nil the setting stays as it is.
// While it is on, the plan says so.
func (p *Plan) SetRecordOnly(wanted *bool) error {
	path := p.in.Home.Path(policy.ConfigName)
	before, err := readSettings(path)
	on := policy.NewFiles(policy.ParseConfig(policy.Machine, before.raw)).Resolve(nil, policy.Flags{}).Record.Only
	if wanted != nil && *wanted != on {
		on = *wanted
		change := Change{Path: path, Action: Update, Holds: []string{"record.only: " + strconv.FormatBool(on)}, before: before}
		if !before.exists {
			change.Action = Create
		}
		if err == nil {
			change.after, err = withRecordOnly(before, on)
		}
		if err != nil {
			return fmt.Errorf("nothing was changed, since record.only cannot be set in %s: %w", path, err)
		}
		// It goes first, so that no hook is wired while it could still interfere.
		p.Changes = append([]Change{change}, p.Changes...)
	}
	if on {
		p.Notes = append(p.Notes, "harness only records: nothing is refused or masked. `harness setup --record-only=false` ends that.")
	}
	return nil
}

func withRecordOnly(config settingsFile, on bool) ([]byte, error) {
	file, err := parseJSON(config.text)
	if err != nil {
		return nil, err
	}
	key, text := []string{"record", "only"}, []byte(strconv.FormatBool(on))
	value, err := file.ensure(key, text)
	if err != nil {
		return nil, err
	}
	if err := file.replace(value, text, len(key)); err != nil {
		return nil, err
	}
	return config.encode(file.root.Pack())
}
