// Package arrow reads and writes Arrow IPC, as files (.arrow, .feather) and as streams.
package arrow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/arrowcheck"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/files"
)

const (
	fileMagic   = "ARROW1\x00\x00"
	streamMagic = "\xff\xff\xff\xff"
	damaged     = "Arrow data"
)

// A part of the file format has a split for each record. A stream has no index, and is one split.
type part struct {
	file     *files.File
	schema   *table.Schema
	isStream bool
	splits   int
}

// Open is the [files.Format] of Arrow IPC.
func Open(file *files.File, options table.Options) (_ files.Part, err error) {
	defer fault.Recover(&err, damaged)
	p := &part{file: file, isStream: file.HasPrefix(streamMagic), splits: 1}
	var schema *arrow.Schema
	switch {
	case p.isStream:
		stream, err := p.openStream()
		if err != nil {
			return nil, explain("stream", err)
		}
		schema = stream.Schema()
	case file.HasPrefix(fileMagic) || file.HasExtension(".arrow", ".arrows", ".feather") && file.Size > 0:
		records, err := p.openFile()
		if err != nil {
			return nil, explain("file", err)
		}
		schema, p.splits = records.Schema(), records.NumRecords()
	default:
		return nil, nil
	}
	fields, err := value.FieldsOf(schema.Fields())
	if err != nil {
		return nil, err
	}
	p.schema, err = table.DeclaredSchema(table.Arrow, fields, options.Rules)
	return p, err
}

// explain tells a type that Arrow's library lacks from damage, which only its words do.
func explain(form string, err error) error {
	if text := err.Error(); strings.Contains(text, "decimal bitwidth") || strings.Contains(text, "more than 64 bits") {
		return errors.New("a column is a decimal32, a decimal64 or an integer of 128 bits, which cannot be read; cast it to decimal128")
	}
	return fmt.Errorf("not a whole Arrow %s: %w", form, err)
}

// A boundedAllocator panics at a size that only damage explains. That can be recovered from, and
// running out of memory cannot.
type boundedAllocator struct {
	memory.Allocator
	most int64
}

func (p *part) allocator() ipc.Option {
	const bestCompression, largestUnpacked, padding = 1 << 15, 8 << 30, 64
	most := max(p.file.Size, min(p.file.Size*bestCompression, largestUnpacked)) + padding
	return ipc.WithAllocator(boundedAllocator{memory.DefaultAllocator, most})
}

func (a boundedAllocator) Allocate(size int) []byte {
	if int64(size) > a.most {
		panic(fmt.Sprintf("a buffer claims to have %d bytes", size))
	}
	return a.Allocator.Allocate(size)
}

func (p *part) section() *io.SectionReader { return io.NewSectionReader(p.file, 0, p.file.Size) }

func (p *part) openFile() (*ipc.FileReader, error) {
	if err := arrowcheck.File(p.section()); err != nil {
		return nil, err
	}
	return ipc.NewFileReader(p.section(), p.allocator())
}

// endOfStream is how a writer ends a stream. Without it, one that was cut between records would
// pass for whole.
const endOfStream = streamMagic + "\x00\x00\x00\x00"

func (p *part) openStream() (*ipc.Reader, error) {
	end := make([]byte, len(endOfStream))
	if _, err := p.file.ReadAt(end, max(p.file.Size-int64(len(end)), 0)); err != nil || string(end) != endOfStream {
		return nil, errors.New("it lacks the end marker that closing the writer adds")
	}
	if err := arrowcheck.Stream(p.section()); err != nil {
		return nil, err
	}
	return ipc.NewReader(p.section(), p.allocator())
}

func (p *part) Schema() *table.Schema { return p.schema }

func (p *part) SplitCount() int { return p.splits }

func (p *part) Split(nth int) (begin, end int64) { return int64(nth), int64(nth) + 1 }

// An offset has a record's number in its high bits, and a row of the record in the low ones.
const rowBits = 32

func (p *part) Describe(offset int64) string {
	return fmt.Sprintf("record %d, row %d", offset>>rowBits+1, offset&(1<<rowBits-1)+1)
}

func (p *part) Layout() string { return "Arrow" }

func (p *part) NewReader(feed *table.Feed, view files.View) files.Reader {
	return &reader{part: p, feed: feed, view: view}
}

type reader struct {
	part    *part
	feed    *table.Feed
	view    files.View
	records *ipc.FileReader
	chunk   table.ArrayChunk
}

func (r *reader) Close() {}

// each passes a split's records to visit, with the offset of the first row, and returns their hash.
func (r *reader) each(split table.Split, visit func(rows int, offset int64) error) (hash uint64, err error) {
	defer fault.Recover(&err, damaged)
	take := func(record arrow.Record, number int64) error {
		for _, column := range record.Columns() {
			hash = hashData(hash, column.Data())
		}
		r.chunk.Start(r.view.Types, r.view.Columns(func(field int) (table.ColumnReader, error) {
			return table.NewArrayReader(record.Column(field)), nil
		}))
		return visit(int(record.NumRows()), number<<rowBits)
	}
	if r.part.isStream {
		err = r.eachOfStream(take)
		return hash, err
	}
	if r.records == nil {
		if r.records, err = r.part.openFile(); err != nil {
			return 0, r.feed.ErrorAt(0, err)
		}
	}
	record, err := r.records.RecordAt(int(split.Begin))
	if err != nil {
		return 0, r.feed.ErrorAt(split.Begin<<rowBits, err)
	}
	err = take(record, split.Begin)
	return hash, err
}

func (r *reader) eachOfStream(take func(record arrow.Record, number int64) error) error {
	stream, err := r.part.openStream()
	if err != nil {
		return r.feed.ErrorAt(0, err)
	}
	defer stream.Release()
	number := int64(0)
	for ; stream.Next(); number++ {
		if err := take(stream.Record(), number); err != nil {
			return err
		}
	}
	if err := stream.Err(); err != nil {
		return r.feed.ErrorAt(number<<rowBits, err)
	}
	return nil
}

func hashData(hash uint64, data arrow.ArrayData) uint64 {
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			hash = table.Mix(hash, int64(xxh3.Hash(buffer.Bytes())))
		}
	}
	for _, child := range data.Children() {
		hash = hashData(hash, child)
	}
	if dictionary, _ := data.Dictionary().(*array.Data); dictionary != nil {
		hash = hashData(hash, dictionary)
	}
	return hash
}

func (r *reader) Read(ctx context.Context, split table.Split) error {
	// The next split waits until this one has counted its rows, which a stream does only at its end.
	var next table.Cursor
	var err error
	if r.part.isStream {
		if next, err = r.feed.AwaitStart(0, true); err != nil {
			return err
		}
	}
	hash, err := r.each(split, func(rows int, offset int64) (err error) {
		position := next.Row
		if next.Row += int64(rows); !r.part.isStream {
			position, err = r.feed.TakePositions(int64(rows))
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		return r.chunk.Emit(r.feed, rows, position, offset)
	})
	if err == nil && r.part.isStream {
		r.feed.PassEnd(next)
	}
	r.feed.AddFingerprint(table.Mix(hash, split.Begin))
	r.feed.Remember(hash)
	return err
}

func (r *reader) Fetch(split table.Split, memo any, rows []int, visit func(table.Chunk, int)) error {
	first := 0
	hash, err := r.each(split, func(count int, offset int64) error {
		var within []int
		for ; len(rows) > 0 && rows[0] < first+count; rows = rows[1:] {
			within = append(within, rows[0]-first)
		}
		first += count
		return r.chunk.Visit(r.feed, within, offset, visit)
	})
	if err == nil && hash != memo.(uint64) {
		return r.part.file.ChangedError()
	}
	return err
}
