package table

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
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

	// isBorrowed lets each array have the memory of the one before.
	isBorrowed bool

	builder array.Builder
	indexes []int32
	plain   []byte
	// These are the buffers of the last array that no builder made.
	validity, offsets, values []byte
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
	if values := c.plainNumbers(data, spans); values != nil {
		return values
	}
	if c.builder == nil {
		c.builder = array.NewBuilder(memory.DefaultAllocator, c.field.Type)
	}
	c.builder.Reserve(len(spans))
	isWhole := true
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

func (c *typedColumn) isEmptyText(rows *selection, i int) bool {
	return c.declared && rows.frame.IsEmptyText(c.column, rows.frameRow(i))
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
