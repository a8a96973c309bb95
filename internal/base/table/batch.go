package table

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"example.com/strata/rows/expr"
)

// BatchRows is the most rows in a batch. It keeps the buffers within the first-level cache.
const BatchRows = expr.MaxRows

// textPadding is the spare capacity of the bytes that [Batch.Text] returns, so that a state
// can load whole words at the end of a value.
const textPadding = 32

// A Batch is an Arrow record with the columns of a query: its text, its numbers, its typed
// columns and its key, in that order. The arrays of typed columns are the state's to keep,
// unless it [Query.Borrows]. All other memory belongs to the reader, which uses it again after [State.Add].
type Batch struct {
	arrow.Record

	batcher   *batcher
	rows      selection
	positions []int64
	picked    []int32
}

// A selection is some rows of a frame.
type selection struct {
	frame       *Frame
	from, count int
	// kept lists the good ones among those rows that pass the filter, or is nil for all.
	kept []int32
}

func (s *selection) len() int {
	if s.kept != nil {
		return len(s.kept)
	}
	return s.count
}

// frameRow returns the frame's number for the i-th row that is kept.
func (s *selection) frameRow(i int) int {
	if s.kept != nil {
		return s.from + int(s.kept[i])
	}
	return s.from + i
}

// pick returns some of the kept rows, given in rising order. It may use the memory of scratch.
func (s selection) pick(rows []int32, scratch *[]int32) selection {
	if s.kept != nil {
		*scratch = (*scratch)[:0]
		for _, row := range rows {
			*scratch = append(*scratch, s.kept[row])
		}
		rows = *scratch
	}
	s.kept = rows
	return s
}

// fields returns the text of one column, with spans in the memory of out.
func (s *selection) fields(column int, out []Span) (data []byte, spans []Span, room int) {
	data, room = s.frame.Fields(column, s.from, out[:s.count])
	return data, keep(out[:s.count], s.kept), room
}

func keep[T any](values []T, kept []int32) []T {
	if kept == nil {
		return values
	}
	for i, row := range kept {
		values[i] = values[row]
	}
	return values[:len(kept)]
}

// Text returns the buffers of the i-th text column: row r is data[offsets[r]:offsets[r+1]].
func (b *Batch) Text(i int) (offsets []int32, data []byte) {
	buffers := b.Column(i).Data().Buffers()
	offsets = arrow.Int32Traits.CastFromBytes(buffers[1].Bytes())
	return offsets, buffers[2].Bytes()[:offsets[len(offsets)-1]]
}

// Keys is like [Batch.Text] for the values of [Query.Key], joined by a byte that UTF-8 never has.
// Without such columns, every key is empty.
func (b *Batch) Keys() (offsets []int32, data []byte) {
	if b.batcher.key == nil {
		return make([]int32, b.NumRows()+1), make([]byte, 0, textPadding)
	}
	if b.batcher.feed.Query().KeysOnDemand {
		return b.batcher.readKeys(&b.rows)
	}
	return b.Text(int(b.NumCols()) - 1)
}

var ones = slices.Repeat([]float64{1}, BatchRows)

// Numbers returns the values of the i-th number column. A missing value is null, and NaN. Without
// such columns, every row has the number 1.
func (b *Batch) Numbers(i int) []float64 {
	if len(b.batcher.numbers) == 0 {
		return ones[:b.NumRows()]
	}
	return b.Column(len(b.batcher.texts) + i).(*array.Float64).Float64Values()
}

// Typed returns the arrays of [Query.Typed].
func (b *Batch) Typed() []arrow.Array {
	return b.Columns()[len(b.batcher.texts)+len(b.batcher.eager):][:len(b.batcher.typed)]
}

// NumbersAt returns the i-th number column's values in some rows, given in rising order, of a
// [Query.Sparse] fold.
func (b *Batch) NumbersAt(i int, rows []int32) []float64 {
	if len(rows) == 0 || len(b.batcher.numbers) == 0 {
		return ones[:len(rows)]
	}
	picked := b.rows.pick(rows, &b.picked)
	return b.batcher.numbers[i].read(&picked, b.batcher.spans, func(row int, why flaw) {
		b.batcher.feed.rejectRow(picked.frame, row, why)
	})
}

// Positions returns a number for each row that grows in input order and does not depend on
// how the input was split.
func (b *Batch) Positions() []int64 {
	first, steps := Steps(b)
	positions := b.positions[:len(steps)]
	for i, step := range steps {
		positions[i] = first + step
	}
	return positions
}

var counting = func() (steps [BatchRows]int64) {
	for i := range steps {
		steps[i] = int64(i)
	}
	return steps
}()

// Steps gives each row's position as first + steps[row], which mostly takes no work. It may write
// over the result of [Batch.Positions].
func Steps(b *Batch) (first int64, steps []int64) {
	frame, steps := b.rows.frame, counting[:b.rows.count]
	first = frame.FirstPosition + int64(b.rows.from)
	if frame.Offsets != nil {
		first, steps = frame.FirstPosition, frame.Offsets[b.rows.from:][:b.rows.count]
	}
	if b.rows.kept == nil {
		return first, steps
	}
	for i, row := range b.rows.kept {
		b.positions[i] = steps[row]
	}
	return first, b.positions[:len(b.rows.kept)]
}

// AppendRow appends all columns of a row as standard CSV, without a line end.
func (b *Batch) AppendRow(dst []byte, row int) []byte {
	return b.rows.frame.AppendRow(dst, b.rows.frameRow(row))
}

// Progress returns about what share of the source comes before the batch.
func (b *Batch) Progress() float64 {
	feed := b.batcher.feed
	return float64(feed.index) / float64(feed.fold.source.SplitCount())
}

// Place returns where a row is, for [Source.Describe].
func (b *Batch) Place(row int) Place { return b.rows.frame.place(b.rows.frameRow(row)) }
