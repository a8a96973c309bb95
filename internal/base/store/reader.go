package store

import (
	"errors"
	"io"
	"slices"
	"sort"
)

const (
	// PieceBytes is the most that one request asks for. It takes about as long to transfer as the
	// request does to start.
	PieceBytes = 4 << 20
	// A read that nothing prepared for asks for leastBytes, and for more each time that it goes on
	// where the last one ended.
	leastBytes, mostUnasked = 16 << 10, 4 * PieceBytes
)

// A Reader reads one version of an object through a cache.
type Reader struct {
	cache  *Cache
	object Object
	// pieces do not overlap, and are in order.
	pieces []*piece
}

// NewReader returns a reader of an object that has a version.
func (c *Cache) NewReader(object Object) *Reader { return &Reader{cache: c, object: object} }

// Prefetch starts to download those bytes of a range that are not at hand or under way.
func (r *Reader) Prefetch(part Range) {
	r.cache.mutex.Lock()
	defer r.cache.mutex.Unlock()
	r.request(part, 0)
}

// find returns the index of the first piece that ends after an offset.
func (r *Reader) find(offset int64) int {
	return sort.Search(len(r.pieces), func(i int) bool { return r.pieces[i].End > offset })
}

func (r *Reader) request(part Range, run int64) {
	begin, end := max(part.Begin, 0), min(part.End, r.object.Size)
	for at := r.find(begin); begin < end; at++ {
		stop := min(end, begin+PieceBytes)
		if at < len(r.pieces) {
			stop = min(stop, r.pieces[at].Begin)
		}
		if stop > begin {
			run += stop - begin
			p := &piece{Range: Range{begin, stop}, reader: r, run: run, loaded: make(chan struct{})}
			r.pieces = slices.Insert(r.pieces, at, p)
			r.cache.loading.Go(func() { r.cache.load(p) })
		}
		begin = r.pieces[at].End
	}
}

func (r *Reader) remove(p *piece) {
	if at := r.find(p.Begin); at < len(r.pieces) && r.pieces[at] == p {
		r.pieces = slices.Delete(r.pieces, at, at+1)
	}
}

// pieceAt returns the piece with the first byte of a range, and asks for the range if there is none.
func (r *Reader) pieceAt(part Range) *piece {
	r.cache.mutex.Lock()
	defer r.cache.mutex.Unlock()
	at := r.find(part.Begin)
	if at == len(r.pieces) || r.pieces[at].Begin > part.Begin {
		var run int64
		if at > 0 && r.pieces[at-1].End == part.Begin {
			run = r.pieces[at-1].run
		}
		size := min(max(part.End-part.Begin, leastBytes, run), mostUnasked)
		end := part.Begin + size
		if at < len(r.pieces) {
			end = min(end, r.pieces[at].Begin)
		}
		r.request(Range{part.Begin, end}, run)
	}
	return r.pieces[at]
}

// ReadAt implements [io.ReaderAt].
func (r *Reader) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("negative offset")
	}
	end, done := min(offset+int64(len(buffer)), r.object.Size), 0
	for offset < end {
		p := r.pieceAt(Range{offset, end})
		size := int(min(p.End, end) - offset)
		if err := r.cache.copy(buffer[done:done+size], p, offset); err != nil {
			return done, err
		}
		done, offset = done+size, offset+int64(size)
	}
	if done < len(buffer) {
		return done, io.EOF
	}
	return done, nil
}

// Stream returns the bytes in order, for one reading. It downloads ahead, and keeps nothing behind.
func (r *Reader) Stream() io.Reader { return &stream{reader: r} }

type stream struct {
	reader *Reader
	offset int64
}

func (s *stream) Read(buffer []byte) (int, error) {
	const piecesAhead = 4
	// A caller may only want to see how the bytes start.
	if s.offset > 0 {
		s.reader.Prefetch(Range{s.offset, (s.offset/PieceBytes + piecesAhead) * PieceBytes})
	}
	size, err := s.reader.ReadAt(buffer, s.offset)
	s.offset += int64(size)
	s.reader.forget(s.offset)
	return size, err
}

// forget drops the pieces that end before an offset.
func (r *Reader) forget(offset int64) {
	r.cache.mutex.Lock()
	defer r.cache.mutex.Unlock()
	done := r.find(offset)
	for _, p := range r.pieces[:done] {
		r.cache.leaveMemory(p)
	}
	r.pieces = slices.Delete(r.pieces, 0, done)
}
