package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/number"
)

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

	// known and the evidence from fileStart on are about the file that is being read.
	known           number.Known
	evidence        evidence
	file, fileStart int
	// isStrataText says that no convention applies.
	isStrataText bool
	isDerived    bool
	// mayBeIntegers is true, in a fold that infers types, until a value is no plain int64.
	mayBeIntegers bool

	values     []float64
	anyMissing bool
	validity   [BatchRows / 8]byte
}

func newNumberColumn(schema *Schema, query *Query, i int, name string) *numberColumn {
	c := &numberColumn{
		column: query.Numbers[i], name: name, mark: presumedMark(schema), strict: schema.Rules.Decimal != "", typed: schema.Hint.Typed,
		rules: schema.Rules, missingNumbers: schema.Rules.missingNumbers(), values: make([]float64, BatchRows), mayBeIntegers: query.Infer != nil,
	}
	if query.Conventions != nil {
		c.mark = query.Conventions[i].Decimal[0]
	}
	if schema.declaresNumber(c.column) {
		c.mark, c.strict, c.known = '.', false, number.Known{Mark: true, Open: true}
		c.isStrataText = true
	}
	if c.isDerived = schema.isDerived(name); c.isDerived {
		c.rules, c.missingNumbers = Rules{}, nil
	}
	return c
}

// read returns the values of some rows, and calls drop with the frame's number for each bad one.
func (c *numberColumn) read(rows *selection, scratch []Span, drop func(row int, why flaw)) []float64 {
	reject := func(i int, text []byte, why flaw) {
		why.reason = fmt.Sprintf("column %q: %s %s", c.name, fault.Excerpt(text), why.reason)
		drop(rows.frameRow(i), why)
	}
	values := c.values[:rows.count]
	allFinite, isStored := rows.frame.storedNumbers(c.column, rows.from, values)
	if isStored {
		values, c.anyMissing = keep(values, rows.kept), !allFinite
	} else {
		values = c.parseAll(rows, scratch, reject)
	}
	for _, marker := range c.missingNumbers {
		for row, x := range values {
			if x == marker {
				values[row], c.anyMissing = math.NaN(), true
			}
		}
	}
	for i := 0; isStored && !allFinite && i < len(values); i++ {
		if math.IsInf(values[i], 0) {
			reject(i, encode.Float(nil, values[i], 64), c.whyInfinite())
		}
	}
	return values
}

var notANumber = flaw{"is not a number", fault.Missing}

func (c *numberColumn) whyInfinite() flaw {
	if c.isDerived {
		return flaw{"is not a number; a division by zero gives that", fault.Expression}
	}
	return notANumber
}

func (c *numberColumn) parseAll(rows *selection, scratch []Span, reject func(i int, text []byte, why flaw)) []float64 {
	data, spans, _ := rows.fields(c.column, scratch)
	values := c.values[:len(spans)]
	c.anyMissing = false
	c.enterFile(rows.frame)
	anyEmpty := number.ParsePlain(data, spans, c.mark, &c.known, values, func(i int) {
		text := data[spans[i].Begin:spans[i].End]
		if c.rules.IsMissing(text) {
			values[i], c.anyMissing = math.NaN(), true
			return
		}
		reading, why := c.parse(text)
		if why.reason != "" {
			reject(i, text, why)
			return
		}
		values[i] = reading.Value
		if _, isInteger := number.ParseInteger(text); !isInteger {
			c.mayBeIntegers = false
		}
		c.learn(reading, text, rows, i)
	})
	c.anyMissing = c.anyMissing || anyEmpty
	c.learnWholes(data, spans, values, rows)
	return values
}

// parse reads any form of number, and returns what is wrong with it, if anything.
func (c *numberColumn) parse(text []byte) (number.Reading, flaw) {
	reading, ok := number.Parse(text, c.mark)
	switch {
	case !ok:
		return reading, c.whyNoNumber(text)
	case c.strict && reading.Mark != 0 && reading.Mark != c.mark, c.strict && c.typed && c.mark == ',' && reading.Open == '.':
		return reading, flaw{reason: fmt.Sprintf("does not fit the decimal mark %q", string(c.mark))}
	}
	return reading, flaw{}
}

func (c *numberColumn) whyNoNumber(text []byte) flaw {
	switch {
	case number.IsOutOfRange(text, c.mark):
		return flaw{reason: "is out of range; the largest number is about 1.8e308"}
	case strings.EqualFold(strings.TrimSpace(string(text)), c.name):
		return flaw{"is the column's name, so the row seems to repeat the header", fault.SkipLines}
	}
	return notANumber
}

func (c *numberColumn) array(values []float64) arrow.Array {
	buffers, nulls := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Float64Traits.CastToBytes(values))}, 0
	if c.anyMissing {
		nulls = markPresent(c.validity[:], values)
		buffers[0] = memory.NewBufferBytes(c.validity[:])
	}
	return array.NewFloat64Data(array.NewData(arrow.PrimitiveTypes.Float64, len(values), buffers, nil, nulls, 0))
}

// markPresent sets a bit for each value that is not NaN, and counts the others.
func markPresent(validity []byte, values []float64) (missing int) {
	for word := 0; 64*word < len(values); word++ {
		part := values[64*word : min(64*word+64, len(values))]
		present := presentBits(part)
		binary.LittleEndian.PutUint64(validity[8*word:], present)
		missing += len(part) - bits.OnesCount64(present)
	}
	return missing
}

// presentBits has no branch, since gaps come at random.
func presentBits(values []float64) (present uint64) {
	const firstNaN = 0x7ff<<53 + 1 // without its sign
	for i := len(values) - 1; i >= 0; i-- {
		_, isPresent := bits.Sub64(math.Float64bits(values[i])<<1, firstNaN, 0)
		present = present<<1 | isPresent
	}
	return present
}
