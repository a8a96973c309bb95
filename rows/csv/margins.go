package csv

import (
	"slices"
	"strings"
	"unicode"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/table"
)

// fitLastField settles what it means that the header or the rows, which start at the first-th
// record, have a field without a name.
func (h *csvHead) fitLastField(l *layout, first int, options table.Options) error {
	width := len(h.columns)
	if first > 0 && l.width == width+1 {
		return h.fitShortHeader(l, first, options.RowNames)
	}
	h.dialect.trailing = l.width == width+1 && l.endsInDelimiter(first, width)
	lastIsUnnamed := first > 0 && h.columns[width-1] == "" || first == 0 && len(options.Columns) == width-1
	if width > 1 && lastIsUnnamed && l.endsInDelimiter(max(first-1, 0), width-1) {
		h.columns, h.dialect.trailing = h.columns[:width-1], true
		h.mayHaveMore = first > 0 && l.width == width && len(options.Columns) != width-1
	}
	return nil
}

// fitShortHeader handles rows that have one field more than the header has names.
func (h *csvHead) fitShortHeader(l *layout, first int, rowNames *bool) error {
	width := len(h.columns)
	isLastEmpty := l.endsInDelimiter(first, width)
	switch {
	case rowNames != nil && *rowNames:
		h.columns = slices.Insert(h.columns, 0, "")
	case rowNames != nil:
		h.dialect.trailing, h.mayHaveMore = true, true
	case isLastEmpty && !l.mayHaveRowNames(first):
		h.dialect.trailing = true
	case width == 1 && l.delimiter == ',' && l.numeric[0] && l.numeric[1]:
		return fault.New(fault.Delimiter, "the header has one name, but the rows have a comma, which may be their decimal mark and not the delimiter")
	default:
		return fault.New(fault.RowNames, "the header is one name short: it has %d, and the rows have %d fields", width, l.width)
	}
	return nil
}

// mayHaveRowNames reports whether the first fields are as R writes them: all different, and either
// counting numbers or in quotes like the header.
func (l *layout) mayHaveRowNames(first int) bool {
	seen := map[string]bool{}
	for _, r := range l.records[first:] {
		name := r.cells[0]
		isCount := name != "" && number.CountDigits([]byte(name)) == len(name)
		if len(r.cells) == l.width && (seen[name] || !isCount && (!r.isQuoted || !l.records[first-1].isQuoted)) {
			return false
		}
		seen[name] = true
	}
	return true
}

// countUnitRows returns how many of the records below the header have units or more names.
func (l *layout) countUnitRows(body []record, columns, header []string) int {
	const mostRows = 3
	count := 0
	for count < min(mostRows, len(body)-1) && l.looksLikeUnits(body[count], columns) && !slices.Equal(body[count].cells, header) {
		count++
	}
	if count == 0 {
		return 0
	}
	// Words that come again are keys and values, or mark missing ones.
	for _, r := range body[count:] {
		for column, numeric := range l.numeric {
			text := cell(r.cells, column)
			if text != "" && (!numeric || l.isWord(text)) && slices.ContainsFunc(body[:count], func(units record) bool { return units.cells[column] == text }) {
				return 0
			}
		}
	}
	return count
}

// looksLikeUnits reports whether r has words, and no number, where the table has numbers.
func (l *layout) looksLikeUnits(r record, columns []string) bool {
	if len(r.cells) != l.width || r.flawed || l.hasNumbers(r) {
		return false
	}
	// A dash stands for no unit, and a line of dashes underlines the header.
	if strings.Trim(strings.Join(r.cells, ""), "-–—=") == "" {
		return slices.ContainsFunc(r.cells, func(text string) bool { return !l.rules.IsMissing([]byte(text)) }) && slices.Contains(l.numeric, true)
	}
	for column, numeric := range l.numeric {
		if numeric && l.isWord(r.cells[column]) && !l.isGivenType(cell(columns, column)) {
			return true
		}
	}
	return false
}

func (l *layout) isWord(text string) bool {
	isUnitSign := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsSymbol(r) || r == '%' || r == '‰' }
	// Spreadsheets start their errors with #, and laboratories write <0.5.
	isValue := strings.HasPrefix(text, "#") || isNumber(strings.TrimLeft(text, "<>=≤≥~+-")) || number.IsOutOfRange([]byte(text), '.')
	isInfinite := slices.Contains([]string{"inf", "infinity"}, strings.ToLower(strings.TrimLeft(text, "+-")))
	return strings.ContainsFunc(text, isUnitSign) && !isValue && !isInfinite && !l.rules.IsMissing([]byte(text))
}

func (l *layout) isGivenType(column string) bool {
	for name := range l.rules.Types {
		if strings.EqualFold(name, column) {
			return true
		}
	}
	return false
}
