package term

import (
	"io"
	"sync"

	"github.com/rivo/uniseg"

	"example.com/strata/internal/base/parallel"
)

// maxPadding keeps one long cell from widening every row.
const maxPadding = 60

// A Table is rows of cells under a header. The first Labels columns align left, the rest right.
type Table struct {
	Header []string
	Labels int
	Len    int
	// Row appends the cells of the i-th row. It is called concurrently.
	Row func(cells []string, i int) []string
}

// NewTable returns a table of rows that are at hand.
func NewTable(header []string, labels int, rows [][]string) Table {
	return Table{header, labels, len(rows), func(cells []string, i int) []string { return append(cells, rows[i]...) }}
}

// Write writes the table with its columns aligned.
func (t Table) Write(w io.Writer) error {
	// Cells are formatted once and kept end to end, which costs less than formatting twice.
	type line struct {
		text  []byte
		sizes []cellSize
	}
	lines := make([]line, t.Len+1)
	widths := make([]int, len(t.Header))
	var mutex sync.Mutex
	parallel.Ranges(len(lines), func(from, to int) {
		var cells []string
		var text []byte
		own, sizes := make([]int, len(widths)), make([]cellSize, (to-from)*len(widths))
		for i := from; i < to; i++ {
			if cells = append(cells[:0], t.Header...); i > 0 {
				cells = t.Row(cells[:0], i-1)
			}
			if cap(text)-len(text) < 1<<10 {
				text = make([]byte, 0, 64<<10)
			}
			start := len(text)
			for column, cell := range cells {
				cell, width := measure(cell)
				text, sizes[column] = append(text, cell...), cellSize{int32(len(cell)), int32(width)}
				own[column] = max(own[column], min(width, maxPadding))
			}
			lines[i], sizes = line{text[start:], sizes[:len(cells)]}, sizes[len(widths):]
		}
		mutex.Lock()
		defer mutex.Unlock()
		for column := range widths {
			widths[column] = max(widths[column], own[column])
		}
	})
	return parallel.Write(w, len(lines), func(dst []byte, from, to int) []byte {
		for _, l := range lines[from:to] {
			owed := 0
			for column, size := range l.sizes {
				padding := max(widths[column]-int(size.width), 0)
				if column >= t.Labels {
					owed, padding = owed+padding, 0
				}
				for ; owed > 0; owed-- {
					dst = append(dst, ' ')
				}
				dst, l.text, owed = append(dst, l.text[:size.bytes]...), l.text[size.bytes:], padding+2
			}
			dst = append(dst, '\n')
		}
		return dst
	})
}

type cellSize struct{ bytes, width int32 }

func measure(cell string) (printable string, width int) {
	for i := range len(cell) {
		if cell[i]-' ' > '~'-' ' {
			cell = Printable(cell)
			return cell, uniseg.StringWidth(cell)
		}
	}
	return cell, len(cell)
}
