package lines

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/csvscan"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
)

// slackBytes is read beyond a split, to finish its last row.
const slackBytes = 2 << 10

// A reader reads byte ranges of one file. A split owns the rows that start within it. Since a
// line end may lie inside quotes, the reader guesses where the first is, scans, and then checks
// the guess against where the split before ended.
type reader struct {
	file  *File
	feed  *table.Feed
	chunk Chunk
	rules table.Rules

	buffer []byte
	base   int64 // the file offset of buffer[0]
	// wary is set once a guess was wrong: the file has line ends within quotes.
	wary      bool
	validator csvscan.Validator
}

// spareBuffers passes a worker's memory from one file to the next.
var spareBuffers sync.Pool

func (r *reader) Close() { spareBuffers.Put(new(r.buffer)) }

func (r *reader) Read(_ context.Context, split table.Split) error {
	if err := r.load(max(split.Begin-1, 0), max(split.End+slackBytes, r.file.blockAt(split.End))); err != nil {
		return err
	}
	r.feed.AddFingerprint(r.hashBlocks(split))
	isFirst, guess := split.Begin == r.file.Begin, split.Begin
	if !isFirst {
		guess = r.guessStart(split)
	}
	size := r.scan(guess, split.End)
	start, err := r.feed.AwaitStart(guess, isFirst)
	if err != nil {
		return err
	}
	if start.Offset != guess {
		r.wary = true
		size = r.scan(start.Offset, split.End)
	}
	for size < 0 {
		if err := r.extend(start.Offset, split.End); err != nil {
			return err
		}
		size = r.scan(start.Offset, split.End)
	}
	r.feed.PassEnd(table.Cursor{Offset: start.Offset + int64(size), Row: start.Row + int64(r.chunk.Len())})
	if split.End == r.file.Stop {
		r.file.rest.Store(start.Offset + int64(size))
	}
	if size == 0 {
		return nil
	}
	return r.deliver(r.buffer[start.Offset-r.base:][:size], start)
}

// The fingerprint adds up the hashes of blocks, which are the same however the file is split.
const blockBytes = 16 << 10

// blockAt returns the start of the first block at or after an offset.
func (f *File) blockAt(offset int64) int64 {
	return f.Begin + (offset-f.Begin+blockBytes-1)/blockBytes*blockBytes
}

// hashBlocks hashes the blocks that start in a split.
func (r *reader) hashBlocks(split table.Split) (total uint64) {
	for begin := r.file.blockAt(split.Begin); begin < split.End; begin += blockBytes {
		end := min(begin+blockBytes, r.file.End)
		total += table.Mix(xxh3.Hash(r.buffer[begin-r.base:end-r.base]), begin)
	}
	return total
}

func (r *reader) load(begin, end int64) (err error) {
	r.base = begin
	r.buffer, err = r.file.Read(r.buffer, begin, end)
	return err
}

func (r *reader) scan(start, stop int64) int {
	if start >= stop {
		return r.chunk.Scan(nil, 0)
	}
	return r.chunk.Scan(r.buffer[start-r.base:], int(stop-start))
}

// guessStart returns the start of the first line in the split or, in a file with quoted line
// ends, of the first of a few lines from which good rows follow.
func (r *reader) guessStart(split table.Split) int64 {
	const probeBytes, probes = 2 << 10, 16
	first := r.nextLine(split.Begin)
	if !r.wary {
		return first
	}
	for start, tries := first, 0; start < split.End && tries < probes; start, tries = r.nextLine(start+1), tries+1 {
		if r.scan(start, min(start+probeBytes, split.End)) >= 0 && len(r.chunk.Findings().Bad) == 0 {
			return start
		}
	}
	return first
}

// nextLine returns the first offset at or after from that follows a line end.
func (r *reader) nextLine(from int64) int64 {
	return r.base + int64(r.chunk.NextLine(r.buffer, int(from-1-r.base)))
}

// extend reads further, for a last row that is longer than the slack.
func (r *reader) extend(start, stop int64) error {
	loaded, longest := r.base+int64(len(r.buffer)), int64(r.rules.MaxRowBytes)
	last := start + int64(r.unfinishedRow(r.buffer[start-r.base:]))
	row := r.buffer[last-r.base:]
	var err error
	switch {
	case loaded >= r.file.End && bytes.IndexByte(row, '"') < 0:
		err = fmt.Errorf("the last line end is escaped: %s", fault.Excerpt(row))
	case loaded >= r.file.End:
		err = fmt.Errorf("a quote is opened and never closed: %s", fault.Excerpt(row))
	case loaded-last > longest:
		err = r.rules.RowTooLong()
	default:
		return r.load(r.base, min(stop+4*(loaded-stop), last+longest+slackBytes))
	}
	if curer, ok := r.chunk.(Curer); ok {
		err = &fault.Error{Err: err, Cure: curer.CureUnfinished(row)}
	}
	return r.feed.ErrorAt(last, err)
}

// unfinishedRow returns where the row starts that the last scan could not finish.
func (r *reader) unfinishedRow(data []byte) int {
	end, bad := 0, r.chunk.Findings().Bad
	if count := r.chunk.Len(); count > 0 {
		text, offset := r.chunk.Raw(count - 1)
		end = offset + len(text)
	}
	if len(bad) > 0 {
		end = max(end, bad[len(bad)-1].End)
	}
	return len(data) - len(bytes.TrimLeft(data[end:], "\r\n"))
}

func (r *reader) deliver(data []byte, start table.Cursor) error {
	found := r.chunk.Findings()
	// A second reading is held to the first by its fingerprint.
	if !found.ASCII && !r.feed.Query().Sparse && !r.validator.Valid(data) {
		at, err := CheckUTF8(data)
		return r.feed.ErrorAt(start.Offset+int64(at), err)
	}
	if len(data) > r.rules.MaxRowBytes {
		for row := range r.chunk.Len() {
			if text, offset := r.chunk.Raw(row); len(text) > r.rules.MaxRowBytes {
				return r.feed.ErrorAt(start.Offset+int64(offset), r.rules.RowTooLong())
			}
		}
	}
	if splits := r.feed.IndexedSplits(); splits > 0 && r.chunk.Len() > 0 {
		r.feed.Remember(cutSegments(r.chunk, data, start.Offset, splits))
	}
	r.countOmitted(found, start.Offset, start.Offset+int64(len(data)))
	if err := r.feed.Accept(found, data, func(offset int) int64 { return start.Offset + int64(offset) }); err != nil {
		return err
	}
	return r.feed.Emit(&table.Frame{Chunk: r.chunk, FirstPosition: start.Row, Base: start.Offset})
}
