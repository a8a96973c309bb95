package pages

import (
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

// A decoder reads the next rows of a page in any encoding with Arrow, and adds their values to
// the table unless it is nil. It returns a level for each row: 0 for null, and else 1.
type decoder func(count int, into *table) (levels []int16, err error)

const decodedAtOnce = 1024

func newDecoder(column file.ColumnChunkReader) decoder {
	switch typed := column.(type) {
	case *file.Int32ColumnChunkReader:
		return decodeWith(typed.ReadBatchInPage, addNumbers)
	case *file.Int64ColumnChunkReader:
		return decodeWith(typed.ReadBatchInPage, addNumbers)
	case *file.Int96ColumnChunkReader:
		return decodeWith(typed.ReadBatchInPage, addNumbers)
	case *file.Float32ColumnChunkReader:
		return decodeWith(typed.ReadBatchInPage, addNumbers)
	case *file.Float64ColumnChunkReader:
		return decodeWith(typed.ReadBatchInPage, addNumbers)
	}
	return decodeWith(column.(*file.ByteArrayColumnChunkReader).ReadBatchInPage, addTexts)
}

func decodeWith[T any](read func(int64, []T, []int16, []int16) (int64, int, error), add func(*table, []T) error) decoder {
	values, levels := make([]T, decodedAtOnce), make([]int16, decodedAtOnce)
	for i := range levels {
		levels[i] = 1 // a required column leaves them so
	}
	return func(count int, into *table) ([]int16, error) {
		rows, present, err := read(int64(min(count, decodedAtOnce)), values, levels, nil)
		switch {
		case err != nil:
		case rows == 0:
			err = ErrShort
		case into != nil:
			err = add(into, values[:present])
		}
		return levels[:rows], err
	}
}

func addNumbers[T any](t *table, values []T) error {
	_, err := t.take(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*t.width), len(values), true)
	return err
}

func addTexts(t *table, values []parquet.ByteArray) error {
	for _, value := range values {
		t.data = append(t.data, value...)
		t.offsets = append(t.offsets, int32(len(t.data)))
	}
	if t.length += len(values); len(t.data) > math.MaxInt32 {
		return ErrTooMuchText
	}
	return nil
}

// decode passes over so many rows, or adds them to the window.
func (c *Column) decode(count int, keep bool) error {
	for count > 0 {
		into, next := &c.table, int32(c.table.length)
		if !keep {
			into = nil
		}
		levels, err := c.decoder(count, into)
		if count -= len(levels); err != nil {
			return err
		}
		if !keep {
			continue
		}
		for _, level := range levels {
			c.window.Indexes, next = append(c.window.Indexes, next*int32(level)), next+int32(level)
		}
		if int(next) != c.table.length {
			return errDamaged
		}
	}
	return nil
}
