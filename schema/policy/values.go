package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// Million is one dollar in MicroUSD, and the factor 1 in PPM.
const Million = 1_000_000

// MicroUSD is an amount in millionths of a dollar. Files give it in dollars, and zero as null.
type MicroUSD int64

// PPM is a factor in parts per million. Files give it as a decimal.
type PPM int64

// MarshalJSON implements json.Marshaler.
func (m MicroUSD) MarshalJSON() ([]byte, error) {
	if m == 0 {
		return []byte("null"), nil
	}
	return PPM(m).MarshalJSON()
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *MicroUSD) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*m = 0
		return nil
	}
	n, err := parseMillionths(string(data))
	if err != nil {
		return err
	}
	if n == 0 {
		return errors.New("must be above 0; write null for none")
	}
	*m = MicroUSD(n)
	return nil
}

// MarshalJSON implements json.Marshaler.
func (p PPM) MarshalJSON() ([]byte, error) {
	text := fmt.Sprintf("%d.%06d", p/Million, p%Million)
	return []byte(strings.TrimSuffix(strings.TrimRight(text, "0"), ".")), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *PPM) UnmarshalJSON(data []byte) error {
	n, err := parseMillionths(string(data))
	*p = PPM(n)
	return err
}

// parseMillionths reads a JSON number exactly, so that 0.07 is 70,000 on every machine.
func parseMillionths(number string) (int64, error) {
	// Bounding the size first keeps 1e999999999 from being expanded.
	rough, err := strconv.ParseFloat(number, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, errors.New("must be a number")
	}
	if rough < 0 || rough > 1e9 {
		return 0, errors.New("must be between 0 and 1000000000")
	}
	exact, ok := new(big.Rat).SetString(number)
	if !ok || !exact.Mul(exact, big.NewRat(Million, 1)).IsInt() {
		return 0, errors.New("must have at most six decimal places")
	}
	return exact.Num().Int64(), nil
}

// ByProvider holds a list for each provider. Files give either one list, for all of them, or an
// object with a list under each provider's name.
type ByProvider map[string][]string

// anyProvider keys the list of providers that have none of their own.
const anyProvider = "*"

// For returns the list that applies to a provider.
func (b ByProvider) For(provider string) []string {
	if list, ok := b[provider]; ok {
		return list
	}
	return b[anyProvider]
}

// MarshalJSON implements json.Marshaler.
func (b ByProvider) MarshalJSON() ([]byte, error) {
	if len(b) == 0 {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string][]string(b))
}
