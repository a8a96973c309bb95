package rows

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"example.com/strata/rows/internal/number"
)

// A Type is what all of a column's values are, missing ones aside.
type Type int

// The types. A number with a leading zero, such as a postcode, is text.
const (
	TextType Type = iota
	IntegerType
	NumberType
	JSONArrayType
	// UnreadType is that of a column that was not wanted.
	UnreadType
)

// InferTypes reads every value of the wanted columns, and returns each column's type. A nil
// wanted stands for all columns. If none is wanted, the first is read.
func InferTypes(ctx context.Context, source Source, wanted func(name string) bool, workers int) ([]Type, error) {
	schema, query := source.Schema(), Query{Workers: workers}
	if schema.Format == JSONLines {
		if _, err := Scan(ctx, source, query); err != nil { // for all the columns
			return nil, err
		}
	}
	for column, name := range schema.Names() {
		if wanted == nil || wanted(name) {
			query.Text = append(query.Text, column)
		}
	}
	if query.Text == nil && len(schema.Columns) > 0 {
		query.Text = []int{0}
	}
	states, _, err := Fold(ctx, source, query, func() *typeFinder { return &typeFinder{schema.Rules, make([]uint8, len(query.Text))} })
	types := slices.Repeat([]Type{UnreadType}, len(schema.Columns))
	for i, column := range query.Text {
		var seen uint8
		for _, state := range states {
			seen |= state.seen[i]
		}
		switch seen {
		case 1 << IntegerType:
			types[column] = IntegerType
		case 1 << NumberType, 1<<NumberType | 1<<IntegerType:
			types[column] = NumberType
		case 1 << JSONArrayType:
			types[column] = JSONArrayType
		default:
			types[column] = TextType
		}
	}
	return types, err
}

// A typeFinder has, for each column, a bit for each type that it has seen.
type typeFinder struct {
	rules Rules
	seen  []uint8
}

func (f *typeFinder) Add(batch *Batch) error {
	for column, seen := range f.seen {
		offsets, data := batch.Text(column)
		for row := 0; row < int(batch.NumRows()) && seen&(1<<TextType) == 0; row++ {
			text := data[offsets[row]:offsets[row+1]]
			if _, ok := ParseInteger(text); ok {
				seen |= 1 << IntegerType
			} else if !f.rules.IsMissing(text) {
				seen |= 1 << typeOf(text)
			}
		}
		f.seen[column] = seen
	}
	return nil
}

func typeOf(text []byte) Type {
	whole, fraction, hasPoint := bytes.Cut(text, []byte("."))
	isDigits := func(text []byte) bool { return !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 }) }
	if _, ok := ParseInteger(whole); ok && hasPoint && isDigits(fraction) {
		return NumberType
	}
	// Digits that ParseInteger refused have a leading zero, or are too many to keep.
	if _, ok := number.Parse(text, '.'); ok && !isDigits(text) {
		return NumberType
	}
	if text[0] == '[' && json.Valid(text) {
		return JSONArrayType
	}
	return TextType
}
