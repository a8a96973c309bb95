package pages

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/value"
)

// A converter appends a stored value as Arrow has it.
type converter func(dst, stored []byte) []byte

// layoutOf returns the Arrow type in which a leaf's values are given, and how they get there.
func layoutOf(leaf *Leaf) (arrow.DataType, converter) {
	t := &leaf.Type
	kind := t.Arrow()
	switch {
	case leaf.Stored == format.Int96:
		return kind, int96Converter(t)
	case t.Kind == value.Null:
		return arrow.BinaryTypes.String, func(dst, _ []byte) []byte { return dst }
	case t.Kind == value.Integer && t.Bits < 32:
		return kind, func(dst, stored []byte) []byte { return append(dst, stored[:t.Bits/8]...) }
	case t.Kind == value.Decimal:
		isBigEndian := leaf.Stored != format.Int32 && leaf.Stored != format.Int64
		return kind, widener(kind.(arrow.FixedWidthDataType).Bytes(), isBigEndian)
	case t.Kind == value.Float && leaf.Stored == format.FixedLenByteArray:
		return arrow.FixedWidthTypes.Float16, nil
	case t.Kind == value.Interval:
		return kind, appendInterval
	}
	return kind, nil
}

// widener turns a signed integer of any size into a little-endian one of that width.
func widener(width int, isBigEndian bool) converter {
	return func(dst, stored []byte) []byte {
		start := len(dst)
		dst = append(dst, stored...)
		if isBigEndian {
			slices.Reverse(dst[start:])
		}
		var sign byte
		if len(stored) > 0 && int8(dst[len(dst)-1]) < 0 {
			sign = 0xff
		}
		for len(dst) < start+width {
			dst = append(dst, sign)
		}
		return dst[:start+width]
	}
}

// appendInterval keeps the months and the days, and turns the milliseconds into nanoseconds.
func appendInterval(dst, stored []byte) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, stored[:8]...), 1e6*uint64(binary.LittleEndian.Uint32(stored[8:])))
}
