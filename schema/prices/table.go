// Package prices turns tokens into dollars. A Table lists each model's rates by
// date, service tier and size of prompt; one is built in.
package prices

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/harness/harness/schema"
)

// Table is a validated price list. It is never changed, so it may be shared.
type Table struct {
	Format int `json:"format"`
	// Published is the day, as YYYY-MM-DD, on which the figures were current.
	Published string  `json:"published,omitempty"`
	Source    string  `json:"source,omitempty"`
	Models    []Model `json:"models"`

	byName map[string]*Model
	// dearest holds the dearest model of each family and vendor.
	dearest  map[string]*Model
	encoding sync.Once
	facts    schema.PriceTable
}

// Model is the prices of one model, under all of its names.
type Model struct {
	ID      string   `json:"id"`
	Aliases []string `json:"aliases,omitempty"`
	// Regional is the surcharge, in percent, on the tokens of a request that is kept within a region.
	Regional int64  `json:"regional_percent,omitempty"`
	Rates    []Rate `json:"rates"`

	// inRegion is this model with the surcharge added, or nil if there is none.
	inRegion *Model
}

// Rate is one set of prices, in dollars per million tokens, and when it applies.
type Rate struct {
	// Service is the service tier. Empty is the standard one.
	Service string `json:"service,omitempty"`
	// From is the first day, in UTC. Empty is always.
	From string `json:"from,omitempty"`
	// Above is a size of prompt; a larger request pays this rate on every token.
	Above int64 `json:"above,omitempty"`

	Input  *Money `json:"input"`
	Output *Money `json:"output"`
	// CacheRead and CacheWrite default to Input, and CacheWriteHour to CacheWrite.
	CacheRead      *Money `json:"cache_read,omitempty"`
	CacheWrite     *Money `json:"cache_write,omitempty"`
	CacheWriteHour *Money `json:"cache_write_1h,omitempty"`
	// Search is per thousand web searches.
	Search Money `json:"search,omitempty"`

	from schema.Time
}

// bandEdges are the sizes of prompt at which a price may change. Spend keeps
// tokens by band, so changing these needs a new version of that view.
var bandEdges = [...]int64{0, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000, 1_000_000}

// Band is a range of prompt sizes within which every table has one rate.
type Band uint8

// BandOf finds the band of a request with so many tokens of input, cached or not.
func BandOf(prompt int64) Band {
	above, _ := slices.BinarySearch(bandEdges[1:], prompt)
	return Band(above)
}

// Find returns the model with this name, or nil. A name matches whole, apart
// from case and the decorations of gateways and snapshots: a model that the
// table does not know is never priced as a similar one.
func (t *Table) Find(name string) *Model {
	name = strings.ToLower(name)
	if model := t.byName[name]; model != nil {
		return model
	}
	bare, regional := withoutGateway(name)
	model := cmp.Or(t.byName[bare], t.byName[withoutSnapshot(bare)])
	if model != nil && regional {
		return cmp.Or(model.inRegion, model)
	}
	return model
}

// bedrockName matches "us.anthropic.NAME-v1:0" and its like, and captures the region and NAME.
var bedrockName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([a-z-]+)\.)?[a-z]+\.([a-z].*?)(?:-v\d+(?::\d+)?|-\d+:\d+)?$`)
})

// withoutGateway turns "us.anthropic.NAME-v1:0", "vendor/NAME" and "NAME[1m]" into NAME.
// Bedrock serves a model within a region unless its name begins with "global.".
func withoutGateway(name string) (bare string, regional bool) {
	name = name[strings.LastIndexByte(name, '/')+1:]
	name, _, _ = strings.Cut(name, "[")
	if parts := bedrockName().FindStringSubmatch(name); parts != nil {
		return parts[2], parts[1] != "global"
	}
	return name, false
}

// withoutSnapshot removes a final date or "-latest".
func withoutSnapshot(name string) string {
	for _, layout := range []string{"-20060102", "@20060102", "-2006-01-02"} {
		if at := len(name) - len(layout); at > 0 {
			if _, err := time.Parse(layout, name[at:]); err == nil {
				return name[:at]
			}
		}
	}
	return strings.TrimSuffix(name, "-latest")
}

// Rate returns the rate of a request, or nil if the model had no price then.
// A service tier that has no rate of its own pays the standard one.
func (m *Model) Rate(at schema.Time, service string, band Band) *Rate {
	if m == nil {
		return nil
	}
	service, _, regional := strings.Cut(service, "@")
	if regional {
		m = cmp.Or(m.inRegion, m)
	}
	// Rates are sorted, so the last that applies is the latest and then the largest.
	for i := len(m.Rates) - 1; i >= 0; i-- {
		rate := &m.Rates[i]
		if rate.from <= at && rate.Above <= bandEdges[band] && (rate.Service == service || rate.Service == "") {
			return rate
		}
	}
	return nil
}

// Cost prices tokens.
func (r *Rate) Cost(tokens schema.Tokens) Money {
	const million, thousand = 1_000_000, 1_000
	write := cmp.Or(r.CacheWrite, r.Input)
	hour := min(tokens.CacheWriteHour, tokens.CacheWrite)
	return r.Input.times(tokens.Input, million) +
		r.Output.times(tokens.Output, million) +
		cmp.Or(r.CacheRead, r.Input).times(tokens.CacheRead, million) +
		write.times(tokens.CacheWrite-hour, million) +
		cmp.Or(r.CacheWriteHour, write).times(hour, million) +
		r.Search.times(tokens.Searches, thousand)
}

// scaled returns the rate with the price of every kind of token multiplied by a fraction.
func (r Rate) scaled(numerator, denominator int64) Rate {
	for _, price := range []**Money{&r.Input, &r.Output, &r.CacheRead, &r.CacheWrite, &r.CacheWriteHour} {
		if *price != nil {
			*price = new((*price).times(numerator, denominator))
		}
	}
	return r
}

// StaleAfter is the age at which a table should be refreshed.
const StaleAfter = 90 * 24 * time.Hour

// Stale reports whether the table's figures are older than StaleAfter.
func (t *Table) Stale(now time.Time) bool {
	published, err := time.Parse(time.DateOnly, t.Published)
	return err == nil && now.Sub(published) > StaleAfter
}

// With returns a table in which the models of overrides replace those of the same name.
func (t *Table) With(overrides *Table) *Table {
	merged := &Table{Format: format, Published: t.Published, Source: t.Source}
	models := slices.Clone(overrides.Models)
	for _, model := range t.Models {
		model.Aliases = slices.DeleteFunc(slices.Clone(model.Aliases), func(alias string) bool {
			return overrides.byName[alias] != nil
		})
		// A replaced model hands its other names on.
		if replacement := overrides.byName[model.ID]; replacement != nil {
			heir := &models[slices.IndexFunc(models, func(m Model) bool { return m.ID == replacement.ID })]
			heir.Aliases = slices.Concat(heir.Aliases, model.Aliases)
			continue
		}
		merged.Models = append(merged.Models, model)
	}
	merged.Models = append(merged.Models, models...)
	merged.index()
	return merged
}

func (t *Table) index() {
	slices.SortFunc(t.Models, func(a, b Model) int { return strings.Compare(a.ID, b.ID) })
	t.byName = make(map[string]*Model, 4*len(t.Models))
	for i := range t.Models {
		model := &t.Models[i]
		t.byName[model.ID] = model
		for _, alias := range model.Aliases {
			t.byName[alias] = model
		}
		if model.Regional > 0 {
			model.inRegion = &Model{ID: model.ID, Aliases: model.Aliases}
			for _, rate := range model.Rates {
				model.inRegion.Rates = append(model.inRegion.Rates, rate.scaled(100+model.Regional, 100))
			}
		}
	}
	t.indexDearest()
}
