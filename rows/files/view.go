package files

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/expr"
)

// A View fits a part's columns to those of the table.
type View struct {
	// Order gives the part's field for each column of the table, or Absent.
	Order []int
	// Types are those as which a declared column's values are written, so that one value has one
	// text in all files.
	Types []value.Type
	// Constants is nil if the part has every column. Otherwise it has a value for each that is absent.
	Constants []*Constant

	lookout *lookout
}

// Absent stands in [View.Order] for a column that the part does not have.
const Absent = -1

// Constant returns nil for a column that the part has.
func (v *View) Constant(column int) *Constant {
	if column < len(v.Constants) {
		return v.Constants[column]
	}
	return nil
}

// Fields returns, in rising order, the part's fields for those of some columns that it has.
func (v *View) Fields(columns []int) (fields []int) {
	for _, column := range columns {
		if column < len(v.Order) && v.Order[column] != Absent {
			fields = append(fields, v.Order[column])
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// Columns makes, of what opens a part's fields, what opens the columns of a [table.ArrayChunk].
func (v *View) Columns(open func(field int) (table.ColumnReader, error)) func(column int) (table.ColumnReader, error) {
	return func(column int) (table.ColumnReader, error) {
		if constant := v.Constant(column); constant != nil {
			return constantReader{constant.values}, nil
		}
		if v.lookout != nil {
			v.lookout.need(column)
		}
		return open(v.Order[column])
	}
}

// A Constant is a column's value in all rows of a file: that of its path, or null.
type Constant struct {
	// Text is empty for null, and Field is the same as CSV.
	Text, Field []byte

	values arrow.Array
}

// newConstant returns false if the text does not fit the type.
func newConstant(kind *value.Type, text string, isNull bool) (*Constant, bool) {
	builder := array.NewBuilder(memory.DefaultAllocator, kind.Arrow())
	if isNull {
		builder.AppendNull()
	} else if !value.Parse(builder, kind, []byte(text)) {
		return nil, false
	}
	return &Constant{Text: table.Padded([]byte(text)), Field: encode.Field(nil, text), values: builder.NewArray()}, true
}

// Bounds returns those of a column of that type.
func (c *Constant) Bounds(kind value.Type) expr.Bounds {
	isNull := value.IsNull(c.values, 0)
	return expr.Bounds{Type: kind, Min: string(c.Text), Max: string(c.Text), HasValues: !isNull, HasNulls: isNull, IsConstant: true}
}

// Fields is [table.Chunk.Fields] for the column.
func (c *Constant) Fields(out []table.Span) (data []byte, room int) {
	for i := range out {
		out[i] = table.Span{End: uint32(len(c.Text))}
	}
	return c.Text, len(out) * len(c.Text)
}

// firstValue is the indexes of rows that all have a window's first value.
var firstValue [len(table.Identity)]int32

type constantReader struct{ values arrow.Array }

func (constantReader) Skip(int) error { return nil }

func (r constantReader) Read(count int) (table.Window, error) {
	return table.Window{Values: r.values, Indexes: firstValue[:count], Shared: 1}, nil
}

func (t *Table) viewOf(m *member) View {
	view := View{Order: m.order, Constants: m.constants}
	own := m.part.Schema().Types
	if t.schema.Types == nil && own == nil {
		return view
	}
	for column, field := range m.order {
		// A caller may have dropped the table's types, to have them inferred from the text.
		kind := value.Type{Kind: value.Null}
		if t.schema.Types != nil {
			kind = t.schema.Types[column].Type
		}
		if field != Absent && own != nil {
			var ok bool
			if kind, ok = value.Widen(kind, own[field].Type); !ok {
				kind = own[field].Type
			}
		}
		view.Types = append(view.Types, kind)
	}
	return view
}
