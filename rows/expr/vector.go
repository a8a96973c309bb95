package expr

import (
	"iter"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// MaxRows is the most rows in a batch.
const MaxRows = 1024

// A RowSet has a bit for each row of a batch. Those beyond its last row mean nothing.
type RowSet [MaxRows / 64]uint64

// Has reports whether a row is in the set.
func (s *RowSet) Has(row int) bool { return s[uint(row)/64]>>(uint(row)%64)&1 != 0 }

// Add puts a row in the set.
func (s *RowSet) Add(row int) { s[uint(row)/64] |= 1 << (uint(row) % 64) }

// Below yields the set's rows in a batch of so many.
func (s *RowSet) Below(count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if row := 64*i + bits.TrailingZeros64(word); row >= count || !yield(row) {
					return
				}
			}
		}
	}
}

// List returns the set's rows in a batch of so many, in the memory of list, which has room for all.
func (s *RowSet) List(list []int32, count int) []int32 {
	size := 0
	for from := 0; from < count; from += 64 {
		word := s[from/64]
		if count-from < 64 {
			word &= 1<<(count-from) - 1
		}
		for ; word != 0; word &= word - 1 {
			list[size] = int32(from + bits.TrailingZeros64(word))
			size++
		}
	}
	return list[:size]
}

func (s RowSet) or(other RowSet) RowSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s RowSet) and(other RowSet) RowSet {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}

func (s RowSet) not() RowSet {
	for i := range s {
		s[i] = ^s[i]
	}
	return s
}

func (s RowSet) without(other RowSet) RowSet { return s.and(other.not()) }

// A Vector has a value for each row of a batch, in the one slice that suits its type. The value of
// a row that is null or failed is arbitrary, but safe to work with.
type Vector struct {
	Type value.Type
	// Integers also holds booleans as 0 and 1, dates as days, and timestamps as ticks of their scale.
	Integers []int64
	Floats   []float64
	Decimals []decimal128.Num
	// Spans are the text of each row in Data. Types that expressions only test for null are text too.
	Spans []number.Span
	Data  []byte

	Nulls RowSet
	// Failures are the rows whose value could not be worked out.
	Failures RowSet
}

func resized[T any](values []T, count int) []T {
	if cap(values) < count {
		return make([]T, count)
	}
	return values[:count]
}

func (v *Vector) resize(count int) {
	switch v.Type.Kind {
	case value.Integer, value.Boolean, value.Date, value.Timestamp, value.Null:
		v.Integers = resized(v.Integers, count)
	case value.Float:
		v.Floats = resized(v.Floats, count)
	case value.Decimal:
		v.Decimals = resized(v.Decimals, count)
	default:
		v.Spans = resized(v.Spans, count)
	}
}

func (v *Vector) len() int { return len(v.Integers) + len(v.Floats) + len(v.Decimals) + len(v.Spans) }

// Text returns a row's text.
func (v *Vector) Text(row int) []byte { return v.Data[v.Spans[row].Begin:v.Spans[row].End] }

// HasValue reports that a row is neither null nor failed.
func (v *Vector) HasValue(row int) bool { return !v.Nulls.Has(row) && !v.Failures.Has(row) }

// fail marks a row as failed, unless it is null and so has no value to fail on.
func (v *Vector) fail(row int) {
	if !v.Nulls.Has(row) {
		v.Failures.Add(row)
	}
}

// rowsWith returns the rows in which a boolean has that value, which is 0 or 1.
func (v *Vector) rowsWith(truth int64) (rows RowSet) {
	for from := 0; from < len(v.Integers); from += 64 {
		var word uint64
		part := v.Integers[from:min(from+64, len(v.Integers))]
		for i := len(part) - 1; i >= 0; i-- {
			word = word<<1 | uint64(part[i])
		}
		rows[from/64] = word
	}
	if truth == 0 {
		rows = rows.not()
	}
	return rows.without(v.Nulls.or(v.Failures))
}

// AppendCell appends a row's value as Strata writes it. That of null is empty.
func (v *Vector) AppendCell(dst []byte, row int) []byte {
	if !v.HasValue(row) {
		return dst
	}
	switch v.Type.Kind {
	case value.Float:
		// Adding zero makes one value, and so one key, of 0 and -0.
		return encode.Float(dst, v.Floats[row]+0, v.Type.Bits)
	case value.Timestamp:
		return value.AppendTicks(dst, &v.Type, v.Integers[row])
	}
	return v.appendSQL(dst, row)
}

func bit(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}
