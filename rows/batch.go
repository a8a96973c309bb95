package rows

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// BatchRows is the most rows in a batch. It keeps the buffers within the first-level cache.
const BatchRows = 1024

// TextPadding is the spare capacity of the bytes that [Batch.Text] returns, so that a state
// can load whole words at the end of a value.
const TextPadding = 32

// A Batch is an Arrow record with the text columns of the query, as strings, followed by its
// number columns, as float64, and its key, as binary. Its memory belongs to the reader and is
// reused: a state must copy what it keeps beyond [State.Add].
type Batch struct {
	arrow.Record
	batcher   *batcher
	frame     *frame
	from      int
	kept      []int32 // the frame's rows, if bad ones were taken out
	positions []int64
}

// Text returns the buffers of the i-th text column: row r is data[offsets[r]:offsets[r+1]].
func (b *Batch) Text(i int) (offsets []int32, data []byte) {
	buffers := b.Column(i).Data().Buffers()
	offsets = arrow.Int32Traits.CastFromBytes(buffers[1].Bytes())
	return offsets, buffers[2].Bytes()[:offsets[len(offsets)-1]]
}

// KeySeparator stands between the values of a key. It never occurs in UTF-8, so different
// values cannot join to the same key.
const KeySeparator = 0xff

// Keys is like [Batch.Text] for the values of [Query.Key], joined by [KeySeparator].
// Without such columns, every key is empty.
func (b *Batch) Keys() (offsets []int32, data []byte) {
	if len(b.batcher.texts) == b.batcher.textCount {
		return make([]int32, b.NumRows()+1), make([]byte, 0, TextPadding)
	}
	return b.Text(int(b.NumCols()) - 1)
}

// Numbers returns the values of the i-th number column. A missing value is null, and NaN.
func (b *Batch) Numbers(i int) []float64 {
	return b.Column(b.batcher.textCount + i).(*array.Float64).Float64Values()
}

// NumbersAt returns the i-th number column's values in some rows, given in rising order, of a
// [Query.Sparse] fold.
func (b *Batch) NumbersAt(i int, rows []int32) []float64 {
	if len(rows) == 0 {
		return nil
	}
	return b.batcher.numbers[i].read(b.frame, b.from, b.batcher.spans[:b.NumRows()], rows, func(row int, reason string) {
		b.batcher.sink.rejectRow(b.frame, b.from+row, reason)
	})
}

// Positions returns a number for each row that grows in input order and does not depend on
// how the input was split.
func (b *Batch) Positions() []int64 {
	positions := b.positions[:b.NumRows()]
	first, offsets := b.frame.firstPosition, b.frame.offsets
	if b.kept == nil && offsets == nil {
		for i := range positions {
			positions[i] = first + int64(b.from+i)
		}
		return positions
	}
	for i := range positions {
		if row := b.frameRow(i); offsets != nil {
			positions[i] = first + offsets[row]
		} else {
			positions[i] = first + int64(row)
		}
	}
	return positions
}

// AppendRow appends all columns of a row as standard CSV, without a line end.
func (b *Batch) AppendRow(dst []byte, row int) []byte {
	return b.frame.appendRow(dst, b.frameRow(row))
}

// Progress returns about what share of the source comes before the batch.
func (b *Batch) Progress() float64 {
	sink := b.batcher.sink
	return float64(sink.index) / float64(sink.fold.source.SplitCount())
}

// Place returns where a row is, for [Source.Describe].
func (b *Batch) Place(row int) Place { return Place{b.frame.part, b.frame.offset(b.frameRow(row))} }

func (b *Batch) frameRow(row int) int {
	if b.kept != nil {
		return b.from + int(b.kept[row])
	}
	return b.from + row
}

// A batcher builds one worker's batches.
type batcher struct {
	sink   *Sink
	schema *arrow.Schema
	// texts has the query's textCount text columns, and then its key, if it has one.
	texts     []textColumn
	textCount int
	numbers   []numberColumn
	arrays    []arrow.Array
	// full serves every full batch without nulls, since their buffers are the same.
	full    arrow.Record
	batch   Batch
	spans   []span
	dropped []bool
	kept    []int32
}

func (b *batcher) init(sink *Sink) {
	query, names := sink.fold.query, sink.schema.Names()
	var fields []arrow.Field
	for _, column := range query.Text {
		fields = append(fields, arrow.Field{Name: names[column], Type: arrow.BinaryTypes.String})
		b.texts = append(b.texts, newTextColumn(column))
	}
	for i, column := range query.Numbers {
		if !query.Sparse {
			fields = append(fields, arrow.Field{Name: names[column], Type: arrow.PrimitiveTypes.Float64, Nullable: true})
		}
		b.numbers = append(b.numbers, newNumberColumn(sink.schema, query, i, names[column]))
	}
	if b.textCount = len(b.texts); len(query.Key) > 0 {
		b.texts = append(b.texts, newTextColumn(query.Key...))
		fields = append(fields, arrow.Field{Name: "key", Type: arrow.BinaryTypes.Binary})
	}
	b.sink, b.schema = sink, arrow.NewSchema(fields, nil)
	b.spans, b.dropped = make([]span, BatchRows), make([]bool, BatchRows)
	b.batch = Batch{batcher: b, positions: make([]int64, BatchRows)}
}

func (b *batcher) build(f *frame, from, count int) (*Batch, error) {
	f.part = b.sink.split.Part
	eager := b.numbers
	if b.sink.fold.query.Sparse {
		eager = nil
	}
	kept := b.readNumbers(eager, f, from, count)
	length := count
	if kept != nil {
		length = len(kept)
	}
	for i := range b.texts {
		if moved, err := b.texts[i].read(f, from, count, kept); err != nil {
			return nil, b.sink.errorAt(f.base, "%w", err)
		} else if moved {
			b.full = nil
		}
	}
	isFull := length == BatchRows
	for i := range eager {
		keep(eager[i].values[:count], kept)
		isFull = isFull && !eager[i].anyMissing
	}
	if b.batch.Record = b.full; !isFull || b.full == nil {
		b.batch.Record = b.newRecord(eager, length)
	}
	if isFull {
		b.full = b.batch.Record
	}
	b.batch.frame, b.batch.from, b.batch.kept = f, from, kept
	return &b.batch, nil
}

func (b *batcher) newRecord(numbers []numberColumn, length int) arrow.Record {
	b.arrays = b.arrays[:0]
	for i := range b.textCount {
		b.arrays = append(b.arrays, b.texts[i].array(arrow.BinaryTypes.String, length))
	}
	for i := range numbers {
		b.arrays = append(b.arrays, numbers[i].array(numbers[i].values[:length]))
	}
	if len(b.texts) > b.textCount {
		b.arrays = append(b.arrays, b.texts[b.textCount].array(arrow.BinaryTypes.Binary, length))
	}
	return array.NewRecord(b.schema, b.arrays, int64(length))
}

// readNumbers parses the number columns, and returns the rows to keep, or nil for all.
func (b *batcher) readNumbers(columns []numberColumn, f *frame, from, count int) []int32 {
	anyDropped := false
	drop := func(row int, reason string) {
		if !b.dropped[row] {
			b.dropped[row], anyDropped = true, true
			b.sink.rejectRow(f, from+row, reason)
		}
	}
	for i := range columns {
		columns[i].read(f, from, b.spans[:count], nil, drop)
	}
	if !anyDropped {
		return nil
	}
	b.kept = slices.Grow(b.kept[:0], BatchRows)
	for row, dropped := range b.dropped[:count] {
		if !dropped {
			b.kept = append(b.kept, int32(row))
		}
	}
	clear(b.dropped)
	return b.kept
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

func (c *numberColumn) array(values []float64) arrow.Array {
	buffers, nulls := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Float64Traits.CastToBytes(values))}, 0
	if c.anyMissing {
		for word := 0; 64*word < len(values); word++ {
			part := values[64*word : min(64*word+64, len(values))]
			valid := presentBits(part)
			binary.LittleEndian.PutUint64(c.validity[8*word:], valid)
			nulls += len(part) - bits.OnesCount64(valid)
		}
		buffers[0] = memory.NewBufferBytes(c.validity[:])
	}
	return array.NewFloat64Data(array.NewData(arrow.PrimitiveTypes.Float64, len(values), buffers, nil, nulls, 0))
}

// presentBits has no branch, since gaps come at random.
func presentBits(values []float64) (present uint64) {
	const firstNaN = 0x7ff<<53 + 1 // without its sign
	for i := len(values) - 1; i >= 0; i-- {
		_, isPresent := bits.Sub64(math.Float64bits(values[i])<<1, firstNaN, 0)
		present = present<<1 | isPresent
	}
	return present
}
