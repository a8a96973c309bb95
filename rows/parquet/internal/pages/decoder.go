package pages

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

var rarerEncodings = map[format.Encoding]encoding.Encoding{
	format.DeltaBinaryPacked: &delta.BinaryPackedEncoding{}, format.DeltaLengthByteArray: &delta.LengthByteArrayEncoding{},
	format.DeltaByteArray: &delta.ByteArrayEncoding{}, format.ByteStreamSplit: &bytestreamsplit.Encoding{}, format.ALP: &alp.Encoding{},
}

// A decoder has the library decode a page in one of the rarer encodings, and lays it out plainly.
type decoder struct {
	plain, texts []byte
	offsets      []uint32
}

func (d *decoder) decode(name format.Encoding, leaf *Leaf, src []byte) (_ []byte, err error) {
	e := rarerEncodings[name]
	switch {
	case e == nil:
		return nil, fmt.Errorf("the Parquet encoding %s cannot be read", name)
	case len(src) == 0:
		return nil, nil
	}
	switch leaf.Stored {
	case format.Int32:
		if name == format.DeltaBinaryPacked {
			// DuckDB writes the differences of unsigned values in more than 32 bits.
			d.plain, err = decodeNumbers(e.DecodeInt64, d.plain, src)
			d.plain = lowHalves(d.plain)
		} else {
			d.plain, err = decodeNumbers(e.DecodeInt32, d.plain, src)
		}
	case format.Int64:
		d.plain, err = decodeNumbers(e.DecodeInt64, d.plain, src)
	case format.Float:
		d.plain, err = decodeNumbers(e.DecodeFloat, d.plain, src)
	case format.Double:
		d.plain, err = decodeNumbers(e.DecodeDouble, d.plain, src)
	case format.FixedLenByteArray:
		d.plain, err = e.DecodeFixedLenByteArray(d.plain[:0], src, leaf.Length)
	case format.ByteArray:
		d.texts, d.offsets, err = e.DecodeByteArray(d.texts[:0], src, d.offsets[:0])
		d.plain = d.plain[:0]
		for i := 1; i < len(d.offsets) && err == nil; i++ {
			text := d.texts[d.offsets[i-1]:d.offsets[i]]
			d.plain = append(binary.LittleEndian.AppendUint32(d.plain, uint32(len(text))), text...)
		}
	default:
		return nil, errDamaged
	}
	if err != nil {
		return nil, fmt.Errorf("damaged Parquet data: %w", err)
	}
	return d.plain, nil
}

func decodeNumbers[T int32 | int64 | float32 | float64](decode func(dst []T, src []byte) ([]T, error), dst, src []byte) ([]byte, error) {
	numbers, err := decode(arrow.GetData[T](dst[:cap(dst)])[:0], src)
	return arrow.GetBytes(numbers), err
}

// lowHalves cuts values of 64 bits to 32, in place.
func lowHalves(plain []byte) []byte {
	narrow := arrow.GetData[int32](plain)
	for i, wide := range arrow.GetData[int64](plain) {
		narrow[i] = int32(wide)
	}
	return plain[:len(plain)/2]
}

// cutLevels returns the levels at the start of a page of version 1, which has so many.
func cutLevels(data []byte, name format.Encoding, greatest, count int) (_ runs, rest []byte, err error) {
	width := bits.Len(uint(greatest))
	if greatest == 0 {
		return runs{}, data, nil
	}
	if size := (count*width + 7) / 8; name == format.BitPacked && size <= len(data) {
		levels, err := (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(nil, data[:size])
		if err == nil {
			levels, err = (&rle.Encoding{BitWidth: width}).EncodeLevels(nil, levels)
		}
		return runs{data: levels, width: uint(width)}, data[size:], err
	}
	if name != format.RLE {
		return runs{}, nil, errDamaged
	}
	levels, rest, ok := cutSized(data)
	if !ok {
		return runs{}, nil, errDamaged
	}
	return runs{data: levels, width: uint(width)}, rest, nil
}

// cutSized returns the bytes that follow their length.
func cutSized(data []byte) (sized, rest []byte, ok bool) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], true
}
