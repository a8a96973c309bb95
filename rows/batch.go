package rows

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// batchRows keeps a batch's buffers within the first-level cache.
const batchRows = 1024

// TextPadding is the spare capacity of the bytes that [Batch.Text] returns, so that a state
// can load whole words at the end of a value.
const TextPadding = 32

// A Batch is an Arrow record with the text columns of the query, as strings, followed by its
// number columns, as float64. Its memory belongs to the reader and is reused: a state must
// copy what it keeps beyond [State.Add].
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
	return arrow.Int32Traits.CastFromBytes(buffers[1].Bytes()), buffers[2].Bytes()
}

// Numbers returns the values of the i-th number column. A missing value is null, and NaN.
func (b *Batch) Numbers(i int) []float64 {
	return b.Column(len(b.batcher.texts) + i).(*array.Float64).Float64Values()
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
	sink    *Sink
	schema  *arrow.Schema
	texts   []textColumn
	numbers []numberColumn
	arrays  []arrow.Array
	batch   Batch
	spans   []span
	dropped []bool
	kept    []int32
}

type textColumn struct {
	column  int
	offsets []int32
	data    []byte
}

func (b *batcher) init(sink *Sink) {
	query, names := sink.fold.query, sink.schema.Names()
	var fields []arrow.Field
	for _, column := range query.Text {
		fields = append(fields, arrow.Field{Name: names[column], Type: arrow.BinaryTypes.String})
		b.texts = append(b.texts, textColumn{column: column, offsets: make([]int32, batchRows+1)})
	}
	for i, column := range query.Numbers {
		if !query.Sparse {
			fields = append(fields, arrow.Field{Name: names[column], Type: arrow.PrimitiveTypes.Float64, Nullable: true})
		}
		b.numbers = append(b.numbers, newNumberColumn(sink.schema, query, i, names[column]))
	}
	b.sink, b.schema = sink, arrow.NewSchema(fields, nil)
	b.spans, b.dropped = make([]span, batchRows), make([]bool, batchRows)
	b.batch = Batch{batcher: b, positions: make([]int64, batchRows)}
}

func (b *batcher) build(f *frame, from, count int) *Batch {
	f.part = b.sink.split.Part
	eager := b.numbers[:b.schema.NumFields()-len(b.texts)]
	kept := b.readNumbers(eager, f, from, count)
	length := count
	if kept != nil {
		length = len(kept)
	}
	b.arrays = b.arrays[:0]
	for i := range b.texts {
		spans := b.spans[:count]
		data := f.fields(b.texts[i].column, from, spans)
		b.arrays = append(b.arrays, b.texts[i].array(data, keep(spans, kept)))
	}
	for i := range eager {
		column := &eager[i]
		b.arrays = append(b.arrays, column.array(keep(column.values[:count], kept)))
	}
	b.batch.Record = array.NewRecord(b.schema, b.arrays, int64(length))
	b.batch.frame, b.batch.from, b.batch.kept = f, from, kept
	return &b.batch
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
	b.kept = slices.Grow(b.kept[:0], batchRows)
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

// pack copies the spans of source end to end. No bounds are checked in the loop: data has room
// for all of source, whose spans do not overlap, and both have padding for the fixed moves.
func (c *textColumn) pack(source []byte, spans []span) []byte {
	if len(c.data) < len(source)+2*TextPadding {
		c.data = make([]byte, len(source)+len(source)/4+2*TextPadding)
	}
	from, to := unsafe.Pointer(unsafe.SliceData(source)), unsafe.Pointer(&c.data[0])
	offsets, at := c.offsets[1:][:len(spans)], uint32(0)
	for i, s := range spans {
		size := s.End - s.Begin
		for done := uint32(0); ; done += 32 {
			source, target := (*[2][16]byte)(unsafe.Add(from, s.Begin+done)), (*[2][16]byte)(unsafe.Add(to, at+done))
			target[0] = source[0]
			target[1] = source[1]
			if size <= done+32 {
				break
			}
		}
		at += size
		offsets[i] = int32(at)
	}
	return c.data[:at]
}

func (c *textColumn) array(source []byte, spans []span) arrow.Array {
	data := c.pack(source, spans)
	offsetBytes := arrow.Int32Traits.CastToBytes(c.offsets[:len(spans)+1])
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(offsetBytes), memory.NewBufferBytes(data)}
	return array.NewStringData(array.NewData(arrow.BinaryTypes.String, len(spans), buffers, nil, 0, 0))
}

func (c *numberColumn) array(values []float64) arrow.Array {
	buffers, nulls := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Float64Traits.CastToBytes(values))}, 0
	if c.anyMissing {
		bitutil.SetBitsTo(c.validity[:], 0, batchRows, true)
		for i, value := range values {
			if value != value {
				bitutil.ClearBit(c.validity[:], i)
				nulls++
			}
		}
		buffers[0] = memory.NewBufferBytes(c.validity[:])
	}
	return array.NewFloat64Data(array.NewData(arrow.PrimitiveTypes.Float64, len(values), buffers, nil, nulls, 0))
}
