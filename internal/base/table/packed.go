package table

import (
	"encoding/binary"
	"iter"
	"slices"

	"example.com/strata/internal/base/encode"
)

// A packed row lists only the cells that have text, in the order of their columns: for each its
// column, its size and its text. As CSV, every row of a sparse table would take a byte for every
// key of every other row.

// mostDenseColumns is the most columns that JSON Lines may have for its rows to be kept as CSV.
const mostDenseColumns = 256

// IsSparse reports whether rows are kept packed. A fold must have found all columns.
func (s *Schema) IsSparse() bool {
	return s.Format == JSONLines && !s.Declared && len(s.Columns) > mostDenseColumns
}

// AppendKept is like [Batch.AppendRow], but packs the rows of a schema that [Schema.IsSparse].
func (b *Batch) AppendKept(dst []byte, row int) []byte {
	return appendKept(dst, b.batcher.feed.schema, b.rows.frame, b.rows.frameRow(row))
}

func appendKept(dst []byte, schema *Schema, frame *Frame, row int) []byte {
	if schema.IsSparse() {
		return frame.appendPacked(dst, row)
	}
	return frame.AppendRow(dst, row)
}

// AppendCell adds a cell to a packed row.
func AppendCell(dst []byte, column int, text []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(column))
	dst = binary.AppendUvarint(dst, uint64(len(text)))
	return append(dst, text...)
}

// cellsOf yields the columns and texts of a packed row.
func cellsOf(packed []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for len(packed) > 0 {
			column, columnBytes := binary.Uvarint(packed)
			size, sizeBytes := binary.Uvarint(packed[columnBytes:])
			packed = packed[columnBytes+sizeBytes:]
			if !yield(int(column), packed[:size]) {
				return
			}
			packed = packed[size:]
		}
	}
}

// AppendUnpacked appends a packed row as standard CSV with so many columns.
func AppendUnpacked(dst, packed []byte, columns int) []byte {
	start, commas := len(dst), 0
	for column, text := range cellsOf(packed) {
		dst = encode.Field(appendCommas(dst, column-commas), text)
		commas = column
	}
	return encode.EndRecord(appendCommas(dst, columns-commas), start)
}

var manyCommas = slices.Repeat([]byte{','}, 4096)

func appendCommas(dst []byte, count int) []byte {
	for ; count > 0; count -= len(manyCommas) {
		dst = append(dst, manyCommas[:min(count, len(manyCommas))]...)
	}
	return dst
}
