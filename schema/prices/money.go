package prices

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// Money is billionths of a US dollar. In JSON it is a number of dollars.
type Money int64

// Units of Money.
const (
	Dollar Money = 1_000_000_000
	Cent         = Dollar / 100
)

// Decimal gives the exact number of dollars, without trailing zeros.
func (m Money) Decimal() string {
	if m < 0 {
		return "-" + (-m).Decimal()
	}
	whole := strconv.FormatInt(int64(m/Dollar), 10)
	fraction := strings.TrimRight(strconv.FormatInt(int64(Dollar+m%Dollar), 10)[1:], "0")
	if fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// String rounds to cents, or to hundredths of a cent below ten cents, so that little is never shown as nothing.
func (m Money) String() string {
	const hundredth = Cent / 100
	switch {
	case m < 0:
		return "-" + (-m).String()
	case m > 0 && m < hundredth:
		return "<$0.0001"
	case m < 10*Cent && m%Cent != 0:
		return fmt.Sprintf("$0.%04d", int64((m+hundredth/2)/hundredth))
	}
	cents := int64((m + Cent/2) / Cent)
	return fmt.Sprintf("$%d.%02d", cents/100, cents%100)
}

// ParseMoney reads a number of dollars, such as 12, $0.25 or 1e-3.
func ParseMoney(text string) (Money, error) {
	number := strings.TrimPrefix(strings.TrimSpace(text), "$")
	// The range check also keeps a huge exponent from the exact arithmetic below.
	rough, err := strconv.ParseFloat(number, 64)
	if err != nil || !(rough >= 0 && rough < 1e9) {
		return 0, fmt.Errorf("%s is not an amount of dollars: use a number such as 2.50", text)
	}
	if rough < 1e-10 {
		return 0, nil
	}
	exact, ok := new(big.Rat).SetString(number)
	if !ok {
		return 0, fmt.Errorf("%s is not an amount of dollars: use a number such as 2.50", text)
	}
	units, err := strconv.ParseInt(exact.Mul(exact, big.NewRat(int64(Dollar), 1)).FloatString(0), 10, 64)
	return Money(units), err
}

// MarshalJSON writes the exact number of dollars.
func (m Money) MarshalJSON() ([]byte, error) { return []byte(m.Decimal()), nil }

// UnmarshalJSON reads a number of dollars.
func (m *Money) UnmarshalJSON(data []byte) (err error) {
	*m, err = ParseMoney(string(data))
	return err
}

// times is what count units cost when m is the price of `per` of them.
func (m Money) times(count, per int64) Money {
	return m*Money(count/per) + (m*Money(count%per)+Money(per/2))/Money(per)
}
