package rows

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// footerBytes is how much of a file's end is searched for its footer.
const footerBytes = 64 << 10

var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}

// cutFooter ends the rows above the last so many lines. Without a count, it refuses a total row:
// whether that is data, only the user knows.
func (f *file) cutFooter(lines *int) error {
	begin := max(f.dataStart, f.size-footerBytes)
	tail, err := f.read(nil, begin, f.size)
	if err != nil {
		return err
	}
	lastLine := func(text []byte) int {
		return bytes.LastIndexAny(bytes.TrimRight(text, " \t\r\n"+string(f.dialect.delimiter)), "\r\n") + 1
	}
	if lines == nil {
		if line := tail[lastLine(tail):]; isTotalRow(line, f.dialect.delimiter, len(f.schema.Columns)) {
			return fmt.Errorf("the last row looks like a total, not data: %s; leave it out with -skip-footer 1, or keep it with -skip-footer 0",
				excerpt(line[:nextLine(line, 0)-1]))
		}
		return nil
	}
	for range *lines {
		if tail = tail[:lastLine(tail)]; len(tail) == 0 && begin > f.dataStart {
			return fmt.Errorf("-skip-footer reaches beyond the last %d KiB", footerBytes>>10)
		}
		f.size = begin + int64(len(tail))
	}
	return nil
}

// isTotalRow reports whether a line is a label such as Total, numbers, and at least one gap.
func isTotalRow(line []byte, delimiter byte, width int) bool {
	records := readLayout(line, delimiter).records
	if len(records) == 0 {
		return false
	}
	cells := records[0].cells[:min(width, len(records[0].cells))]
	texts := slices.DeleteFunc(slices.Clone(cells), func(text string) bool { return text == "" || isNumber(text) })
	return len(texts) == 1 && slices.Contains(totalLabels, strings.TrimSuffix(strings.ToLower(texts[0]), ":")) &&
		slices.Contains(cells, "") && slices.ContainsFunc(cells, isNumber)
}
