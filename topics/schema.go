package topics

import (
	"context"
	"slices"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
)

// messageSchema returns the schema of a load's messages. It fixes the source's columns and their
// order, on which the text of every row depends.
func (c *Client) messageSchema(ctx context.Context, topic string, source rows.Source, options LoadOptions) (*rows.Schema, error) {
	// A scan also settles the types of derived columns.
	if err := table.Bind(ctx, source, options.Workers); err != nil {
		return nil, err
	}
	if binding := source.Schema().Binding; source.Schema().MayGrow() || binding != nil && binding.IsGuess {
		if _, err := rows.Scan(ctx, source, rows.Query{Workers: options.Workers}); err != nil {
			return nil, err
		}
	}
	// A lone null would be an empty message, which is no row.
	keepsTypes := len(source.Schema().Columns) > 1
	if options.Mode == Append {
		j := newJournal()
		if _, err := c.catchUp(ctx, topic, j); err != nil {
			return nil, err
		}
		if len(j.live) > 0 && j.live[0].Kind == Rows {
			keepsTypes = j.live[0].Schema.Declared
			if files, ok := source.(*rows.Files); ok && (files.Schema().MayGrow() || files.Schema().EndsInDerived(j.live[0].Schema.Columns)) {
				files.Arrange(j.live[0].Schema.Columns) // Other columns are refused later.
			}
		}
	}
	schema := *source.Schema().Plain()
	schema.Format, schema.Delimiter, schema.Rules.SkipBad = table.CSV, ",", false
	schema.Quoting, schema.Framing = table.Quoting{}, nil
	if !keepsTypes {
		schema.Declared, schema.Types = false, nil
	}
	return &schema, nil
}

type rowAppender func(dst []byte, batch *rows.Batch, row int) []byte

// rowFormat returns what writes a source's rows as messages. Without its types, a row of nulls
// must be kept from looking blank.
func rowFormat(source, messages *rows.Schema) rowAppender {
	if source.Declared == messages.Declared {
		return func(dst []byte, batch *rows.Batch, row int) []byte { return batch.AppendRow(dst, row) }
	}
	return func(dst []byte, batch *rows.Batch, row int) []byte {
		return encode.EndRecord(append(batch.AppendRow(dst, row), ','), len(dst))
	}
}

// widenTypes returns types for the columns of two loads, or false if there are none.
func widenTypes(a, b []table.ColumnType) ([]table.ColumnType, bool) {
	if len(a) != len(b) {
		return a, false
	}
	wide := slices.Clone(a)
	for i := range wide {
		var ok bool
		wide[i].Type, ok = value.Widen(a[i].Type, b[i].Type)
		// The messages hold each value's text, which would differ with the scale.
		if !ok || wide[i].Kind != value.Timestamp && a[i].Scale != b[i].Scale {
			return a, false
		}
	}
	return wide, true
}

func typesAgree(loads []*entry, next *rows.Schema) bool {
	types, ok := next.Types, true
	for i := 0; i < len(loads) && ok; i++ {
		types, ok = widenTypes(types, loads[i].Schema.Types)
	}
	return ok
}
