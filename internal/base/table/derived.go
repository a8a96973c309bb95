package table

import (
	"math"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/expr"
)

// A derivedColumn is to a batch what a column of a chunk is.
type derivedColumn struct {
	*deriver
	// index is its place in [Rules.Derive].
	index int
	// text has the values that known lists, since a key has few, and writing one takes long.
	text  []byte
	known [1 << knownBits]knownText
	small *smallDictionary
}

const knownBits = 10

type knownText struct {
	bits uint64
	// The span is empty while the entry is unused.
	Span
}

func (c *derivedColumn) vector() *expr.Vector { return c.program.Derived(c.index) }

// fields is [Chunk.Fields].
func (c *derivedColumn) fields(from int, out []Span) (data []byte, room int) {
	const mostText = 64 << 10
	v, first := c.vector(), from-c.rows.from
	if v.Spans != nil {
		copy(out, v.Spans[first:])
		v.Data = Padded(v.Data)
		return v.Data, totalSize(out)
	}
	if len(c.text) > mostText {
		// Spans that this batch was given may still point to the old text.
		c.text = make([]byte, 0, cap(c.text))
		clear(c.known[:])
	}
	switch {
	case v.Integers != nil:
		for i, x := range v.Integers[first:][:len(out)] {
			known := c.entry(uint64(x))
			if known.bits != uint64(x) || known.End == 0 {
				*known = knownText{uint64(x), c.write(v, first+i)}
			}
			out[i] = known.Span
		}
	case v.Floats != nil:
		for i, x := range v.Floats[first:][:len(out)] {
			known := c.entry(math.Float64bits(x))
			if known.bits != math.Float64bits(x) || known.End == 0 {
				*known = knownText{math.Float64bits(x), c.write(v, first+i)}
			}
			out[i] = known.Span
		}
	default:
		for i := range out {
			out[i] = c.write(v, first+i)
		}
	}
	for row := range v.Nulls.Below(first + len(out)) {
		if row >= first {
			out[row-first] = Span{}
		}
	}
	c.text = Padded(c.text)
	return c.text, totalSize(out)
}

func totalSize(spans []Span) (size int) {
	for _, span := range spans {
		size += int(span.End - span.Begin)
	}
	return size
}

func (c *derivedColumn) entry(bits uint64) *knownText {
	return &c.known[bits*0x9e3779b97f4a7c15>>(64-knownBits)]
}

// write returns the zero span for a row without a value.
func (c *derivedColumn) write(v *expr.Vector, row int) Span {
	if !v.HasValue(row) {
		return Span{}
	}
	begin := len(c.text)
	c.text = v.AppendCell(c.text, row)
	return Span{Begin: uint32(begin), End: uint32(len(c.text))}
}

// numbers is [NumberChunk.Numbers]. A 32-bit float is read from its text, as a stored one is.
func (c *derivedColumn) numbers(out []float64) (allFinite, ok bool) {
	v := c.vector()
	allFinite = true
	switch {
	case v.Type.Kind == value.Integer:
		for i := range out {
			out[i] = float64(v.Integers[i])
		}
	case v.Type.Kind == value.Decimal:
		for i := range out {
			out[i] = value.DecimalFloat(v.Decimals[i], v.Type.Scale)
		}
	case v.Type.Kind == value.Float && v.Type.Bits == 64:
		for i, x := range v.Floats[:len(out)] {
			if out[i] = x + 0; !(math.Abs(x) <= math.MaxFloat64) {
				allFinite = false
			}
		}
	default:
		return false, false
	}
	for row := range v.Nulls.Below(len(out)) {
		out[row], allFinite = math.NaN(), false
	}
	return allFinite, true
}

func (c *derivedColumn) appendField(dst []byte, row int) []byte {
	v := c.vector()
	if v.Spans == nil {
		return v.AppendCell(dst, row-c.rows.from)
	}
	text := v.Text(row - c.rows.from)
	if len(text) == 0 && c.feed.schema.Declared && v.HasValue(row-c.rows.from) {
		return append(dst, encode.EmptyText...)
	}
	return encode.Field(dst, text)
}

// Fields is [Chunk.Fields], also for a derived column.
func (f *Frame) Fields(column, from int, out []Span) (data []byte, room int) {
	if derived := f.deriver.derived(column); derived != nil {
		return derived.fields(from, out)
	}
	return f.Chunk.Fields(column, from, out)
}

// IsEmptyText is [Chunk.IsEmptyText], also for a derived column.
func (f *Frame) IsEmptyText(column, row int) bool {
	if derived := f.deriver.derived(column); derived != nil {
		return derived.vector().HasValue(row - derived.rows.from)
	}
	return f.Chunk.IsEmptyText(column, row)
}

// storedNumbers is [NumberChunk.Numbers] for a whole batch.
func (f *Frame) storedNumbers(column, from int, out []float64) (allFinite, ok bool) {
	if derived := f.deriver.derived(column); derived != nil {
		return derived.numbers(out)
	}
	if stored, ok := f.Chunk.(NumberChunk); ok {
		return stored.Numbers(column, from, out)
	}
	return true, false
}

// AppendRow is [Chunk.AppendRow] with the derived columns.
func (f *Frame) AppendRow(dst []byte, row int) []byte {
	d := f.deriver
	if d == nil {
		return f.Chunk.AppendRow(dst, row)
	}
	if d.areLast {
		dst = f.Chunk.AppendRow(dst, row)
		for _, derived := range d.columns[len(d.feed.schema.Columns):] {
			dst = derived.appendField(append(dst, ','), row)
		}
		return dst
	}
	d.row = f.Chunk.AppendRow(d.row[:0], row)
	rest := d.row
	for _, derived := range d.columns {
		size := fieldSize(rest)
		if derived != nil {
			dst = derived.appendField(dst, row)
		} else {
			dst = append(dst, rest[:size]...)
		}
		dst, rest = append(dst, ','), rest[min(size+1, len(rest)):]
	}
	return dst[:len(dst)-1]
}

// fieldSize measures the first field of standard CSV.
func fieldSize(row []byte) int {
	isQuoted := false
	for i, c := range row {
		if c == ',' && !isQuoted {
			return i
		}
		isQuoted = isQuoted != (c == '"')
	}
	return len(row)
}

// appendPacked is [SparseChunk.AppendPacked] with the derived columns.
func (f *Frame) appendPacked(dst []byte, row int) []byte {
	d, chunk := f.deriver, f.Chunk.(SparseChunk)
	if d == nil {
		return chunk.AppendPacked(dst, row)
	}
	next := 0
	appendDerived := func(before int) {
		for ; next < before; next++ {
			if derived := d.columns[next]; derived != nil {
				if d.cell = derived.vector().AppendCell(d.cell[:0], row-d.rows.from); len(d.cell) > 0 {
					dst = AppendCell(dst, next, d.cell)
				}
			}
		}
	}
	d.row = chunk.AppendPacked(d.row[:0], row)
	for column, text := range cellsOf(d.row) {
		appendDerived(column)
		dst = AppendCell(dst, column, text)
	}
	appendDerived(len(d.columns))
	return dst
}
