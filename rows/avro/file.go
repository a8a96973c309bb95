package avro

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/wire"
	"example.com/strata/rows/files"
)

const (
	magic     = "Obj\x01"
	syncBytes = 16
	// splitBytes is small, since a compressed block may hold twenty times its size.
	splitBytes = 1 << 20
	// mostBlockBytes bounds a block, as it is stored and once it is decompressed.
	mostBlockBytes = 512 << 20
)

// A part is an Avro file. Its offsets count bytes, and a split has the blocks that start in it.
type part struct {
	file    *files.File
	schema  *table.Schema
	columns *wire.Table
	codec   string
	sync    [syncBytes]byte
	// begin is where the first block starts.
	begin, splitBytes int64
}

// Open is the [files.Format] of Avro.
func Open(file *files.File, options table.Options) (files.Part, error) {
	if !file.HasPrefix(magic) {
		if file.HasExtension(".avro") && file.Size > 0 {
			return nil, errors.New("not an Avro file: it does not start with a schema, as single messages do not")
		}
		return nil, nil
	}
	p := &part{file: file, splitBytes: cmp.Or(options.SplitBytes, splitBytes)}
	metadata, err := p.readHeader()
	if err != nil {
		return nil, fmt.Errorf("not a whole Avro file: %w", err)
	}
	if p.codec = cmp.Or(metadata["avro.codec"], "null"); codecs[p.codec] == nil {
		return nil, fmt.Errorf("the Avro codec %s cannot be read; write the file with snappy, deflate or zstandard", fault.Excerpt(p.codec))
	}
	layout, err := NewLayout(metadata["avro.schema"])
	if err != nil {
		return nil, fmt.Errorf("its Avro schema: %w", err)
	}
	if p.columns = wire.Join(layout); len(p.columns.Fields) == 0 {
		return nil, errors.New("its Avro schema has no fields")
	}
	p.schema, err = table.DeclaredSchema(table.Avro, p.columns.Fields, options.Rules)
	return p, err
}

func (p *part) readHeader() (map[string]string, error) {
	section := io.NewSectionReader(p.file, int64(len(magic)), p.file.Size-int64(len(magic)))
	r := bufio.NewReader(section)
	var err error
	readLong := func() (number int64) {
		if err == nil {
			number, err = binary.ReadVarint(r)
		}
		return number
	}
	readString := func() string {
		size := readLong()
		if err != nil || size < 0 || size > min(p.file.Size, mostBlockBytes) {
			err = cmp.Or(err, io.ErrUnexpectedEOF)
			return ""
		}
		text := make([]byte, size)
		_, err = io.ReadFull(r, text)
		return string(text)
	}
	metadata := map[string]string{}
	for count := readLong(); count != 0 && err == nil; count = readLong() {
		if count < 0 {
			readLong() // the size of these entries
		}
		for left := max(count, -count); left > 0 && err == nil; left-- {
			key := readString()
			metadata[key] = readString()
		}
	}
	if err == nil {
		_, err = io.ReadFull(r, p.sync[:])
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("its header is cut short")
	}
	read, _ := section.Seek(0, io.SeekCurrent) // Asking cannot fail.
	p.begin = int64(len(magic)) + read - int64(r.Buffered())
	return metadata, err
}

func (p *part) Schema() *table.Schema { return p.schema }

func (p *part) SplitCount() int {
	return int((p.file.Size - p.begin + p.splitBytes - 1) / p.splitBytes)
}

func (p *part) Split(nth int) (begin, end int64) {
	begin = p.begin + int64(nth)*p.splitBytes
	return begin, min(begin+p.splitBytes, p.file.Size)
}

// The offset of a row has that of its block in its high bits, and its number there in the low ones.
const (
	rowBits = 24
	// mostBlockRows also bounds a block of records that take no bytes.
	mostBlockRows = 1 << rowBits
)

func (p *part) Describe(offset int64) string {
	return fmt.Sprintf("block at byte %d, record %d", offset>>rowBits, offset&(mostBlockRows-1)+1)
}

func (p *part) Layout() string { return "Avro" }

func (p *part) NewReader(feed *table.Feed, view files.View) files.Reader {
	constants := make([][]byte, len(view.Order))
	for column := range constants {
		if constant := view.Constant(column); constant != nil {
			constants[column] = constant.Text
		}
	}
	return &reader{part: p, feed: feed, chunk: p.columns.View(view.Order, view.Types, constants).NewChunk(feed.Columns())}
}
