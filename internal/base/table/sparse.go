package table

import (
	"errors"
	"iter"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/value"
)

// A Sparse is a typed table of flat columns that takes no room for the cells that its rows lack.
type Sparse struct {
	Schema  *arrow.Schema
	Types   []ColumnType
	Columns []SparseColumn
	// Cells lists, for each row, the values that it has.
	Cells [][]SparseCell
}

// A SparseColumn has a value, which may be null, for each of some rising rows. One more null ends
// Values, and stands for all other rows.
type SparseColumn struct {
	Rows   []int32
	Values arrow.Array
}

// A SparseCell is an index of the values of a column.
type SparseCell struct{ Column, Index int32 }

// NewSparse reads so many packed rows, which appendRow gives, as the lossless types of a schema.
func NewSparse(schema *Schema, count int, appendRow func(dst []byte, row int) []byte) (*Sparse, error) {
	names := schema.Names()
	s := &Sparse{Columns: make([]SparseColumn, len(names)), Cells: make([][]SparseCell, count)}
	parsers := make([]*typedColumn, len(names))
	for column, name := range names {
		s.Types = append(s.Types, schema.Types[column].Lossless())
		parsers[column] = newTypedColumn(schema, column, name, s.Types[column])
		parsers[column].builder = array.NewBuilder(memory.DefaultAllocator, parsers[column].field.Type)
	}
	var packed []byte
	for row := range count {
		packed = appendRow(packed[:0], row)
		for column, text := range cellsOf(packed) {
			if !parsers[column].add(text, false) {
				return nil, errors.New(parsers[column].misfit(text))
			}
			c := &s.Columns[column]
			s.Cells[row] = append(s.Cells[row], SparseCell{int32(column), int32(len(c.Rows))})
			c.Rows = append(c.Rows, int32(row))
		}
	}
	for column, parser := range parsers {
		parser.builder.AppendNull()
		s.Columns[column].Values = parser.builder.NewArray()
	}
	s.Schema = ArrowSchema(names, s.Types)
	return s, nil
}

// Len returns the number of rows.
func (s *Sparse) Len() int { return len(s.Cells) }

// Records yields the table with all its nulls, in records of a bounded size.
func (s *Sparse) Records() iter.Seq[arrow.Record] {
	const recordCells, fewestRows = 1 << 23, 128
	step := max(recordCells/len(s.Columns), fewestRows)
	return func(yield func(arrow.Record) bool) {
		next, indexes := make([]int32, len(s.Columns)), make([]int32, step)
		for from := 0; from < s.Len(); from += step {
			indexes = indexes[:min(step, s.Len()-from)]
			arrays := make([]arrow.Array, len(s.Columns))
			for column := range s.Columns {
				next[column] = s.Columns[column].locate(indexes, int32(from), next[column])
				arrays[column] = value.Take(s.Columns[column].Values, indexes)
			}
			if !yield(array.NewRecord(s.Schema, arrays, int64(len(indexes)))) {
				return
			}
		}
	}
}

// locate sets the indexes of the values of the rows from one on. It takes and returns the index of
// the first value that has not been used.
func (c *SparseColumn) locate(indexes []int32, from, next int32) int32 {
	null := int32(len(c.Rows))
	for i := range indexes {
		indexes[i] = null
	}
	for ; next < null && int(c.Rows[next]-from) < len(indexes); next++ {
		indexes[c.Rows[next]-from] = next
	}
	return next
}
