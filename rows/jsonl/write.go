package jsonl

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
)

// AppendRecord appends a line for each row of a record whose columns have those types. What JSON
// has no type for is a string.
func AppendRecord(dst []byte, record arrow.Record, types []table.ColumnType) []byte {
	names := make([][]byte, len(types))
	for column := range names {
		names[column] = encode.JSONKey(nil, column, record.ColumnName(column))
	}
	for row := range int(record.NumRows()) {
		dst = append(dst, '{')
		for column, values := range record.Columns() {
			dst = append(dst, names[column]...)
			if texts, ok := values.(*array.String); ok && types[column].Arrays && value.IsJSONArray([]byte(texts.Value(row))) {
				dst = append(dst, texts.Value(row)...)
			} else {
				dst = value.AppendJSON(dst, &types[column].Type, values, row)
			}
		}
		dst = append(dst, "}\n"...)
	}
	return dst
}
