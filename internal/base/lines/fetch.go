package lines

import (
	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/table"
)

// These bound the segments of a whole index to 2 MB for up to 64 GB of text.
const (
	maxSegments     = 1 << 18
	minSegmentBytes = 2 << 10
)

// segments cut the text of a split into pieces of equally many rows.
type segments struct {
	start    int64
	rowsEach int
	list     []segment
}

type segment struct {
	end uint32 // from the start of the split's rows
	// hash proves that a second reading sees the same text.
	hash uint32
}

// cutSegments returns the memo of one of so many splits, whose rows the chunk has indexed.
func cutSegments(chunk Chunk, data []byte, start int64, splits int) *segments {
	count := chunk.Len()
	segmentBytes := max(int64(splits)*int64(len(data))/maxSegments, minSegmentBytes)
	s := &segments{start: start, rowsEach: int(max(1, int64(count)*segmentBytes/int64(len(data))))}
	s.list = make([]segment, (count+s.rowsEach-1)/s.rowsEach)
	begin := 0
	for i := range s.list {
		end := len(data)
		if next := (i + 1) * s.rowsEach; next < count {
			_, end = chunk.Raw(next)
		}
		s.list[i] = segment{uint32(end), uint32(xxh3.Hash(data[begin:end]))}
		begin = end
	}
	return s
}

// bounds returns the bytes of the segment that holds a row.
func (s *segments) bounds(row int) (begin, end int64) {
	at := row / s.rowsEach
	begin, end = s.start, s.start+int64(s.list[at].end)
	if at > 0 {
		begin += int64(s.list[at-1].end)
	}
	return begin, end
}

// A gap of up to bridgedBytes takes less time to read than another call would.
const bridgedBytes = 16 << 10

// reach returns how far to read for the first of some rows, and those that follow closely.
func (s *segments) reach(rows []int) int64 {
	_, reach := s.bounds(rows[0])
	for _, later := range rows[1:] {
		begin, end := s.bounds(later)
		if begin > reach+bridgedBytes {
			break
		}
		reach = end
	}
	return reach
}

func (r *reader) Fetch(_ table.Split, memo any, rows []int, visit func(table.Chunk, int)) error {
	s := memo.(*segments)
	loaded, scanned := int64(-1), int64(-1)
	for i, row := range rows {
		begin, end := s.bounds(row)
		if end > loaded {
			loaded = s.reach(rows[i:])
			if err := r.load(begin, loaded); err != nil {
				return err
			}
		}
		if begin != scanned {
			text := r.buffer[begin-r.base : end-r.base]
			if uint32(xxh3.Hash(text)) != s.list[row/s.rowsEach].hash {
				return r.file.ChangedError()
			}
			r.chunk.Scan(text, len(text))
			scanned = begin
		}
		visit(r.chunk, row%s.rowsEach)
	}
	return nil
}
