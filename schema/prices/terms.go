package prices

import (
	"slices"
	"strings"
)

// The catalogues leave out some of the vendors' terms, or know them only from the day on which they began to list them.

// extendTiersBack gives a service tier the same ratio to the standard rate before its first listing as after it.
func (m *Model) extendTiersBack() {
	listed := slices.Clone(m.Rates)
	for i, first := range listed {
		if first.Service == "" || listed[i-1].Service == first.Service {
			continue
		}
		standard := (&Model{Rates: listed}).Rate(first.from, "", 0)
		if standard == nil || *standard.Input == 0 {
			continue
		}
		const precision = 10_000
		ratio := int64(*first.Input * precision / *standard.Input)
		for j := range m.Rates {
			// The listed rates hold for as long as the standard ones beside them.
			if rate := &m.Rates[j]; rate.Service == first.Service && rate.From == first.From {
				rate.From, rate.from = standard.From, standard.from
			}
		}
		for _, earlier := range listed {
			if earlier.Service == "" && earlier.From < standard.From {
				earlier.Service = first.Service
				m.Rates = append(m.Rates, earlier.scaled(ratio, precision))
			}
		}
	}
	slices.SortStableFunc(m.Rates, compareRates)
}

// addVendorTerms adds the terms that a vendor applies to all of its models, where the model has none listed.
func (m *Model) addVendorTerms() {
	switch Vendor(m.ID) {
	case "anthropic":
		for i := range m.Rates {
			if rate := &m.Rates[i]; rate.CacheWriteHour == nil {
				rate.CacheWriteHour = new(2 * *rate.Input)
			}
		}
		m.addSearch(10 * Dollar)
		m.addTier("batch", 50)
		m.addTier("fast", claudeFastPercent(m.ID))
		if !slices.ContainsFunc(claudeWithoutRegions, func(prefix string) bool { return strings.HasPrefix(m.ID, prefix) }) {
			m.Regional = regionalPercent
		}
	case "openai":
		m.addSearch(10 * Dollar)
		m.addTier("flex", 50)
		m.addTier("priority", 200)
		m.addTier("fast", 200)
	case "google":
		m.addSearch(14 * Dollar)
	}
}

// regionalPercent is what Anthropic and Bedrock add for keeping a request within a region.
const regionalPercent = 10

// claudeWithoutRegions begin the names of the models that are older than the regional surcharge.
var claudeWithoutRegions = []string{"claude-2", "claude-3", "claude-v", "claude-opus-4-0", "claude-opus-4-1", "claude-sonnet-4-0"}

// claudeFastPercent is the price of fast mode against the standard one, or zero for a model without it.
// These are the ratios that Claude Code charges.
func claudeFastPercent(id string) int64 {
	switch {
	case id == "claude-opus-4-6", id == "claude-opus-4-7":
		return 600
	case strings.HasPrefix(id, "claude-opus-") && id >= "claude-opus-4-8", strings.HasPrefix(id, "claude-fable-") && id >= "claude-fable-5-2":
		return 200
	}
	return 0
}

func (m *Model) addSearch(price Money) {
	if slices.ContainsFunc(m.Rates, func(rate Rate) bool { return rate.Search > 0 }) {
		return
	}
	for i := range m.Rates {
		m.Rates[i].Search = price
	}
}

func (m *Model) addTier(service string, percent int64) {
	if percent == 0 || slices.ContainsFunc(m.Rates, func(rate Rate) bool { return rate.Service == service }) {
		return
	}
	for _, rate := range slices.Clone(m.Rates) {
		if rate.Service == "" && *rate.Output*Money(percent)/100 <= maxRate {
			rate.Service = service
			m.Rates = append(m.Rates, rate.scaled(percent, 100))
		}
	}
}
