package table

import (
	"cmp"
	"math"
	"slices"

	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/expr"
)

// An inputColumn loads one column for the expressions of one worker.
type inputColumn struct {
	*expr.Input
	// parser reads the cells that have no plain form.
	parser *typedColumn
	// isInferred says that the type holds only as long as the cells keep to their form.
	isInferred bool
	// isOwnType says that a chunk's arrays have the values, and hasPlainMarkers that what looks like a value may be missing.
	isOwnType, hasPlainMarkers bool
	// misfit is told of a cell that is not of the type.
	misfit func(row int, text []byte)

	spans  []Span
	floats []float64
	others []int32
}

func newInputColumn(schema *Schema, input *expr.Input) *inputColumn {
	name, kind := schema.Names()[input.Index], schema.inputType(input.Index, schema.Binding)
	_, isFound := schema.Binding.Inputs[name]
	_, isGiven := schema.givenType(input.Index)
	return &inputColumn{
		Input: input, parser: newTypedColumn(schema, input.Index, name, kind), isInferred: isFound && !isGiven, isOwnType: schema.Declared && !isGiven,
		hasPlainMarkers: !kind.Exact && inferenceRules(schema).MissingNumbers, spans: make([]Span, BatchRows), floats: make([]float64, BatchRows),
	}
}

// load reads all rows of a selection that leaves none out.
func (c *inputColumn) load(rows *selection) {
	if c.Spans != nil {
		c.loadText(rows)
		return
	}
	if arrays, ok := rows.frame.Chunk.(*ArrayChunk); ok && c.isOwnType && c.parser.missingNumbers == nil {
		if window := arrays.column(c.Index); window != nil && c.take(window.Values, window.Indexes[rows.from:][:rows.count], 0) {
			return
		}
	}
	data, spans, _ := rows.fields(c.Index, c.spans)
	c.others = c.others[:0]
	other := func(row int) { c.sort(row, data[spans[row].Begin:spans[row].End]) }
	switch kind := &c.parser.Type; {
	case c.hasPlainMarkers:
		eachRow(len(spans), other)
	case kind.Bits == 64 && !kind.Unsigned:
		c.loadNumbers(data, spans, other)
	case kind.Kind == value.Date, kind.Kind == value.Timestamp && kind.Scale == value.Micros && kind.Zone == "":
		c.loadMoments(data, spans, other)
	default:
		eachRow(len(spans), other)
	}
	c.parseOthers(*rows)
}

func eachRow(count int, visit func(row int)) {
	for row := range count {
		visit(row)
	}
}

func (c *inputColumn) loadText(rows *selection) {
	c.Data, _ = rows.frame.Fields(c.Index, rows.from, c.Spans)
	if !hasEmptySpan(c.Spans) {
		return
	}
	for row, span := range c.Spans {
		if span.Begin == span.End && !c.parser.isEmptyText(rows, row) {
			c.Nulls.Add(row)
		}
	}
}

func (c *inputColumn) loadNumbers(data []byte, spans []Span, other func(row int)) {
	isFloat, floats := c.Floats != nil, c.floats[:len(spans)]
	if isFloat {
		floats = c.Floats
	}
	anyEmpty := number.ParsePlain(data, spans, cmp.Or(c.parser.Mark, ".")[0], &number.Known{Mark: isFloat}, floats, func(row int) {
		floats[row] = 0
		other(row)
	})
	for row := 0; anyEmpty && row < len(spans); row++ {
		if spans[row].Begin == spans[row].End {
			floats[row] = 0
			c.Nulls.Add(row)
		}
	}
	for row := range c.Integers {
		if c.Integers[row] = int64(floats[row]); math.Abs(floats[row]) >= 1<<53 {
			other(row)
		}
	}
	slices.Sort(c.others)
}

func (c *inputColumn) loadMoments(data []byte, spans []Span, other func(row int)) {
	for row := 0; row < len(spans); {
		size, count := spans[row].End-spans[row].Begin, 0
		if c.Type.Kind == value.Date && size == value.DateSize {
			count = value.ReadPlainMoments(data, spans[row:], size, 0, c.Integers[row:])
		} else if c.Type.Kind == value.Timestamp && (size == value.SecondsSize || size == value.MinutesSize) {
			if separator := data[spans[row].Begin+value.DateSize]; separator == ' ' || separator == 'T' {
				count = value.ReadPlainMoments(data, spans[row:], size, separator, c.Integers[row:])
			}
		}
		if count == 0 {
			other(row)
		}
		row += max(count, 1)
	}
}

// sort takes a cell that the quick ways have left: as null, as a misfit, or for the parser.
func (c *inputColumn) sort(row int, text []byte) {
	switch {
	case c.Type.Kind == value.Null && c.parser.Exact && len(text) > 0:
		c.refuse(row, text)
	case c.parser.isMissing(text):
		c.Nulls.Add(row)
	case c.Type.Kind == value.Null || c.isInferred && !c.keepsForm(text):
		c.refuse(row, text)
	default:
		c.others = append(c.others, int32(row))
	}
}

// keepsForm is stricter than the parser, to which 1.000 is an integer and 1,5 a float with any mark.
func (c *inputColumn) keepsForm(text []byte) bool {
	switch c.Type.Kind {
	case value.Integer:
		_, ok := number.ParseInteger(text)
		return ok || c.hasPlainMarkers && c.isMarker(text)
	case value.Float:
		reading, ok := number.Parse(text, c.parser.Mark[0])
		return ok && (reading.Mark == 0 || reading.Mark == c.parser.Mark[0])
	}
	return true
}

func (c *inputColumn) isMarker(text []byte) bool {
	reading, ok := number.Parse(text, '.')
	return ok && slices.Contains(c.parser.missingNumbers, reading.Value)
}

func (c *inputColumn) refuse(row int, text []byte) {
	c.Nulls.Add(row)
	c.misfit(row, text)
}

func (c *inputColumn) parseOthers(rows selection) {
	for rows.kept = c.others; len(rows.kept) > 0; {
		values := c.parser.read(&rows, c.spans, func(row int, _ flaw) { c.Nulls.Add(row - rows.from) })
		for i := 0; values != nil && i < len(rows.kept); i++ {
			if !c.take(values, Identity[i:i+1], int(rows.kept[i])) {
				c.Nulls.Add(int(rows.kept[i]))
				values = nil
			}
		}
		if values != nil {
			return
		}
		rows.kept = slices.DeleteFunc(rows.kept, func(row int32) bool {
			if c.Nulls.Has(int(row)) {
				data, _ := rows.frame.Fields(c.Index, rows.from+int(row), c.spans[:1])
				c.misfit(int(row), data[c.spans[0].Begin:c.spans[0].End])
			}
			return c.Nulls.Has(int(row))
		})
	}
}
