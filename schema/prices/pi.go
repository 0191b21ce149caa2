package prices

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const piSource = "@earendil-works/pi-ai (MIT, Mario Zechner)"

// piMakers and piGateways name the lists that are read, in the order in which they are believed.
var (
	piMakers = []string{
		"anthropic", "openai", "openai-codex", "google", "google-vertex", "xai", "deepseek", "moonshotai", "kimi-coding",
		"zai", "minimax", "mistral", "xiaomi", "meta",
	}
	piGateways = []string{"github-copilot", "azure", "opencode", "opencode-go", "openrouter", "vercel-ai-gateway"}
)

type piModel struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Cost struct {
		piRate
		Tiers []piRate `json:"tiers"`
	} `json:"cost"`
}

type piRate struct {
	Above      int64 `json:"inputTokensAbove"`
	Input      Money `json:"input"`
	Output     Money `json:"output"`
	CacheRead  Money `json:"cacheRead"`
	CacheWrite Money `json:"cacheWrite"`
}

// WithPi returns the table with the models that it lacks added from the archive of the npm package
// @earendil-works/pi-ai. That catalogue is the quicker to list a model, but has no history of prices, so it replaces none.
func (t *Table) WithPi(archive io.Reader) (*Table, error) {
	lists, err := readPiLists(archive)
	if err != nil {
		return nil, fmt.Errorf("not the archive of pi-ai: %w", err)
	}
	generated, _, _ := strings.Cut(lists[".manifest"].Get("generatedAt").Str, "T")
	merged := &Table{Published: max(t.Published, generated), Source: strings.TrimSuffix(t.Source, " and "+piSource) + " and " + piSource}
	// named maps each name to its model's place in the merged table.
	named := map[string]int{}
	add := func(model Model) {
		for _, name := range append([]string{model.ID}, model.Aliases...) {
			named[name] = len(merged.Models)
		}
		merged.Models = append(merged.Models, model)
	}
	for _, model := range t.Models {
		model.Aliases, model.Rates = slices.Clone(model.Aliases), slices.Clone(model.Rates)
		add(model)
	}
	for _, list := range slices.Concat(piMakers, piGateways) {
		for _, model := range piModels(lists[list]) {
			if _, known := named[model.ID]; known {
				continue
			}
			if _, known := named[withoutSnapshot(model.ID)]; known {
				continue
			}
			// Gateways write claude-opus-5.6 for claude-opus-5-6.
			if at, known := named[strings.ReplaceAll(model.ID, ".", "-")]; known {
				named[model.ID], merged.Models[at].Aliases = at, append(merged.Models[at].Aliases, model.ID)
				continue
			}
			// A name such as NAME:batch or NAME-fast is a service tier, whose price would pass for the family's.
			if isTierName(model.ID) && Vendor(model.ID) != "" {
				continue
			}
			model.addVendorTerms()
			add(model)
		}
	}
	for name, pricedAs := range unlisted {
		_, listed := named[name]
		if at, known := named[pricedAs]; known && !listed {
			merged.Models[at].Aliases = append(merged.Models[at].Aliases, name)
		}
	}
	for _, model := range piModels(lists["amazon-bedrock"]) {
		if at, known := named[model.ID]; known && model.Regional > 0 && model.latestPrice() > merged.Models[at].latestPrice() {
			merged.Models[at].Regional = model.Regional
		}
	}
	return merged, merged.normalise()
}

// unlisted maps models that clients still use, and that the catalogue has dropped, to one with the price at which it last had them.
var unlisted = map[string]string{"gpt-5.3-codex-spark": "gpt-5.3-codex"}

func isTierName(name string) bool {
	return slices.ContainsFunc([]string{":batch", "-batch", "-fast", "-flex"}, func(tier string) bool { return strings.HasSuffix(name, tier) })
}

// readPiLists returns the package's lists of models by name.
func readPiLists(archive io.Reader) (map[string]gjson.Result, error) {
	const mostUnpackedBytes = 16 * maxTableBytes
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	lists := map[string]gjson.Result{}
	for files := tar.NewReader(io.LimitReader(unzipped, mostUnpackedBytes)); ; {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF) && len(piModels(lists["anthropic"])) == 0:
			return nil, errors.New("it lists no prices where this harness looks for them")
		case errors.Is(err, io.EOF):
			return lists, nil
		case err != nil:
			return nil, err
		case path.Dir(header.Name) != "package/dist/providers/data" || path.Ext(header.Name) != ".json":
			continue
		}
		data, err := io.ReadAll(files)
		if err != nil {
			return nil, err
		}
		if !json.Valid(data) {
			return nil, fmt.Errorf("%s is not JSON", header.Name)
		}
		lists[strings.TrimSuffix(path.Base(header.Name), ".json")] = gjson.ParseBytes(data)
	}
}

// piModels converts one list, which groups its models by API. Those without a price by the token are left out.
func piModels(list gjson.Result) (models []Model) {
	for _, entry := range list.Get("@values.#.@values|@flatten").Array() {
		var theirs piModel
		// A router, whose price depends on where it sends the request, has a negative one, which does not decode.
		if json.Unmarshal([]byte(entry.Raw), &theirs) != nil || theirs.Type != "chat" {
			continue
		}
		name, regional := withoutGateway(strings.ToLower(theirs.ID))
		model := Model{ID: name, Rates: []Rate{theirs.Cost.rate()}}
		if regional {
			model.Regional = regionalPercent
		}
		for _, tier := range theirs.Cost.Tiers {
			// Some edges are given as the last size before them. One that is no band's edge cannot be applied.
			if tier.Above += tier.Above % 2; slices.Contains(bandEdges[1:], tier.Above) {
				model.Rates = append(model.Rates, tier.rate())
			}
		}
		// A price of zero is also how the catalogue says that it knows none.
		free := strings.HasSuffix(name, "-free") || strings.HasSuffix(name, ":free")
		if name != "" && (theirs.Cost.Output > 0 || free) && model.normalise() == nil {
			models = append(models, model)
		}
	}
	return models
}

func (p piRate) rate() Rate {
	rate := Rate{Above: p.Above, Input: &p.Input, Output: &p.Output}
	if p.CacheRead > 0 {
		rate.CacheRead = &p.CacheRead
	}
	if p.CacheWrite > 0 {
		rate.CacheWrite = &p.CacheWrite
	}
	return rate
}
