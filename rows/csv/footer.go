package csv

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/number"
)

// footerBytes is how much of a file's end is searched for its footer.
const footerBytes = 64 << 10

// A row without a label is compared with the sums of at least fewestSummed rows, since the sum of
// fewer is met by chance, and of at most the last mostSummed.
const (
	fewestSummed = 5
	mostSummed   = headRecords - 1
)

var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}

// cutFooter ends the rows above the last so many lines. Without a count, it refuses a total row:
// whether that is data, only the user knows.
func cutFooter(f *lines.File, delimiter byte, count *int) error {
	begin := max(f.Begin, f.End-footerBytes)
	tail, err := f.Read(nil, begin, f.End)
	if err != nil {
		return err
	}
	lastLine := func(text []byte) int {
		return bytes.LastIndexAny(bytes.TrimRight(text, " \t\r\n"+string(delimiter)), "\r\n") + 1
	}
	if count == nil {
		start := len(tail)
		for range mostSummed + 1 {
			start = lastLine(tail[:start])
		}
		records := readLayout(tail[start:], delimiter).records
		line := tail[lastLine(tail):]
		// The last line is read by itself, as the lines above may begin inside quotes.
		last := readLayout(line, delimiter).records
		if len(records) > 0 && len(last) > 0 && isTotalRow(last[0].cells[:min(len(f.Head.Columns), len(last[0].cells))], records[:len(records)-1]) {
			return fault.New(fault.SkipFooter, "the last row looks like a total, not data: %s", fault.Excerpt(line[:nextLine(line, 0)-1]))
		}
		return nil
	}
	for range *count {
		if tail = tail[:lastLine(tail)]; len(tail) == 0 && begin > f.Begin {
			return fmt.Errorf("the footer to skip reaches beyond the last %d KiB", footerBytes>>10)
		}
		f.End = begin + int64(len(tail))
	}
	return nil
}

// isTotalRow reports whether cells hold nothing but numbers, gaps and the sign of a total: a label
// such as Total, or else a sum beside an empty first cell.
func isTotalRow(cells []string, above []record) bool {
	if !slices.ContainsFunc(cells, isNumber) {
		return false
	}
	isNew := func(column int) bool {
		return len(above) > 0 && !slices.ContainsFunc(above, func(r record) bool { return column < len(r.cells) && r.cells[column] == cells[column] })
	}
	texts := slices.DeleteFunc(slices.Clone(cells), func(text string) bool { return text == "" || isNumber(text) })
	if len(texts) > 0 {
		return len(texts) == 1 && slices.Contains(totalLabels, strings.TrimSuffix(strings.ToLower(texts[0]), ":")) &&
			(slices.Contains(cells, "") || isNew(slices.Index(cells, texts[0])))
	}
	if cells[0] != "" || len(above) < fewestSummed || !isNew(0) {
		return false
	}
	for column, text := range cells {
		if addsUp(text, above, column, '.') || addsUp(text, above, column, ',') {
			return true
		}
	}
	return false
}

// addsUp reports whether text could be the sum of a column. Where the file has more rows than are
// seen, it need only reach the sum of those.
func addsUp(text string, above []record, column int, mark byte) bool {
	total, ok := number.Parse([]byte(text), mark)
	if !ok {
		return false
	}
	sum := 0.0
	for _, r := range above {
		if reading, ok := number.Parse([]byte(cell(r.cells, column)), mark); ok {
			sum += reading.Value
		}
	}
	const rounding = 1e-4
	return sum != 0 && (math.Abs(total.Value/sum-1) < rounding || len(above) == mostSummed && sum > 0 && total.Value > sum)
}
