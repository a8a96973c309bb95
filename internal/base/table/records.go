package table

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/value"
)

// Add delivers a record with the source's columns. Its rows have the positions from first on,
// which must not depend on how the source is split; row numbers will do. The sink keeps nothing.
func (s *Sink) Add(record arrow.Record, first int64) (err error) {
	defer fault.Recover(&err, "Arrow data")
	feed := FeedOf(s)
	fields, err := value.FieldsOf(record.Schema().Fields())
	if err != nil {
		return err
	}
	types := make([]value.Type, len(fields))
	for i, field := range fields {
		types[i] = field.Type
	}
	isDeclared := func(t value.Type, declared ColumnType) bool { return t.Equal(declared.Type) }
	if !slices.EqualFunc(types, feed.schema.Types, isDeclared) {
		return feed.ErrorAt(first, errors.New("a record has other columns than the source's schema"))
	}
	feed.AddFingerprint(feed.records.hash(record, types))
	feed.records.Start(types, func(column int) (ColumnReader, error) {
		return NewArrayReader(array.MakeFromData(unshared(record.Column(column).Data()))), nil
	})
	return feed.records.Emit(feed, int(record.NumRows()), first, first)
}

// unshared copies the description of an array, but not its bytes. Arrow writes to that of an array
// of nulls whenever it is sliced, and other workers may have slices of the same record.
func unshared(data arrow.ArrayData) arrow.ArrayData {
	if data.DataType().ID() == arrow.DICTIONARY {
		return array.NewDataWithDictionary(data.DataType(), data.Len(), slices.Clone(data.Buffers()), data.NullN(), data.Offset(), unshared(data.Dictionary()).(*array.Data))
	}
	var children []arrow.ArrayData
	for _, child := range data.Children() {
		children = append(children, unshared(child))
	}
	return array.NewData(data.DataType(), data.Len(), slices.Clone(data.Buffers()), children, data.NullN(), data.Offset())
}

type recordChunk struct {
	ArrayChunk
	hashes [BatchRows]uint64
}

// hash adds up a hash of each row, and so does not depend on how rows are cut into records.
func (c *recordChunk) hash(record arrow.Record, types []value.Type) (total uint64) {
	for from := 0; from < int(record.NumRows()); from += BatchRows {
		hashes := c.hashes[:min(BatchRows, int(record.NumRows())-from)]
		clear(hashes)
		for column, values := range record.Columns() {
			c.hashColumn(hashes, &types[column], values, from)
		}
		for _, hash := range hashes {
			total += Mix(hash, 0)
		}
	}
	return total
}

func (c *recordChunk) hashColumn(hashes []uint64, kind *value.Type, values arrow.Array, from int) {
	const ofNull = 0x2545f4914f6cdd1d
	var hashAt func(i int) uint64
	switch typed := values.(type) {
	case *array.Int64:
		hashAt = func(i int) uint64 { return uint64(typed.Value(i)) }
	case *array.Int32:
		hashAt = func(i int) uint64 { return uint64(typed.Value(i)) }
	case *array.Date32:
		hashAt = func(i int) uint64 { return uint64(typed.Value(i)) }
	case *array.Timestamp:
		hashAt = func(i int) uint64 { return uint64(typed.Value(i)) }
	case *array.Float64:
		hashAt = func(i int) uint64 { return math.Float64bits(typed.Value(i)) }
	case *array.String:
		hashAt = func(i int) uint64 { return xxh3.HashString(typed.Value(i)) }
	default:
		hashAt = func(i int) uint64 {
			c.scratch = value.Append(c.scratch[:0], kind, values, i)
			return xxh3.Hash(c.scratch)
		}
	}
	anyNull := values.NullN() > 0
	for i := range hashes {
		hash := uint64(ofNull)
		if !anyNull || values.IsValid(from+i) {
			hash = hashAt(from + i)
		}
		hashes[i] = Mix(hashes[i]+ofNull, int64(hash))
	}
}

// Identity is the [Window.Indexes] of rows that each have a value of their own.
var Identity = func() (indexes [windowRows]int32) {
	for i := range indexes {
		indexes[i] = int32(i)
	}
	return indexes
}()

// NewArrayReader returns a reader of a column that is at hand.
func NewArrayReader(values arrow.Array) ColumnReader { return &arrayReader{values: values} }

type arrayReader struct {
	values arrow.Array
	next   int64
}

func (r *arrayReader) Skip(count int) error {
	r.next += int64(count)
	return nil
}

func (r *arrayReader) Read(count int) (Window, error) {
	window := Window{Values: array.NewSlice(r.values, r.next, r.next+int64(count)), Indexes: Identity[:count]}
	return window, r.Skip(count)
}
