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
			dst = appendValue(dst, &types[column], values, row)
		}
		dst = append(dst, "}\n"...)
	}
	return dst
}

// AppendSparse is like [AppendRecord] for some rows of a sparse table, but leaves out the keys of
// nulls. Only the table's first row has them all, so that a reader finds every column, in order.
func AppendSparse(dst []byte, sparse *table.Sparse, from, to int) []byte {
	for row := from; row < to; row++ {
		cells := sparse.Cells[row]
		if row == 0 {
			cells = withNulls(sparse, cells)
		}
		dst = append(dst, '{')
		members := 0
		for _, cell := range cells {
			column, values := int(cell.Column), sparse.Columns[cell.Column].Values
			if row == 0 || values.IsValid(int(cell.Index)) {
				dst = encode.JSONKey(dst, members, sparse.Schema.Field(column).Name)
				dst = appendValue(dst, &sparse.Types[column], values, int(cell.Index))
				members++
			}
		}
		dst = append(dst, "}\n"...)
	}
	return dst
}

// withNulls gives a row a cell in every column.
func withNulls(sparse *table.Sparse, cells []table.SparseCell) []table.SparseCell {
	all := make([]table.SparseCell, len(sparse.Columns))
	for column := range all {
		all[column] = table.SparseCell{Column: int32(column), Index: int32(len(sparse.Columns[column].Rows))}
	}
	for _, cell := range cells {
		all[cell.Column] = cell
	}
	return all
}

func appendValue(dst []byte, kind *table.ColumnType, values arrow.Array, i int) []byte {
	if texts, ok := values.(*array.String); ok && kind.Arrays && value.IsJSONArray([]byte(texts.Value(i))) {
		return append(dst, texts.Value(i)...)
	}
	return value.AppendJSON(dst, &kind.Type, values, i)
}
