package csv

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
)

// A csvHead is what the first rows of a CSV file say about the rest.
type csvHead struct {
	dialect  dialect
	columns  []string
	hint     table.DecimalHint
	headerAt int // offset of the header, or -1
	dataAt   int
	records  int
	// mayHaveMore says that the field after the last delimiter may be used further down.
	mayHaveMore bool
	// units has the bounds of the rows below the header that are no data.
	units [][2]int

	// The rest serves the search for totals.
	numbers []numberField
	labels  []int
	// namesTotals says that most rows have a word such as "total", which then shows nothing.
	namesTotals bool
	bodyBytes   int
}

// readCSVHead finds the delimiter and the header in the first bytes of a file.
func readCSVHead(text []byte, options table.Options) (*csvHead, error) {
	skipped, delimiter := skipPreamble(text, options)
	l, err := chooseDelimiter(text[skipped:], delimiter, options.Quoting)
	if err != nil {
		return nil, err
	}
	head := &csvHead{dialect: l.dialect(options.Quoting), headerAt: -1, dataAt: skipped, records: len(l.records)}
	if len(l.records) == 0 {
		return head, nil
	}
	l.rules = options.Rules
	l.profileBody()
	first := 0
	if options.Header != nil && !*options.Header || options.Header == nil && len(options.Columns) > 0 && l.looksLikeData(l.records[0]) {
		head.columns = make([]string, len(l.records[0].cells))
	} else {
		at := 0
		if options.SkipRows == nil {
			at = l.findHeader()
		}
		header := l.records[at]
		if header.flawed {
			cure := quotingCure(head.dialect.Dialect, text[skipped:][header.start:header.end], 0)
			return nil, fault.New(cure, "in the header, text follows the closing quote of a name")
		}
		if options.Header == nil && options.SkipRows == nil && l.looksLikeData(header) {
			return nil, fault.New(fault.Header, "the first row looks like data, not column names: %s", fault.Excerpt(text[skipped:][header.start:header.end]))
		}
		head.columns, first = slices.Clone(header.cells), at+1
		head.headerAt, head.dataAt = skipped+header.start, nextLine(text, skipped+header.end)
		// A row of numbers, or one word among words, may be data that happens to equal the header.
		if !isAllNumbers(header.cells) && (l.width > 1 || l.numeric[0]) {
			head.dialect.header = bytes.Clone(text[skipped:][header.start:header.end])
		}
	}
	if err := head.fitLastField(l, first, options); err != nil {
		return nil, err
	}
	if hasOnlyData := options.SkipLines != nil && len(options.SkipLines) == 0; first > 0 && !hasOnlyData {
		count := l.countUnitRows(l.records[first:], head.columns, l.records[first-1].cells)
		for _, r := range l.records[first:][:count] {
			head.units = append(head.units, [2]int{skipped + r.start, skipped + r.end})
		}
		first += count
	}
	head.hint = l.hint(first)
	head.profileForTotals(l, l.records[first:], text[skipped:])
	return head, options.CheckColumnCount(len(head.columns))
}

// skipPreamble passes Excel's sep= line and the lines that the options say to skip.
func skipPreamble(text []byte, options table.Options) (skipped int, delimiter byte) {
	line := bytes.Trim(text[:nextLine(text, 0)], "\"\r\n")
	if delimiter = options.Delimiter; len(line) == 5 && bytes.EqualFold(line[:4], []byte("sep=")) {
		if skipped = nextLine(text, 0); delimiter == 0 {
			delimiter = line[4]
		}
	}
	if options.SkipRows != nil {
		at := 0
		for line := 0; line < *options.SkipRows && at < len(text); line++ {
			at = nextLine(text, at)
		}
		skipped = max(skipped, at)
	}
	return skipped, delimiter
}

// nextLine returns the offset after the first line end at or after from, or len(text).
func nextLine(text []byte, from int) int {
	at := bytes.IndexAny(text[from:], "\r\n")
	switch {
	case at < 0:
		return len(text)
	case bytes.HasPrefix(text[from+at:], []byte("\r\n")):
		return from + at + 2
	}
	return from + at + 1
}

// findHeader returns the index of the record that names the columns. It passes over rows only
// when they cannot be a header themselves; in doubt it takes the first, so that a damaged file
// gives an error and not other columns.
func (l *layout) findHeader() int {
	at := slices.IndexFunc(l.records, l.spansTable)
	fallback := max(slices.IndexFunc(l.records, func(r record) bool { return !r.isComment() }), 0)
	if at < 0 {
		return fallback
	}
	for next := at + 1; next < len(l.records) && !l.hasNumbers(l.records[next]); next++ {
		if r := l.records[next]; l.looksLikeNames(r) && (r.blankBefore || l.records[at].isComment()) {
			at = next
		}
	}
	// A row that numbers or groups the columns leaves gaps, which the names below it fill.
	for at+1 < len(l.records) && l.hasGaps(l.records[at]) && l.looksLikeNames(l.records[at+1]) {
		at++
	}
	header := l.records[at]
	if at <= fallback || l.looksLikeData(header) {
		return min(at, fallback)
	}
	if header.blankBefore || l.looksLikeNames(header) {
		return at
	}
	for _, r := range l.records[:at] {
		if !r.isComment() && r.filled() > 1 && 2*r.filled() > l.width {
			return fallback
		}
	}
	return at
}

// spansTable reports whether r has the table's width and fills most of the columns in use.
func (l *layout) spansTable(r record) bool {
	used, filled := 0, 0
	for column, isUsed := range l.used {
		if isUsed && (column > 0 || r.cells[0] != "") {
			used++
			if cell(r.cells, column) != "" {
				filled++
			}
		}
	}
	width := len(r.cells)
	fits := width == l.width || width == l.width-1 && !l.used[width] || width == l.width+1 && r.cells[l.width] == ""
	return fits && (2*filled > used || used == 0)
}

func (l *layout) hasGaps(r record) bool {
	for column := 1; column < l.width; column++ {
		if l.used[column] && cell(r.cells, column) == "" {
			return true
		}
	}
	return false
}

func (l *layout) hasNumbers(r record) bool {
	for column, numeric := range l.numeric {
		if numeric && len(r.cells) >= l.width && isNumber(r.cells[column]) {
			return true
		}
	}
	return false
}

// looksLikeNames reports whether r has words wherever the table has numbers.
func (l *layout) looksLikeNames(r record) bool {
	for column, numeric := range l.numeric {
		text := cell(r.cells, column)
		isWord := strings.ContainsFunc(text, unicode.IsLetter) && !isNumber(text) && !l.rules.IsMissing([]byte(text)) && !strings.HasPrefix(text, "#")
		if numeric && !isWord && (column > 0 || text != "") {
			return false
		}
	}
	return slices.Contains(l.numeric, true) && l.spansTable(r) && !l.hasGaps(r)
}

// looksLikeData reports whether r has numbers wherever the table has, other than the years
// or the count 1, 2, 3 that often name columns.
func (l *layout) looksLikeData(r record) bool {
	numbers, years, counting, previous := 0, true, true, 0
	for column, numeric := range l.numeric {
		text := cell(r.cells, column)
		if !numeric || isMissing([]byte(text)) {
			continue
		}
		if !isNumber(text) {
			return false
		}
		value, err := strconv.Atoi(text)
		years = years && err == nil && value >= 1800 && value <= 2200
		counting = counting && err == nil && (numbers == 0 || value == previous+1)
		numbers, previous = numbers+1, value
	}
	return numbers > 0 && len(r.cells) == l.width && !years && (!counting || numbers < 3)
}
