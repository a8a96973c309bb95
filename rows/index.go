package rows

import (
	"github.com/zeebo/xxh3"
)

// An Index remembers where a fold found the rows of files, so that some can be read again
// without the rest. The fold fills the one in its [Query].
type Index struct {
	files        *Files
	segmentBytes int64
	splits       []indexedSplit
}

// These bound an index to 2 MB for up to 64 GB of text, and to 64 MB in all.
const (
	maxSegments      = 1 << 18
	maxIndexedSplits = 1 << 20
	minSegmentBytes  = 2 << 10
)

// An indexedSplit of text is cut into segments of equally many rows.
type indexedSplit struct {
	start       Cursor
	segmentRows int
	segments    []segment
}

type segment struct {
	end uint32 // from the start of the split's rows
	// hash proves that a second reading sees the same text.
	hash uint32
}

// NewIndex returns an empty index, or nil if the source is not files, or is too large.
func NewIndex(source Source) *Index {
	files, ok := source.(*Files)
	if !ok || files.SplitCount() > maxIndexedSplits {
		return nil
	}
	size := int64(files.SplitCount()) * files.splitBytes
	return &Index{files, max(size/maxSegments, minSegmentBytes), make([]indexedSplit, files.SplitCount())}
}

// Covers reports whether x was made for source.
func (x *Index) Covers(source Source) bool { return source == Source(x.files) }

func (s *Sink) indexStart(start Cursor) {
	if index := s.fold.query.Index; index != nil {
		index.splits[s.index].start = start
	}
}

// addText cuts a split's text, whose rows t has indexed, into segments.
func (x *Index) addText(index int64, t table, data []byte) {
	split, count := &x.splits[index], t.rowCount()
	if count == 0 {
		return
	}
	split.segmentRows = int(max(1, int64(count)*x.segmentBytes/int64(len(data))))
	split.segments = make([]segment, (count+split.segmentRows-1)/split.segmentRows)
	begin := 0
	for i := range split.segments {
		end := len(data)
		if next := (i + 1) * split.segmentRows; next < count {
			_, end = t.raw(next)
		}
		split.segments[i], begin = segment{uint32(end), uint32(xxh3.Hash(data[begin:end]))}, end
	}
}

// bounds returns the bytes of the segment that holds a row.
func (s *indexedSplit) bounds(row int) (begin, end int64) {
	at := row / s.segmentRows
	if begin, end = s.start.Offset, s.start.Offset+int64(s.segments[at].end); at > 0 {
		begin += int64(s.segments[at-1].end)
	}
	return begin, end
}
