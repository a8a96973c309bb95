package rows

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"

	"example.com/strata/rows/internal/csvscan"
)

// A parquetText turns a flat column of strings into arrays whose memory it uses again. Arrow's
// own reader spends most of its time on builders and their garbage.
type parquetText struct {
	pages                   *pqfile.ByteArrayColumnChunkReader
	values                  [512]parquet.ByteArray
	levels                  [512]int16
	offsets, data, validity []byte
}

// next returns up to count values, which last until the next call.
func (t *parquetText) next(count int) (arrow.Array, error) {
	offsets, data := slices.Grow(t.offsets[:0], 4*count+4)[:4*count+4], t.data[:0]
	t.validity = slices.Grow(t.validity[:0], count/8+1)[:count/8+1]
	bitutil.SetBitsTo(t.validity, 0, int64(count), true)
	row, nulls := 0, 0
	for row < count {
		total, present, err := t.pages.ReadBatchInPage(int64(min(len(t.values), count-row)), t.values[:], t.levels[:], nil)
		if err != nil {
			return nil, err
		}
		if total == 0 {
			break
		}
		values, hasNulls := t.values[:present], present < int(total)
		for _, level := range t.levels[:total] {
			if hasNulls && level == 0 {
				bitutil.ClearBit(t.validity, row)
				nulls++
			} else {
				data, values = append(data, values[0]...), values[1:]
			}
			row++
			binary.NativeEndian.PutUint32(offsets[4*row:], uint32(len(data)))
		}
		if len(data) > math.MaxInt32 {
			return nil, errors.New("a string column has over 2 GB in a few thousand rows")
		}
	}
	t.offsets, t.data = offsets, slices.Grow(data, csvscan.Padding)
	buffers := []*memory.Buffer{memory.NewBufferBytes(t.validity), memory.NewBufferBytes(t.offsets), memory.NewBufferBytes(t.data)}
	return array.NewStringData(array.NewData(arrow.BinaryTypes.String, row, buffers, nil, nulls, 0)), nil
}
