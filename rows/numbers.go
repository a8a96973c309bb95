package rows

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/rows/internal/number"
)

// A numberTable has columns that are stored as numbers and need no parsing.
type numberTable interface {
	// numbers fills out, with NaN for null, unless the column has to be read as text.
	numbers(column, from int, out []float64) (allFinite, ok bool)
}

// A numberColumn parses one column for one worker, and gathers evidence of its convention.
type numberColumn struct {
	column int
	name   string
	mark   byte
	// strict makes a value with the other decimal mark a bad row.
	strict         bool
	typed          bool
	rules          Rules
	missingNumbers []float64

	known    number.Known
	evidence evidence

	values     []float64
	anyMissing bool
	validity   [BatchRows / 8]byte
}

func newNumberColumn(schema *Schema, query Query, i int, name string) numberColumn {
	c := numberColumn{column: query.Numbers[i], name: name, rules: schema.Rules, typed: schema.Hint.Typed, values: make([]float64, BatchRows)}
	c.strict, c.mark = schema.Rules.Decimal != "", presumedMark(schema)
	if query.Conventions != nil {
		c.mark = query.Conventions[i].Decimal[0]
	}
	for _, marker := range schema.Rules.Missing {
		// -9999 also stands for -9999.0.
		if value, err := strconv.ParseFloat(strings.TrimSpace(marker), 64); err == nil {
			c.missingNumbers = append(c.missingNumbers, value)
		}
	}
	return c
}

func presumedMark(schema *Schema) byte {
	return cmp.Or(schema.Rules.Decimal, schema.Hint.Likely, ".")[0]
}

// read parses the rows that spans has room for or, unless it is nil, only those in picked.
// It returns their values, and calls drop for each bad row.
func (c *numberColumn) read(f *frame, from int, spans []span, picked []int32, drop func(row int, reason string)) []float64 {
	values := c.values[:len(spans)]
	rowOf := func(i int) int {
		if picked != nil {
			return int(picked[i])
		}
		return i
	}
	reject := func(i int, text []byte, reason string) {
		drop(rowOf(i), fmt.Sprintf("column %q: %s %s", c.name, excerpt(text), reason))
	}
	allFinite := true
	typed, isTyped := f.table.(numberTable)
	if isTyped {
		allFinite, isTyped = typed.numbers(c.column, from, values)
	}
	if c.anyMissing = isTyped && !allFinite; isTyped {
		values = keep(values, picked)
	} else {
		data, _ := f.fields(c.column, from, spans)
		spans = keep(spans, picked)
		values = values[:len(spans)]
		anyEmpty := number.ParsePlain(data, spans, c.mark, &c.known, values, func(i int) {
			if text := data[spans[i].Begin:spans[i].End]; c.rules.IsMissing(text) {
				values[i], c.anyMissing = math.NaN(), true
			} else if reason := c.parse(text, f, from+rowOf(i), &values[i]); reason != "" {
				reject(i, text, reason)
			}
		})
		c.anyMissing = c.anyMissing || anyEmpty
	}
	for _, marker := range c.missingNumbers {
		for row, value := range values {
			if value == marker {
				values[row], c.anyMissing = math.NaN(), true
			}
		}
	}
	for i := 0; isTyped && !allFinite && i < len(values); i++ {
		if math.IsInf(values[i], 0) {
			reject(i, AppendFloat(nil, values[i], 64), notANumber)
		}
	}
	return values
}

const notANumber = "is not a number; if it marks a missing value, name it with -na"

func isMissing(text []byte) bool {
	if len(text) == 0 || text[0]|0x20 != 'n' {
		return len(text) == 0
	}
	return slices.ContainsFunc(missingMarkers, func(marker []byte) bool { return bytes.EqualFold(text, marker) })
}

var missingMarkers = [][]byte{[]byte("NA"), []byte("N/A"), []byte("null"), []byte("NaN")}

// parse reads any form of number, and returns what is wrong with it, if anything.
func (c *numberColumn) parse(text []byte, f *frame, row int, value *float64) (reason string) {
	reading, ok := number.Parse(text, c.mark)
	switch {
	case !ok:
		return notANumber
	case c.strict && reading.Mark != 0 && reading.Mark != c.mark, c.strict && c.typed && c.mark == ',' && reading.Open == '.':
		return fmt.Sprintf("does not fit -decimal %q", string(c.mark))
	}
	*value = reading.Value
	if slices.Contains(c.missingNumbers, reading.Value) && reading.Open == 0 && reading.Mark != c.mark {
		return ""
	}
	for _, sign := range [...]clue{{provesMark, rune(reading.Mark)}, {readsBothWays, rune(reading.Open)}, {hasCurrency, reading.Currency}} {
		if sign.Symbol != 0 && c.evidence.find(sign) == nil {
			c.evidence = append(c.evidence, witness{sign, string(text), Place{f.part, f.offset(row)}})
		}
	}
	c.known.Mark = c.known.Mark || reading.Mark == c.mark
	c.known.Open = c.known.Open || reading.Open == c.mark
	return ""
}

// ParseInteger reads an int64 written in the plainest way: no plus sign, space or leading zero.
func ParseInteger(text []byte) (value int64, ok bool) {
	digits := text
	if len(text) > 1 && text[0] == '-' {
		digits = text[1:]
	}
	if len(digits) == 0 || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		value = 10*value + int64(c-'0')
	}
	if len(digits) > 18 {
		value, err := strconv.ParseInt(string(text), 10, 64)
		return value, err == nil
	}
	if len(digits) < len(text) {
		value = -value
	}
	return value, true
}

// IsMissing reports whether text marks a missing number.
func (r Rules) IsMissing(text []byte) bool {
	text = bytes.TrimSpace(text)
	return isMissing(text) || slices.ContainsFunc(r.Missing, func(marker string) bool { return marker == string(text) })
}
