//go:build cgo

package sqlengine

import (
	"bytes"
	"encoding/json"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/value"
)

// Next moves to the next row, and returns io.EOF after the last.
func (r *Result) Next() error {
	r.row++
	for r.record == nil || r.row >= int(r.record.NumRows()) {
		if err := r.nextRecord(); err != nil {
			return err
		}
		r.row = 0
	}
	return nil
}

// IsNull reports whether a column of the current row is null.
func (r *Result) IsNull(column int) bool { return value.IsNull(r.record.Column(column), r.row) }

// AppendText appends a value of the current row, and nothing for null. A BLOB is base64, a nested
// value is JSON, and dates, times and intervals are as DuckDB writes them.
func (r *Result) AppendText(dst []byte, column int) []byte {
	return value.Append(dst, &r.fields[column].Type, r.record.Column(column), r.row)
}

// AppendJSON appends a value of the current row as JSON, on one line.
func (r *Result) AppendJSON(dst []byte, column int) []byte {
	kind := &r.fields[column].Type
	if !r.Columns[column].IsJSON || kind.IsNested() || r.IsNull(column) {
		return value.AppendJSON(dst, kind, r.record.Column(column), r.row)
	}
	text := r.AppendText(nil, column)
	compact := bytes.NewBuffer(dst)
	if json.Compact(compact, text) != nil {
		return encode.JSONString(dst, text) // DuckDB's JSON allows NaN and trailing commas.
	}
	return compact.Bytes()
}
