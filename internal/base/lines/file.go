// Package lines reads what CSV and JSON Lines have in common: rows of text, in the byte ranges of
// a file or one to a message.
package lines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"unicode/utf8"

	"example.com/strata/internal/base/csvscan"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows/files"
)

// A Chunk indexes lines of text.
type Chunk interface {
	table.Chunk
	// Scan indexes the rows of data that start before stop, and returns the offset of the next
	// row, or -1 if data ends too early. It has no effect outside the chunk, so that a wrong
	// guess at the first row costs nothing but time.
	Scan(data []byte, stop int) int
	// Findings returns what the last scan saw beside good rows.
	Findings() *table.Findings
	// NextLine returns the offset after the first line end at or after from, or len(data).
	NextLine(data []byte, from int) int
}

// A Curer is a [Chunk] that may know why a row does not end.
type Curer interface {
	// CureUnfinished returns the setting that would end the row, or "".
	CureUnfinished(row []byte) fault.Cure
}

// A File is a [files.Part] of text.
type File struct {
	*files.File
	Head table.Schema
	// The rows lie from Begin to End.
	Begin, End int64
	Form       string
	NewChunk   func(feed *table.Feed, view files.View) Chunk
	// CheckEnd, if set, may refuse the last piece of a long text for how it ends.
	CheckEnd func(last *File, options table.Options) error

	splitBytes int64
	counter    lineCounter
	omitted    []Omission

	// These are for a piece of a long text; see [files.Cuttable].
	linesBefore int64
	rest        atomic.Int64
}

const (
	// defaultSplitBytes keeps a split and its index within the second-level cache.
	defaultSplitBytes = 256 << 10
	byteOrderMark     = "\xef\xbb\xbf"
	zipMagic          = "PK\x03\x04"
)

// NewFile returns a file of which nothing is known yet but that it may be text.
func NewFile(file *files.File, options table.Options) (*File, error) {
	if file.HasPrefix(zipMagic) {
		return nil, errors.New("it is a ZIP archive or an Excel workbook; unpack it, or save it as CSV")
	}
	f := &File{File: file, Head: table.Schema{Rules: options.Rules}, End: file.Size, splitBytes: cmp.Or(options.SplitBytes, defaultSplitBytes)}
	if file.HasPrefix(byteOrderMark) {
		f.Begin = int64(len(byteOrderMark))
	}
	return f, nil
}

// A Start is the first bytes of a file's text.
type Start struct {
	Text []byte
	// IsWhole says that the file has no more, and IsLast that no longer start will follow.
	IsWhole, IsLast bool
}

// Starts yields ever longer starts of the file, for a format to find its columns in.
func (f *File) Starts() iter.Seq2[Start, error] {
	return func(yield func(Start, error) bool) {
		for size := int64(32 << 10); ; size *= 4 {
			text, err := f.Read(nil, f.Begin, f.Begin+size)
			start := Start{Text: text, IsWhole: f.Begin+size >= f.End}
			start.IsLast = start.IsWhole || size > int64(f.Head.Rules.WithDefaults().MaxRowBytes)
			if line, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n")); bytes.Count(line, []byte{0}) > len(line)/4 {
				err = fault.New(fault.UTF16, "it is not UTF-8 text")
			}
			if !yield(start, err) || start.IsLast {
				return
			}
		}
	}
}

// Read returns the bytes from begin to end or the end of the rows, which get a last line end if
// they have none.
func (f *File) Read(buffer []byte, begin, end int64) ([]byte, error) {
	size := int(min(end, f.End) - begin)
	if cap(buffer) < size+1+csvscan.Padding {
		buffer = make([]byte, size+size/2+2*csvscan.Padding)
	}
	buffer = buffer[:size]
	if _, err := f.ReadAt(buffer, begin); err != nil {
		return nil, err
	}
	f.blankOmitted(buffer, begin)
	if end >= f.End && size > 0 && buffer[size-1] != '\n' {
		buffer = append(buffer, '\n')
	}
	return buffer, nil
}

// Schema implements [files.Part].
func (f *File) Schema() *table.Schema { return &f.Head }

// SplitCount implements [files.Part].
func (f *File) SplitCount() int {
	return int((f.splitsEnd() - f.Begin + f.splitBytes - 1) / f.splitBytes)
}

// Split implements [files.Part]. Splits count bytes.
func (f *File) Split(nth int) (begin, end int64) {
	begin = f.Begin + int64(nth)*f.splitBytes
	return begin, min(begin+f.splitBytes, f.splitsEnd())
}

// Describe implements [files.Part].
func (f *File) Describe(offset int64) string {
	return fmt.Sprintf("line %d", f.linesBefore+f.counter.lineAt(f.File, offset))
}

// Layout implements [files.Part].
func (f *File) Layout() string { return f.Form }

// NewReader implements [files.Part].
func (f *File) NewReader(feed *table.Feed, view files.View) files.Reader {
	r := &reader{file: f, feed: feed, chunk: f.NewChunk(feed, view), wary: feed.MustGuess(), rules: feed.Schema().Rules.WithDefaults()}
	if spare, ok := spareBuffers.Get().(*[]byte); ok {
		r.buffer = *spare
	}
	return r
}

// CheckUTF8 returns the offset of the first byte that is not UTF-8, with an error, if there is one.
func CheckUTF8(text []byte) (int, error) {
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at, fault.New(fault.Encoding, "the text is not UTF-8")
		}
		at += size
	}
	return 0, nil
}
