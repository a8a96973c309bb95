package rows

import (
	"example.com/strata/rows/internal/number"
)

type span = number.Span

// A table is a run of well-formed rows that a reader has indexed.
type table interface {
	rowCount() int
	// fields sets out to the text of one column from row from on. Data has spare capacity for
	// wide loads, and lasts as long as the batch. The spans' sizes add up to no more than room.
	fields(column, from int, out []span) (data []byte, room int)
	// appendRow appends all columns as standard CSV.
	appendRow(dst []byte, row int) []byte
	// raw returns the row as it was written, and its offset in the table.
	raw(row int) (text []byte, offset int)
}

// A frame places a table within its source.
type frame struct {
	table
	// Row i has position firstPosition + i and lies at base + its offset in the table,
	// unless offsets lists the rows' places: then its position is firstPosition + offsets[i].
	firstPosition int64
	part          int
	base          int64
	offsets       []int64
}

func (f *frame) offset(row int) int64 {
	if f.offsets != nil {
		return f.offsets[row]
	}
	_, offset := f.raw(row)
	return f.base + int64(offset)
}

// A textTable is a table that indexes lines of text.
type textTable interface {
	table
	// scan indexes the rows of data that start before stop, and returns the offset of the next
	// row, or -1 if data ends too early. It has no effect outside the table, so that a wrong
	// guess at the first row costs nothing but time.
	scan(data []byte, stop int) int
	// findings returns what the last scan saw beside good rows.
	findings() *findings
}

type findings struct {
	blank   int
	ascii   bool
	bad     []badRow
	columns []newColumn
}

type badRow struct {
	begin, end int
	reason     string
	// fatal says that a limit was passed, so that the row may not be skipped.
	fatal bool
}

type newColumn struct {
	name   string
	offset int
}
