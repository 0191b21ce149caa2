package prices

import (
	"bytes"
	"cmp"
	_ "embed" // The built-in table.
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tailscale/hujson"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

const (
	format        = 1
	maxTableBytes = 16 << 20
	// maxRate catches a price in the wrong unit, and keeps sums from overflowing.
	maxRate = 1000 * Dollar
)

//go:embed builtin.json
var builtinText []byte

// Builtin is the table that ships with harness.
var Builtin = sync.OnceValue(func() *Table {
	table, err := parseOwn(builtinText)
	if err != nil {
		panic("prices: the built-in table: " + err.Error())
	}
	return table
})

// Parse reads a table in harness's format, which may have comments, or in that of genai-prices.
func Parse(data []byte) (*Table, error) {
	if len(data) > maxTableBytes {
		return nil, fmt.Errorf("a price table may have at most %d MiB", maxTableBytes>>20)
	}
	data = bytes.ToValidUTF8(plaintext.Decode(data), []byte("\uFFFD"))
	if !json.Valid(data) {
		// The parser of comments recurses, so it gets only as much as a person would write.
		const handwrittenBytes = 1 << 20
		if len(data) > handwrittenBytes {
			return nil, errors.New("not JSON")
		}
		var err error
		if data, err = hujson.Standardize(append(data, '\n')); err != nil {
			return nil, fmt.Errorf("not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
		}
	}
	if vendors, ok := genaiVendors(data); ok {
		return parseGenai(vendors, data)
	}
	return parseOwn(data)
}

func parseOwn(data []byte) (*Table, error) {
	table := new(Table)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(table)
	switch {
	case table.Format > format:
		return nil, fmt.Errorf("the table has format %d and this harness reads %d: upgrade harness", table.Format, format)
	case err != nil:
		return nil, fmt.Errorf("not a price table: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return table, table.normalise()
}

// normalise checks a table and puts it in its canonical form.
func (t *Table) normalise() error {
	t.Format = format
	if _, err := parseDay(t.Published); err != nil {
		return fmt.Errorf("published: %w", err)
	}
	named := map[string]bool{}
	for i := range t.Models {
		model := &t.Models[i]
		if model.ID = strings.ToLower(model.ID); model.ID == "" {
			return fmt.Errorf("model %d has no id", i+1)
		}
		for j, alias := range model.Aliases {
			model.Aliases[j] = strings.ToLower(alias)
		}
		for _, name := range append([]string{model.ID}, model.Aliases...) {
			if named[name] {
				return fmt.Errorf("the name %q is given twice", name)
			}
			named[name] = true
		}
		if err := model.normalise(); err != nil {
			return fmt.Errorf("model %q: %w", model.ID, err)
		}
	}
	t.index()
	return nil
}

func (m *Model) normalise() error {
	slices.SortStableFunc(m.Rates, compareRates)
	if len(m.Rates) == 0 || m.Rates[0].Service != "" {
		return errors.New("it needs a rate without a service")
	}
	if m.Regional < 0 || m.Regional > 100 {
		return fmt.Errorf("regional_percent is %d, and must be from 0 to 100", m.Regional)
	}
	for i := range m.Rates {
		rate := &m.Rates[i]
		if err := rate.normalise(); err != nil {
			return err
		}
		continues := i > 0 && m.Rates[i-1].Service == rate.Service && m.Rates[i-1].From == rate.From
		if continues && m.Rates[i-1].Above == rate.Above {
			return errors.New("two rates have the same service, from and above")
		}
		if !continues && rate.Above > 0 {
			return fmt.Errorf("the rate above %d needs one for smaller prompts, with the same service and from", rate.Above)
		}
	}
	return nil
}

func compareRates(a, b Rate) int {
	return cmp.Or(strings.Compare(a.Service, b.Service), strings.Compare(a.From, b.From), cmp.Compare(a.Above, b.Above))
}

func (r *Rate) normalise() (err error) {
	if r.from, err = parseDay(r.From); err != nil {
		return fmt.Errorf("from: %w", err)
	}
	if r.Input == nil || r.Output == nil {
		return errors.New("every rate needs input and output")
	}
	if !slices.Contains(bandEdges[:], r.Above) {
		return fmt.Errorf("above is %d, and must be one of %v", r.Above, bandEdges[1:])
	}
	for _, price := range []*Money{r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWriteHour, &r.Search} {
		if price != nil && *price > maxRate {
			return fmt.Errorf("%s is more than %s: prices are in dollars per million tokens", price, maxRate)
		}
	}
	return nil
}

func parseDay(text string) (schema.Time, error) {
	if text == "" {
		return 0, nil
	}
	day, err := time.Parse(time.DateOnly, text)
	if err != nil || day.Year() < 1970 || day.Year() > 2200 {
		return 0, fmt.Errorf("%q is not a day: use YYYY-MM-DD", text)
	}
	return schema.At(day), nil
}

// Text is the table's canonical JSON, a model to a line. Parse reads it back.
func (t *Table) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, `{"format":%d,"published":%s,"source":%s,"models":[`, format, encode(t.Published), encode(t.Source))
	for i, model := range t.Models {
		if i > 0 {
			text.WriteByte(',')
		}
		text.WriteByte('\n')
		text.Write(encode(model))
	}
	text.WriteString("\n]}\n")
	return text.String()
}

func encode[T string | Model](value T) []byte {
	data, _ := json.Marshal(value) // Neither type can fail to encode.
	return data
}

// Facts are what the log keeps of the table, so that decisions made with it can be checked.
func (t *Table) Facts() *schema.PriceTable {
	t.encoding.Do(func() {
		t.facts.Text = t.Text()
		t.facts.Hash = schema.ID("prices", t.facts.Text)
	})
	return new(t.facts)
}

// recorded holds the tables that FromFacts has parsed, by hash.
var recorded sync.Map

// Parsed returns the table with this hash if FromFacts has parsed it, and otherwise nil.
func Parsed(hash string) *Table {
	if table, ok := recorded.Load(hash); ok {
		return table.(*Table)
	}
	return nil
}

// FromFacts is the inverse of Facts. It parses each table once.
func FromFacts(facts *schema.PriceTable) (*Table, error) {
	if table := Parsed(facts.Hash); table != nil {
		return table, nil
	}
	if schema.ID("prices", facts.Text) != facts.Hash {
		return nil, fmt.Errorf("price table %s does not match its hash", facts.Hash)
	}
	table, err := parseOwn([]byte(facts.Text))
	if err != nil {
		return nil, err
	}
	recorded.Store(facts.Hash, table)
	return table, nil
}
