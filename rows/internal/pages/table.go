package pages

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
)

// A table gathers plainly encoded values in Arrow's layout. Its first entry is null.
type table struct {
	kind arrow.DataType
	// width is the size of a stored value, or 0 if each starts with its length.
	width int

	length         int
	data, validity []byte
	offsets        []int32 // nil for numbers

	// These are used again, since single rows would otherwise make mostly garbage.
	buffers [3]*memory.Buffer
	layout  *array.Data
}

func (t *table) reset(kind arrow.DataType, width int) {
	t.kind, t.width, t.length = kind, width, 1
	if _, isText := kind.(arrow.BinaryDataType); isText {
		t.data, t.offsets = t.data[:0], append(t.offsets[:0], 0, 0)
	} else {
		t.data, t.offsets = append(t.data[:0], make([]byte, width)...), nil
	}
}

func (t *table) truncate(length int) {
	if t.length = length; t.offsets == nil {
		t.data = t.data[:length*t.width]
	} else {
		t.data, t.offsets = t.data[:t.offsets[length]], t.offsets[:length+1]
	}
}

// take adds so many values from the start of plain, or passes over them, and returns the rest.
func (t *table) take(plain []byte, count int, keep bool) ([]byte, error) {
	if count < 0 || count*t.width > len(plain) {
		return nil, errDamaged
	}
	if keep {
		t.length += count
	}
	switch {
	case t.width == 0:
		return t.takeTexts(plain, count, keep)
	case keep && t.width == parquet.Int96SizeBytes:
		for value := range slices.Chunk(plain[:count*t.width], t.width) {
			t.data = appendInt96(t.data, value)
			t.offsets = append(t.offsets, int32(len(t.data)))
		}
	case keep:
		t.data = append(t.data, plain[:count*t.width]...)
	}
	return plain[count*t.width:], nil
}

func (t *table) takeTexts(plain []byte, count int, keep bool) ([]byte, error) {
	data, offsets := t.data, t.offsets
	for range count {
		if len(plain) < 4 || int64(binary.LittleEndian.Uint32(plain)) > int64(len(plain)-4) {
			return nil, errDamaged
		}
		end := 4 + int(binary.LittleEndian.Uint32(plain))
		if keep {
			data = append(data, plain[4:end]...)
			offsets = append(offsets, int32(len(data)))
		}
		plain = plain[end:]
	}
	if t.data, t.offsets = data, offsets; len(data) > math.MaxInt32 {
		return nil, ErrTooMuchText
	}
	return plain, nil
}

// ErrTooMuchText says that a window's text does not fit an Arrow array.
var ErrTooMuchText = errors.New("a column has over 2 GB of text in a few thousand rows")

// appendInt96 writes an old-style timestamp as text, since Arrow's type for it ends with the year 2261.
func appendInt96(dst, value []byte) []byte {
	const julianDayOfEpoch, secondsPerDay = 2_440_588, 24 * 60 * 60
	day, nanoseconds := int64(int32(binary.LittleEndian.Uint32(value[8:]))), int64(binary.LittleEndian.Uint64(value))
	return time.Unix((day-julianDayOfEpoch)*secondsPerDay, nanoseconds).UTC().AppendFormat(dst, time.RFC3339Nano)
}

func (t *table) array() arrow.Array {
	for 8*len(t.validity) < t.length {
		t.validity = append(t.validity, 0xff)
	}
	t.validity[0] = 0xfe
	if t.layout == nil {
		t.buffers, t.layout = [3]*memory.Buffer{{}, {}, {}}, array.NewData(t.kind, 0, nil, nil, 0, 0)
	}
	buffers := t.buffers[:2]
	if t.offsets != nil {
		buffers = t.buffers[:]
		buffers[1].Reset(arrow.Int32Traits.CastToBytes(t.offsets))
	}
	buffers[0].Reset(t.validity)
	buffers[len(buffers)-1].Reset(t.data)
	t.layout.Reset(t.kind, t.length, buffers, nil, 1, 0)
	return array.MakeFromData(t.layout)
}
