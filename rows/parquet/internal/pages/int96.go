package pages

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
)

// An INT96 timestamp is a Julian day and its nanoseconds. No one Arrow type has both its years and
// its digits, so a column's values decide: microseconds, else nanoseconds, else text.

const secondsPerDay = 24 * 60 * 60

// splitInt96 returns the seconds from 1970 to the start of the day, and the nanoseconds from there.
func splitInt96(stored []byte) (seconds, nanos int64) {
	const julianDayOfEpoch = 2_440_588
	day := int64(int32(binary.LittleEndian.Uint32(stored[8:])))
	return (day - julianDayOfEpoch) * secondsPerDay, int64(binary.LittleEndian.Uint64(stored))
}

func int96Converter(t *value.Type) converter {
	if t.Kind == value.Text {
		return func(dst, stored []byte) []byte {
			return time.Unix(splitInt96(stored)).UTC().AppendFormat(dst, time.RFC3339Nano)
		}
	}
	perSecond := int64(math.Pow10(t.Scale))
	return func(dst, stored []byte) []byte {
		seconds, nanos := splitInt96(stored)
		return binary.LittleEndian.AppendUint64(dst, uint64(seconds*perSecond+nanos/(1e9/perSecond)))
	}
}

// Int96Type reads all chunks of an INT96 leaf, and returns a type that holds each of its values.
func Int96Type(leaf Leaf, chunks []Chunk) (value.Type, error) {
	leaf.Stored, leaf.Length, leaf.Type = format.FixedLenByteArray, storedSizes[format.Int96], value.Type{Kind: value.Binary}
	var column Column
	fits := int96Fit{micros: true, nanos: true}
	for i := range chunks {
		column.Open(&leaf, &chunks[i], true)
		for seen := 1; column.Left() > 0; { // The first value is null.
			window, err := column.Read(int(min(column.Left(), table.BatchRows)))
			if err != nil {
				return value.Type{}, err
			}
			values := window.Values.(*array.Binary)
			for at := seen; at < values.Len(); at++ {
				fits.add(values.Value(at))
			}
			seen = window.Shared
		}
	}
	switch {
	case fits.micros:
		return value.Type{Kind: value.Timestamp, Scale: value.Micros}, nil
	case fits.nanos:
		return value.Type{Kind: value.Timestamp, Scale: value.Nanos}, nil
	}
	return value.TextType, nil
}

// An int96Fit says which units hold all values so far.
type int96Fit struct{ micros, nanos bool }

func (f *int96Fit) add(stored []byte) {
	instant := time.Unix(splitInt96(stored))
	moment := value.Moment{Seconds: instant.Unix(), Nanos: int64(instant.Nanosecond())}
	_, fitsMicros := moment.Ticks(value.Micros)
	_, fitsNanos := moment.Ticks(value.Nanos)
	f.micros, f.nanos = f.micros && fitsMicros, f.nanos && fitsNanos
}
