package table

import (
	"bytes"

	"example.com/strata/internal/base/csvscan"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/jsonscan"
	"example.com/strata/internal/base/number"
)

// A Span is a byte range of a chunk's text.
type Span = number.Span

// A Chunk is a run of well-formed rows that a format has indexed.
type Chunk interface {
	Len() int
	// Fields sets out to the text of one column from row from on. Data has spare capacity for
	// wide loads, and lasts as long as the batch. The spans' sizes add up to no more than room.
	Fields(column, from int, out []Span) (data []byte, room int)
	// IsEmptyText tells whether a field without text is there all the same, and so is not null.
	IsEmptyText(column, row int) bool
	// AppendRow appends all columns as standard CSV.
	AppendRow(dst []byte, row int) []byte
	// Raw returns the row as it was written, and its offset in the chunk.
	Raw(row int) (text []byte, offset int)
}

// An IntegerChunk can tell at little cost which columns have only plain integers.
type IntegerChunk interface {
	// WatchIntegers says how many columns that is worth knowing of, in the chunks to come.
	WatchIntegers(columns int)
	// HasOnlyIntegers may return false whatever the column has.
	HasOnlyIntegers(column int) bool
}

// A NumberChunk has numbers that need not be parsed.
type NumberChunk interface {
	// Numbers fills out from row from on, with NaN for null, unless the column has to be read as text.
	Numbers(column, from int, out []float64) (allFinite, ok bool)
}

// A SparseChunk has rows that each name their own columns.
type SparseChunk interface {
	// Cells returns the raw JSON values of some rows, in a fold that infers types.
	Cells(from, to int) (cells []jsonscan.Cell, data []byte)
	// Ignore lets later chunks leave a class of one column's values out of Cells.
	Ignore(column int32, class jsonscan.Class)
	// AllCells leaves none out. The result lasts until the next call.
	AllCells(row int) []jsonscan.Cell
	// Paths returns the name of each [jsonscan.Cell.Column].
	Paths() []string
	// AppendPacked appends the cells that have text, with [AppendCell].
	AppendPacked(dst []byte, row int) []byte
}

// A Frame places a chunk within its source.
type Frame struct {
	Chunk
	// Row i has the position FirstPosition + i and lies at Base + its offset in the chunk,
	// unless Offsets lists the rows' places: then its position is FirstPosition + Offsets[i].
	FirstPosition int64
	Base          int64
	Offsets       []int64

	part int
	// deriver is nil unless the source has expressions.
	deriver *deriver
}

func (f *Frame) place(row int) Place {
	if f.Offsets != nil {
		return Place{f.part, f.Offsets[row]}
	}
	if _, isArrays := f.Chunk.(*ArrayChunk); isArrays {
		return Place{f.part, f.Base + int64(row)}
	}
	_, offset := f.Raw(row)
	return Place{f.part, f.Base + int64(offset)}
}

func (f *Frame) position(row int) int64 {
	if f.Offsets != nil {
		return f.FirstPosition + f.Offsets[row]
	}
	return f.FirstPosition + int64(row)
}

// Findings are what a scan of text saw beside good rows.
type Findings struct {
	Blank, Headers int
	ASCII          bool
	Bad            []BadRow
	Columns        []NewColumn
}

// A BadRow is a span of text that is no row.
type BadRow struct {
	Begin, End int
	Reason     string
	// Cure is the setting that would make the row a good one, if there is any.
	Cure fault.Cure
	// Limit is set if the row may not be skipped, as when it passed a limit.
	Limit error
}

// A NewColumn is a name, and the offset of the first row that has it.
type NewColumn struct {
	Name   string
	Offset int
}

// Padded returns data with the spare capacity that scanning and wide loads need.
func Padded(data []byte) []byte {
	if cap(data)-len(data) >= csvscan.Padding {
		return data
	}
	return append(make([]byte, 0, len(data)+len(data)/4+csvscan.Padding), data...)
}

// CountLineEnds counts LF, CRLF and CR alike.
func CountLineEnds(text []byte) int {
	ends := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		ends += returns - bytes.Count(text, []byte("\r\n"))
	}
	return ends
}
