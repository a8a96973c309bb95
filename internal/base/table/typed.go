package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// A typedColumn gives one column's values as arrays of its type, for one worker.
type typedColumn struct {
	ColumnType
	column   int
	field    arrow.Field
	declared bool
	rules    Rules
	// missingNumbers is nil unless the column has numbers.
	missingNumbers []float64

	builder  array.Builder
	indexes  []int32
	floats   []float64
	integers []int64
	plain    []byte
}

func newTypedColumn(schema *Schema, column int, name string, kind ColumnType) *typedColumn {
	field := value.Field{Name: name, Type: kind.Type}
	c := &typedColumn{ColumnType: kind, column: column, field: field.ArrowField(), declared: schema.Declared, rules: schema.Rules}
	if c.Exact {
		c.rules = Rules{}
	}
	if c.IsNumber() {
		c.missingNumbers = c.rules.missingNumbers()
	}
	return c
}

// read returns a new array, unless it calls drop, with the frame's number, for a row that does not fit.
func (c *typedColumn) read(rows *selection, scratch []Span, drop func(row int, why flaw)) arrow.Array {
	if arrays, ok := rows.frame.Chunk.(*ArrayChunk); ok && c.missingNumbers == nil && rows.frame.deriver.derived(c.column) == nil {
		if values := c.take(arrays, rows); values != nil {
			return values
		}
	}
	data, spans, _ := rows.fields(c.column, scratch)
	if c.Kind == value.Text {
		return c.texts(rows, data, spans)
	}
	if c.builder == nil {
		c.builder = array.NewBuilder(memory.DefaultAllocator, c.field.Type)
	}
	c.builder.Reserve(len(spans))
	isWhole := true
	if c.addPlainNumbers(data, spans) {
		return c.builder.NewArray()
	}
	for i, span := range spans {
		text := data[span.Begin:span.End]
		if !c.add(text, len(text) == 0 && c.isEmptyText(rows, i)) {
			drop(rows.frameRow(i), flaw{c.misfit(text), fault.Missing})
			c.builder, isWhole = array.NewBuilder(memory.DefaultAllocator, c.field.Type), false
		}
	}
	if !isWhole {
		c.builder = nil
		return nil
	}
	return c.builder.NewArray()
}

func (c *typedColumn) misfit(text []byte) string {
	return fmt.Sprintf("column %q: %s does not fit the type %s", c.field.Name, fault.Excerpt(text), c.Type)
}

// take returns nil unless the chunk's own arrays have the type.
func (c *typedColumn) take(arrays *ArrayChunk, rows *selection) arrow.Array {
	window := arrays.column(c.column)
	if window == nil || !arrow.TypeEqual(window.Values.DataType(), c.field.Type) {
		return nil
	}
	c.indexes = append(c.indexes[:0], window.Indexes[rows.from:][:rows.count]...)
	return value.Take(window.Values, keep(c.indexes, rows.kept))
}

func (c *typedColumn) texts(rows *selection, data []byte, spans []Span) arrow.Array {
	offsets, validity, nulls := make([]int32, len(spans)+1), make([]byte, BatchRows/8), 0
	for i, span := range spans {
		offsets[i+1] = offsets[i] + int32(span.End-span.Begin)
		if span.End > span.Begin || c.isEmptyText(rows, i) {
			bitutil.SetBit(validity, i)
		} else {
			nulls++
		}
	}
	text := make([]byte, offsets[len(spans)]+textPadding)
	from, to := unsafe.Pointer(unsafe.SliceData(data)), unsafe.Pointer(&text[0])
	for i, span := range spans {
		move(unsafe.Add(to, offsets[i]), from, span)
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(validity), memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets)), memory.NewBufferBytes(text)}
	return array.NewStringData(array.NewData(c.field.Type, len(spans), buffers, nil, nulls, 0))
}

func (c *typedColumn) isEmptyText(rows *selection, i int) bool {
	return c.declared && rows.frame.IsEmptyText(c.column, rows.frameRow(i))
}

// addPlainNumbers is the quick route for a batch of short, plain numbers. It adds all or none.
func (c *typedColumn) addPlainNumbers(data []byte, spans []Span) bool {
	floats, isFloat := c.builder.(*array.Float64Builder)
	integers, isInteger := c.builder.(*array.Int64Builder)
	if !isFloat && !isInteger || c.missingNumbers != nil {
		return false
	}
	c.floats = slices.Grow(c.floats[:0], len(spans))[:len(spans)]
	isPlain := true
	known := number.Known{Mark: isFloat}
	number.ParsePlain(data, spans, cmp.Or(c.Mark, ".")[0], &known, c.floats, func(i int) {
		c.floats[i] = math.NaN()
		isPlain = isPlain && c.isMissing(data[spans[i].Begin:spans[i].End])
	})
	if !isPlain || slices.ContainsFunc(c.floats, func(x float64) bool { return math.Abs(x) >= 1<<53 }) {
		return false
	}
	switch {
	case slices.ContainsFunc(c.floats, math.IsNaN):
		c.addWithNulls(floats, integers)
	case isFloat:
		floats.AppendValues(c.floats, nil)
	default:
		c.integers = c.integers[:0]
		for _, x := range c.floats {
			c.integers = append(c.integers, int64(x))
		}
		integers.AppendValues(c.integers, nil)
	}
	return true
}

// addWithNulls adds the parsed numbers to whichever builder there is.
func (c *typedColumn) addWithNulls(floats *array.Float64Builder, integers *array.Int64Builder) {
	for _, x := range c.floats {
		switch {
		case math.IsNaN(x):
			c.builder.AppendNull()
		case floats != nil:
			floats.UnsafeAppend(x)
		default:
			integers.UnsafeAppend(int64(x))
		}
	}
}

// isMissing takes NaN as a value only where Strata wrote it for a declared or derived float.
func (c *typedColumn) isMissing(text []byte) bool {
	if c.Kind == value.Float && (c.declared || c.Exact) && c.Mark == "" && string(text) == "NaN" {
		return false
	}
	return c.rules.IsMissing(text)
}

// add parses one cell.
func (c *typedColumn) add(text []byte, isEmptyText bool) bool {
	isNull := len(text) == 0 && !isEmptyText
	if !c.TakesAnyText() {
		isNull = c.isMissing(text)
	}
	if !isNull && c.IsNumber() {
		if c.Mark != "" {
			var ok bool
			if c.plain, _, ok = number.AppendPlain(c.plain[:0], text, c.Mark[0]); !ok {
				return false
			}
			text = c.plain
		}
		if c.missingNumbers != nil {
			x, err := strconv.ParseFloat(string(text), 64)
			isNull = err == nil && slices.Contains(c.missingNumbers, x)
		}
	}
	if isNull {
		c.builder.AppendNull()
		return true
	}
	// A column that people wrote is a float only if they have said so, or if nothing is rounded.
	if floats, ok := c.builder.(*array.Float64Builder); ok && c.Mark != "" {
		x, err := strconv.ParseFloat(string(text), 64)
		floats.Append(x)
		return err == nil
	}
	if !c.TakesAnyText() {
		text = bytes.TrimSpace(text)
	}
	return value.Parse(c.builder, &c.Type, text)
}
