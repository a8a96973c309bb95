package avro

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/wire"
)

type reader struct {
	*part
	feed  *table.Feed
	chunk *wire.Chunk

	// buffer has the file's bytes from base on.
	buffer []byte
	base   int64
	blocks []block
}

// A block starts at an offset, and has its records from begin to end. The sync marker follows.
type block struct{ offset, begin, end, rows int64 }

// A memo says where a split's first block starts, and what its blocks hash to.
type memo struct {
	start int64
	hash  uint64
}

// headerBytes is the most that the two numbers before a block's records take.
const headerBytes = 2 * binary.MaxVarintLen64

func (r *reader) Close() {}

// load reads a split, with the marker before it and the header of a block at its very end.
func (r *reader) load(split table.Split) error {
	r.base, r.buffer = split.Begin-syncBytes, r.buffer[:0]
	return r.extend(split.End + headerBytes)
}

func (r *reader) extend(end int64) error {
	have, size := len(r.buffer), int(min(end, r.file.Size)-r.base)
	if size <= have {
		return nil
	}
	r.buffer = slices.Grow(r.buffer, size-have)[:size]
	_, err := r.file.ReadAt(r.buffer[have:], r.base+int64(have))
	return err
}

func (r *reader) errorAt(offset, row int64, err error) error {
	return r.feed.ErrorAt(offset<<rowBits+row, fmt.Errorf("the Avro file is damaged: %w", err))
}

// list finds the blocks that start in a split, given the first. It returns the cursor after them.
func (r *reader) list(split table.Split, next table.Cursor) (table.Cursor, error) {
	r.blocks = r.blocks[:0]
	for next.Offset < split.End {
		var size int64
		rows, at := readLong(r.buffer, int(next.Offset-r.base))
		if at >= 0 {
			size, at = readLong(r.buffer, at)
		}
		begin := r.base + int64(at)
		switch {
		case at < 0 || size > r.file.Size-begin-syncBytes:
			return next, r.errorAt(next.Offset, 0, errors.New("it ends within a block"))
		case uint64(rows) > mostBlockRows || uint64(size) > mostBlockBytes:
			return next, r.errorAt(next.Offset, 0, fmt.Errorf("a block claims %d records in %d bytes", rows, size))
		}
		r.blocks = append(r.blocks, block{next.Offset, begin, begin + size, rows})
		next = table.Cursor{Offset: begin + size + syncBytes, Row: next.Row + rows}
		if end := int(next.Offset - r.base); end <= len(r.buffer) && !bytes.HasSuffix(r.buffer[:end], r.sync[:]) {
			return next, r.errorAt(r.blocks[len(r.blocks)-1].offset, 0, errNoSync)
		}
	}
	return next, nil
}

var errNoSync = errors.New("a block does not end in the file's marker")

// complete reads the rest of the last block, and returns the hash of all.
func (r *reader) complete() (hash uint64, err error) {
	for _, b := range r.blocks {
		if err := r.extend(b.end + syncBytes); err != nil {
			return 0, err
		}
		if !bytes.HasPrefix(r.buffer[b.end-r.base:], r.sync[:]) {
			return 0, r.errorAt(b.offset, 0, errNoSync)
		}
		hash += table.Mix(xxh3.Hash(r.buffer[b.offset-r.base:b.end-r.base]), b.offset)
	}
	return hash, nil
}

func (r *reader) Read(ctx context.Context, split table.Split) error {
	if err := r.load(split); err != nil {
		return err
	}
	guess := split.End
	if at := bytes.Index(r.buffer, r.sync[:]); at >= 0 {
		guess = r.base + int64(at) + syncBytes
	}
	start, err := r.feed.AwaitStart(guess, split.Begin == r.begin)
	if err != nil {
		return err
	}
	end, err := r.list(split, start)
	if err != nil {
		return err
	}
	r.feed.PassEnd(end)
	hash, err := r.complete()
	r.feed.AddFingerprint(hash)
	r.feed.Remember(memo{start.Offset, hash})
	position := start.Row
	for _, b := range r.blocks {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			break
		}
		err = r.eachBatch(b, func(first int64) error {
			return r.chunk.Emit(r.feed, &table.Frame{FirstPosition: position + first, Base: b.offset<<rowBits + first})
		})
		position += b.rows
	}
	return err
}

// eachBatch fills the chunk with one part of a block after another, and calls visit with the
// number of the first row. After a damaged record nothing tells where the next one starts.
func (r *reader) eachBatch(b block, visit func(first int64) error) (err error) {
	c := r.chunk
	if c.Data, err = codecs[r.codec](c.Data[:0], r.buffer[b.begin-r.base:b.end-r.base]); err != nil {
		return r.errorAt(b.offset, 0, err)
	}
	at, rules := 0, r.feed.Schema().Rules.WithDefaults()
	for first := int64(0); first < b.rows; first += table.BatchRows {
		c.Truncate(0)
		for row := first; row < min(first+table.BatchRows, b.rows); row++ {
			end, err := c.Add(0, at, len(c.Data))
			if err != nil {
				return r.errorAt(b.offset, row, err)
			}
			if end-at > rules.MaxRowBytes {
				return r.feed.ErrorAt(b.offset<<rowBits+row, wire.TooLong(rules))
			}
			at = end
		}
		if err := visit(first); err != nil {
			return err
		}
	}
	if at < len(c.Data) {
		return r.errorAt(b.offset, max(b.rows-1, 0), errors.New("a block has bytes after its last record"))
	}
	return nil
}

func (r *reader) Fetch(split table.Split, noted any, rows []int, visit func(table.Chunk, int)) error {
	if err := r.load(split); err != nil {
		return err
	}
	_, listErr := r.list(split, table.Cursor{Offset: noted.(memo).start})
	if hash, err := r.complete(); listErr != nil || err != nil || hash != noted.(memo).hash {
		return r.file.ChangedError()
	}
	before := 0
	for _, b := range r.blocks {
		if len(rows) > 0 && rows[0] < before+int(b.rows) {
			err := r.eachBatch(b, func(first int64) error {
				for from := before + int(first); len(rows) > 0 && rows[0] < from+r.chunk.Len(); rows = rows[1:] {
					visit(r.chunk, rows[0]-from)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		before += int(b.rows)
	}
	return nil
}
