package prices

import (
	"cmp"
	"math"
	"strings"
	"unicode"
)

// defaultFamily stands in for a model whose name tells nothing. It is dear, as an estimate
// should be, and unlike the dearest of all it is one that coding agents run all day.
const defaultFamily = "claude opus"

// Estimate returns the model at whose rates one without a price is estimated: the
// dearest of its family, or else of its vendor. It has a rate at all times, and is nil only in a table without any.
func (t *Table) Estimate(name string) *Model {
	family, vendor := kinOf(name)
	// A variant such as claude-haiku-9-turbo belongs to the family that its name begins with.
	for words := strings.Fields(family); len(words) > 2 && t.dearest[family] == nil; {
		words = words[:len(words)-1]
		family = strings.Join(words, " ")
	}
	return cmp.Or(t.dearest[family], t.dearest[vendor], t.dearest[defaultFamily], t.dearest[everyModel])
}

// everyModel is the key of the whole table among those of families and vendors.
const everyModel = "*"

// kinOf gives a model's family, which is the words of its name without the versions, and its vendor, which is the first of them.
func kinOf(name string) (family, vendor string) {
	name, _ = withoutGateway(strings.ToLower(name))
	words := strings.FieldsFunc(withoutSnapshot(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return "", ""
	}
	return strings.Join(words, " "), words[0] + " " + everyModel
}

func (t *Table) indexDearest() {
	t.dearest = map[string]*Model{}
	for i := range t.Models {
		model := &t.Models[i]
		if model.Rate(0, "", 0) == nil {
			continue
		}
		family, vendor := kinOf(model.ID)
		for _, key := range []string{family, vendor, everyModel} {
			if key != "" && model.latestPrice() > t.dearest[key].latestPrice() {
				t.dearest[key] = model
			}
		}
	}
}

// latestPrice is a figure by which models are compared. That of no model is zero.
func (m *Model) latestPrice() Money {
	rate := m.Rate(math.MaxInt64, "", 0)
	if rate == nil {
		return 0
	}
	return *rate.Input + *rate.Output
}
