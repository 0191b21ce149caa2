package decide

import (
	"slices"

	"github.com/harness/harness/schema/policy"
)

// ActiveRails returns the ids of the rules that have a switch and that a policy switches on.
func ActiveRails(p *policy.Policy) []string {
	var ids []string
	for _, rule := range table {
		if rule.Switch != "" && switchedOn(p, rule.Switch) && !slices.Contains(ids, rule.ID) {
			ids = append(ids, rule.ID)
		}
	}
	return ids
}

func switchedOn(p *policy.Policy, key string) bool {
	switch key {
	case "mode":
		return p.Mode == policy.Paired
	case "untrustedContent.mode":
		return p.UntrustedContent.Enabled && p.UntrustedContent.Mode == "enforce"
	case "shipGate.emptyDiffAntiShip":
		return p.ShipGate.Enabled && p.ShipGate.EmptyDiffAntiShip
	}
	return !slices.Contains([]string{"", "false", "null", `""`, "[]", "{}"}, p.Value(key))
}
