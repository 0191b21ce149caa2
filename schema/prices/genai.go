package prices

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const genaiSource = "github.com/pydantic/genai-prices (MIT, Pydantic Services Inc.)"

// genaiVendors finds the model lists in a table of github.com/pydantic/genai-prices.
// Resellers are left out, because they repeat the makers' names at other prices.
func genaiVendors(data []byte) (lists []string, found bool) {
	root := gjson.ParseBytes(data)
	for _, vendor := range []string{"anthropic", "openai", "google"} {
		path := "providers." + vendor + ".models"
		if root.IsArray() {
			path = `#(id=="` + vendor + `").models`
		}
		if models := root.Get(path); models.IsArray() {
			lists = append(lists, models.Raw)
		}
	}
	return lists, len(lists) > 0
}

type genaiModel struct {
	ID       string          `json:"id"`
	Match    genaiMatch      `json:"match"`
	Prices   json.RawMessage `json:"prices"`
	Variants []genaiPeriod   `json:"price_variants"`
}

type genaiMatch struct {
	Equals     string       `json:"equals"`
	StartsWith string       `json:"starts_with"`
	Contains   string       `json:"contains"`
	Or         []genaiMatch `json:"or"`
	And        []genaiMatch `json:"and"`
}

type genaiPeriod struct {
	When struct {
		Processing string `json:"processing"`
		Service    string `json:"service_tier"`
	} `json:"when"`
	Constraint struct {
		Start string `json:"start_date"`
	} `json:"constraint"`
	Prices map[string]genaiPrice `json:"prices"`
}

type genaiPrice struct {
	Base  Money `json:"base"`
	Tiers []struct {
		Start int64 `json:"start"`
		Price Money `json:"price"`
	} `json:"tiers"`
}

// UnmarshalJSON reads a bare number as a price without tiers.
func (p *genaiPrice) UnmarshalJSON(data []byte) error {
	type tiered genaiPrice
	if data[0] == '{' {
		return json.Unmarshal(data, (*tiered)(p))
	}
	return p.Base.UnmarshalJSON(data)
}

func parseGenai(lists []string, data []byte) (*Table, error) {
	table := &Table{
		Published: gjson.GetBytes(data, "meta.source_published").Str,
		Source:    genaiSource,
	}
	named := map[string]bool{}
	for _, list := range lists {
		var models []genaiModel
		if err := json.Unmarshal([]byte(list), &models); err != nil {
			return nil, fmt.Errorf("not a genai-prices table: %w", err)
		}
		for _, theirs := range models {
			rates, err := theirs.rates()
			if err != nil {
				return nil, fmt.Errorf("model %q: %w", theirs.ID, err)
			}
			model := Model{Rates: rates}
			// Models that are not priced by tokens in and out, such as embeddings, stay unpriced.
			if model.normalise() != nil {
				continue
			}
			model.extendTiersBack()
			var names []string
			for _, name := range theirs.Match.names([]string{theirs.ID}) {
				if name = strings.ToLower(name); name != "" && !named[name] {
					named[name], names = true, append(names, name)
				}
			}
			if len(names) > 0 {
				model.ID, model.Aliases = names[0], names[1:]
				model.addVendorTerms()
				table.Models = append(table.Models, model)
			}
		}
	}
	return table, table.normalise()
}

// names appends the whole names in a pattern. Find covers their dated forms.
func (m genaiMatch) names(names []string) []string {
	names = append(names, m.Equals, strings.TrimRight(cmp.Or(m.StartsWith, m.Contains), "-@"))
	for _, inner := range slices.Concat(m.Or, m.And) {
		names = inner.names(names)
	}
	return names
}

func (m genaiModel) rates() ([]Rate, error) {
	standard := make([]genaiPeriod, 1)
	var err error
	if gjson.ParseBytes(m.Prices).IsArray() {
		err = json.Unmarshal(m.Prices, &standard)
	} else {
		err = json.Unmarshal(m.Prices, &standard[0].Prices)
	}
	if err != nil {
		return nil, err
	}
	var rates []Rate
	for _, period := range standard {
		rates = period.appendRates(rates, "")
	}
	for _, variant := range m.Variants {
		service := cmp.Or(variant.When.Processing, variant.When.Service)
		if service == "" || service == "default" {
			continue
		}
		// A variant names only the prices that differ from the standard ones of its day.
		whole := map[string]genaiPrice{}
		for _, period := range standard {
			if period.Constraint.Start <= variant.Constraint.Start {
				maps.Copy(whole, period.Prices)
			}
		}
		maps.Copy(whole, variant.Prices)
		variant.Prices = whole
		rates = variant.appendRates(rates, service)
	}
	return rates, nil
}

func (p genaiPeriod) appendRates(rates []Rate, service string) []Rate {
	edges := []int64{0}
	for _, price := range p.Prices {
		for _, tier := range price.Tiers {
			edges = append(edges, tier.Start)
		}
	}
	slices.Sort(edges)
	for _, above := range slices.Compact(edges) {
		rates = append(rates, Rate{
			Service: service, From: p.Constraint.Start, Above: above,
			Input:          p.price("input_mtok", above),
			Output:         p.price("output_mtok", above),
			CacheRead:      p.price("cache_read_mtok", above),
			CacheWrite:     p.price("cache_write_mtok", above),
			CacheWriteHour: p.price("cache_write_1h_mtok", above),
			Search:         p.Prices["web_searches_kcount"].Base,
		})
	}
	return rates
}

func (p genaiPeriod) price(name string, above int64) *Money {
	price, ok := p.Prices[name]
	if !ok {
		return nil
	}
	amount := price.Base
	for _, tier := range price.Tiers {
		if tier.Start <= above {
			amount = tier.Price
		}
	}
	return &amount
}
