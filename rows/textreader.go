package rows

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"example.com/strata/rows/internal/csvscan"
)

const (
	// defaultSplitBytes keeps a split and its index within the second-level cache.
	defaultSplitBytes = 256 << 10
	// slackBytes is read beyond a split, to finish its last row.
	slackBytes = 2 << 10
)

// A textReader reads byte ranges of CSV and JSON Lines files. A split owns the rows that
// start within it. Since a line end may lie inside quotes, the reader guesses where the first
// is, scans, and then checks the guess against where the split before ended.
type textReader struct {
	files *Files
	sink  *Sink
	file  *file
	table textTable

	buffer []byte
	base   int64 // the file offset of buffer[0]
	// wary is set once a guess was wrong: the file has line ends within quotes.
	wary bool
}

func (r *textReader) Close() {}

func (r *textReader) Read(_ context.Context, split Split) error {
	r.use(r.files.files[split.Part])
	if err := r.load(max(split.Begin-1, 0), split.End+slackBytes); err != nil {
		return err
	}
	r.wary = r.wary || r.sink.fold.guesses
	first := split.Begin == r.file.dataStart
	start := split.Begin
	if !first {
		start = r.guessStart(split)
	}
	size := r.scan(start, split.End)
	from, err := r.sink.awaitStart()
	if err != nil {
		return err
	}
	if !first && from.Offset == unknownOffset {
		r.sink.fold.guess = start
	} else if !first && from.Offset != start {
		start, r.wary = from.Offset, true
		size = r.scan(start, split.End)
	}
	for size < 0 {
		if err := r.extend(start, split.End); err != nil {
			return err
		}
		size = r.scan(start, split.End)
	}
	r.sink.passEnd(Cursor{Offset: start + int64(size), Row: from.Row + int64(r.table.rowCount())})
	r.sink.indexStart(Cursor{start, from.Row})
	if size == 0 {
		return nil
	}
	return r.deliver(r.buffer[start-r.base:][:size], start, from.Row)
}

func (r *textReader) use(f *file) {
	if f == r.file {
		return
	}
	r.file = f
	switch {
	case r.files.schema.Format == CSV:
		r.table = newCSVTable(f.dialect)
	case r.table != nil:
	case r.sink == nil:
		r.table = newJSONTable(&r.files.schema, Query{})
	default:
		r.table = newJSONTable(&r.files.schema, r.sink.fold.query)
	}
}

func (r *textReader) load(begin, end int64) (err error) {
	r.base = begin
	r.buffer, err = r.file.read(r.buffer, begin, end)
	return err
}

// read returns the bytes from begin to end or the end of the file, which gets a last line
// end if it has none.
func (f *file) read(buffer []byte, begin, end int64) ([]byte, error) {
	size := int(min(end, f.size) - begin)
	if cap(buffer) < size+1+csvscan.Padding {
		buffer = make([]byte, size+size/2+2*csvscan.Padding)
	}
	buffer = buffer[:size]
	if _, err := f.handle.ReadAt(buffer, begin); errors.Is(err, io.EOF) {
		return nil, f.changedError()
	} else if err != nil {
		return nil, err
	}
	if end >= f.size && size > 0 && buffer[size-1] != '\n' {
		buffer = append(buffer, '\n')
	}
	return buffer, nil
}

func (r *textReader) scan(start, stop int64) int {
	if start >= stop {
		return r.table.scan(nil, 0)
	}
	return r.table.scan(r.buffer[start-r.base:], int(stop-start))
}

// guessStart returns the start of the first line in the split or, in a file with quoted line
// ends, of the first of a few lines from which good rows follow.
func (r *textReader) guessStart(split Split) int64 {
	const probeBytes, probes = 2 << 10, 16
	first := r.nextLine(split.Begin)
	if !r.wary {
		return first
	}
	for start, tries := first, 0; start < split.End && tries < probes; start, tries = r.nextLine(start+1), tries+1 {
		if r.scan(start, min(start+probeBytes, split.End)) >= 0 && len(r.table.findings().bad) == 0 {
			return start
		}
	}
	return first
}

// nextLine returns the first offset at or after from that follows a line end.
func (r *textReader) nextLine(from int64) int64 {
	at := int(from - 1 - r.base)
	if r.sink.schema.Format == CSV {
		return r.base + int64(nextLine(r.buffer, at))
	}
	if end := lineEnd(r.buffer, at); end >= 0 {
		return r.base + int64(end+1)
	}
	return r.base + int64(len(r.buffer))
}

// extend reads further, for a last row that is longer than the slack.
func (r *textReader) extend(start, stop int64) error {
	loaded, rules := r.base+int64(len(r.buffer)), r.sink.schema.Rules
	last := start + int64(r.unfinishedRow(r.buffer[start-r.base:]))
	switch {
	case loaded >= r.file.size:
		return r.sink.errorAt(last, "a quote is opened and never closed: %s", excerpt(r.buffer[last-r.base:]))
	case loaded-last > int64(rules.maxRowBytes()):
		return r.sink.errorAt(last, "%w", rules.rowTooLong())
	}
	return r.load(r.base, min(stop+4*(loaded-stop), last+int64(rules.maxRowBytes())+slackBytes))
}

// unfinishedRow returns where the row starts that the last scan could not finish.
func (r *textReader) unfinishedRow(data []byte) int {
	end, found := 0, r.table.findings()
	if count := r.table.rowCount(); count > 0 {
		text, offset := r.table.raw(count - 1)
		end = offset + len(text)
	}
	if len(found.bad) > 0 {
		end = max(end, found.bad[len(found.bad)-1].end)
	}
	return len(data) - len(bytes.TrimLeft(data[end:], "\r\n"))
}

func (r *textReader) deliver(data []byte, start, firstRow int64) error {
	sink, found := r.sink, r.table.findings()
	// A second reading is held to the first by its fingerprint.
	if !found.ascii && !sink.fold.query.Sparse && !sink.validator.Valid(data) {
		return sink.errorAt(start+int64(firstInvalid(data)), "%w", errNotUTF8)
	}
	if limit := sink.schema.Rules.maxRowBytes(); len(data) > limit {
		for row := range r.table.rowCount() {
			if text, offset := r.table.raw(row); len(text) > limit {
				return sink.errorAt(start+int64(offset), "%w", sink.schema.Rules.rowTooLong())
			}
		}
	}
	sink.AddFingerprint(Mix(xxh3.Hash(data), start^int64(sink.split.Part)<<48))
	if index := sink.fold.query.Index; index != nil {
		index.addText(sink.index, r.table, data)
	}
	if err := sink.accept(found, data, func(offset int) int64 { return start + int64(offset) }); err != nil {
		return err
	}
	return sink.emit(&frame{table: r.table, firstPosition: firstRow, base: start})
}

var errNotUTF8 = errors.New("the text is not UTF-8; name its encoding, for example with -encoding windows-1252")

func firstInvalid(data []byte) int {
	at := 0
	for at < len(data) {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	return at
}
