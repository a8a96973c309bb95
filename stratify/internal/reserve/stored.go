package reserve

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Append appends a segment's bytes: its numbers of rows and of bytes of text, each column of numbers
// in little-endian order, and the text.
func (s *Segment) Append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(s.strata)))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(s.text)))
	for _, column := range s.columns() {
		dst, _ = binary.Append(dst, binary.LittleEndian, column) // These have a fixed size.
	}
	return append(dst, s.text...)
}

func (s *Segment) columns() []any {
	columns := []any{s.strata, s.luck, s.chance, s.ends}
	for _, values := range s.values {
		columns = append(columns, values)
	}
	return columns
}

var errDamaged = errors.New("some rows are damaged")

// ReadSegment reads what [Segment.Append] wrote, for so many aggregates. The text stays
// in the memory of data.
func ReadSegment(data []byte, aggregates int) (*Segment, error) {
	const headBytes, rowBytes, valueBytes = 16, 20, 8
	if len(data) < headBytes {
		return nil, errDamaged
	}
	rows, textBytes := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])
	data = data[headBytes:]
	size := uint64(len(data))
	if rows == 0 || rows > size || textBytes > size || rows*uint64(rowBytes+valueBytes*aggregates)+textBytes != size {
		return nil, errDamaged
	}
	s := &Segment{strata: make([]int32, rows), luck: make([]float32, rows), chance: make([]float32, rows), ends: make([]int64, rows)}
	for range aggregates {
		s.values = append(s.values, make([]float64, rows))
	}
	for _, column := range s.columns() {
		used, _ := binary.Decode(data, binary.LittleEndian, column) // The size has been checked.
		data = data[used:]
	}
	s.text = data
	if !s.isSound() {
		return nil, errDamaged
	}
	return s, nil
}

func (s *Segment) isSound() bool {
	for row, luck := range s.luck {
		if !(luck >= 0 && luck < s.chance[row] && s.chance[row] <= 1) {
			return false
		}
	}
	return s.ends[0] >= 0 && slices.IsSorted(s.ends) && s.ends[len(s.ends)-1] == int64(len(s.text))
}

// AreWithin reports whether all rows belong to one of so many strata.
func (r Rows) AreWithin(strata int) bool {
	return !slices.ContainsFunc(r, func(s *Segment) bool { return slices.Min(s.strata) < 0 || int(slices.Max(s.strata)) >= strata })
}
