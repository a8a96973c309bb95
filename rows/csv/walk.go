package csv

import (
	"bytes"
	"cmp"

	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
)

// A walker reads a file's rows before any fold does, to settle what its first rows leave open.
// It passes over bad rows, and ends at one that does not end, since the fold will report those.
type walker struct {
	file *lines.File
	*chunk
	// base is the offset of the rows that the chunk has.
	base   int64
	buffer []byte
	spans  []table.Span
}

// blockBytes is how much is walked at a time.
const blockBytes = 256 << 10

func newWalker(f *lines.File, d dialect, width int) *walker {
	return &walker{file: f, chunk: newPlainChunk(d, width, &f.Head)}
}

func inOrder(width int) []int {
	order := make([]int, width)
	for i := range order {
		order[i] = i
	}
	return order
}

// load indexes the rows that start within so many bytes of a row. It returns the offset of the
// next row, and whether the last one ended.
func (w *walker) load(from, size int64) (next int64, isWhole bool, err error) {
	longest := int64(w.file.Head.Rules.WithDefaults().MaxRowBytes)
	w.base = from
	for slack := int64(2 << 10); ; slack *= 4 {
		w.buffer, err = w.file.Read(w.buffer, from, from+size+slack)
		if err = cmp.Or(err, w.file.Interrupted()); err != nil {
			return 0, false, err
		}
		if scanned := w.Scan(w.buffer, min(int(size), len(w.buffer))); scanned >= 0 {
			return from + int64(scanned), true, nil
		}
		if from+size+slack >= w.file.End || slack > longest {
			return w.file.End, false, nil
		}
	}
}

// each loads one block after another, until visit returns false.
func (w *walker) each(visit func() bool) error {
	for at := w.file.Begin; at < w.file.End; {
		next, _, err := w.load(at, blockBytes)
		if err != nil || !visit() {
			return err
		}
		at = next
	}
	return nil
}

// loadTail indexes the rows in about the last so many bytes. As a line may start within quotes, it
// tries a few.
func (w *walker) loadTail(size int64) error {
	const tries = 16
	from := max(w.file.Begin, w.file.End-size)
	text, err := w.file.Read(nil, from, w.file.End)
	at := 0
	for range tries {
		if from > w.file.Begin {
			at = nextLine(text, at)
		}
		if err != nil || from+int64(at) >= w.file.End {
			break
		}
		var isWhole bool
		_, isWhole, err = w.load(from+int64(at), size)
		if from == w.file.Begin || isWhole && w.Len() > 0 && (len(w.found.Bad) == 0 || w.found.Bad[0].Begin > int(w.scanner.Starts[0])) {
			break
		}
	}
	return err
}

// column returns one field of all rows of the block, until the next call.
func (w *walker) column(field int) ([]byte, []table.Span) {
	if w.Len() == 0 {
		return nil, nil
	}
	w.spans = append(w.spans[:0], make([]table.Span, w.Len())...)
	data, _ := w.Fields(field, 0, w.spans)
	return data, w.spans
}

// usesLastField reports whether any row of so many fields has something in the last.
func usesLastField(f *lines.File, d dialect, width int) (isUsed bool, err error) {
	d.trailing = false
	w := newWalker(f, d, width)
	err = w.each(func() bool {
		for row := 0; row < w.Len() && !isUsed; row++ {
			field := w.rawField(width-1, row)
			isUsed = len(field) > 0 && len(bytes.TrimLeft(field, " ")) > 0
		}
		return !isUsed
	})
	return isUsed, err
}
