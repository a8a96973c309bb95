package csv

import (
	"slices"
	"strings"

	"example.com/strata/internal/base/csvscan"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/table"
)

// headRecords is how many records decide the delimiter and the header.
const headRecords = 200

// A record is one of the first rows of a CSV input, with its cells trimmed.
type record struct {
	cells      []string
	start, end int
	flawed     bool
	// isQuoted is about the first field, and isPadded says that some quote follows a space.
	isQuoted, isPadded bool
	blankBefore        bool
}

func (r record) filled() (count int) {
	for _, text := range r.cells {
		if text != "" {
			count++
		}
	}
	return count
}

func (r record) isComment() bool { return strings.HasPrefix(r.cells[0], "#") }

// A layout is the first rows as one delimiter splits them.
type layout struct {
	delimiter byte
	records   []record
	// width is the most common number of fields above one, and votes how many records have it.
	width, votes int
	// used and numeric describe the columns of the later records, which are surely data.
	used, numeric []bool
	rules         table.Rules
}

func readLayout(text []byte, delimiter byte, quoting table.Quoting) *layout {
	l := &layout{delimiter: delimiter, width: 1}
	scanner := csvscan.New(delimiter)
	scanner.Dialect = scannerDialect(delimiter, quoting)
	scanner.Scan(text, len(text))
	blank, counts, candidates := false, map[int]int{}, 0
	scanner.Each(func(row csvscan.Row) {
		if len(l.records) == headRecords {
			return
		}
		r := record{cells: scanner.Fields(row), start: row.Start, end: row.End(), flawed: row.Flawed}
		r.isQuoted = scanner.IsQuoted(text[row.Start:row.Ends[0]])
		for i := 1; scanner.Loose && i < len(row.Ends); i++ {
			field := text[row.Ends[i-1]+1 : row.Ends[i]]
			r.isPadded = r.isPadded || scanner.IsQuoted(field) && field[0] == ' '
		}
		for i := range r.cells {
			r.cells[i] = strings.TrimSpace(r.cells[i])
		}
		if r.blankBefore, blank = blank || row.BlankBefore > 0, r.filled() == 0; blank {
			return
		}
		l.records = append(l.records, r)
		if width := len(r.cells); width > 1 && !r.flawed {
			if counts[width]++; counts[width] > l.votes {
				l.width, l.votes = width, counts[width]
			}
		}
		if l.votes > 0 {
			candidates++
		}
	})
	if len(counts) > 0 && len(l.records[0].cells) == 1 && 2*l.votes <= candidates {
		l.width, l.votes = 1, 0 // one column, with the odd delimiter in its text
	}
	return l
}

// chooseDelimiter takes the delimiter that splits the most rows into equally many fields.
func chooseDelimiter(text []byte, given byte, quoting table.Quoting) (*layout, error) {
	if given != 0 {
		return readLayout(text, given, quoting), nil
	}
	best := readLayout(text, ',', quoting)
	var tied *layout
	for _, delimiter := range []byte{';', '\t', '|'} {
		if !slices.Contains(text, delimiter) {
			continue
		}
		switch l := readLayout(text, delimiter, quoting); {
		case l.votes > best.votes || l.votes == best.votes && l.width > best.width:
			best, tied = l, nil
		case l.votes > 0 && l.votes == best.votes && l.width == best.width:
			tied = l
		}
	}
	if tied != nil {
		return nil, fault.New(fault.Delimiter, "both %q and %q split the rows evenly", best.delimiter, tied.delimiter)
	}
	return best, nil
}

// dialect returns what the layout shows of it. Most rows must pad their quotes for all to be taken so.
func (l *layout) dialect(quoting table.Quoting) dialect {
	d := dialect{Dialect: scannerDialect(l.delimiter, quoting), doubtsQuotes: mayLackQuoting(l.delimiter, quoting)}
	padded := 0
	for _, r := range l.records {
		if r.isPadded {
			padded++
		}
	}
	d.PadsQuotes = 2*padded >= len(l.records) && padded > 0
	return d
}

// profileBody notes which columns the second half of the records use, and for what.
func (l *layout) profileBody() {
	l.used, l.numeric = make([]bool, l.width), make([]bool, l.width)
	body := slices.DeleteFunc(slices.Clone(l.records), func(r record) bool { return len(r.cells) != l.width })
	if len(body) > 1 || len(l.records) == 1 {
		body = body[(len(body)+1)/2:]
	}
	for column := range l.width {
		numbers, texts := 0, 0
		for _, r := range body {
			l.used[column] = l.used[column] || r.cells[column] != ""
			if isNumber(r.cells[column]) {
				numbers++
			} else if !l.rules.IsMissing([]byte(r.cells[column])) {
				texts++
			}
		}
		l.numeric[column] = numbers > texts
	}
}

// isDigits spares most cells the full parser.
func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

func isNumber(text string) bool {
	if isDigits(text) {
		return true
	}
	_, ok := number.Parse([]byte(text), '.')
	return ok
}

// endsInDelimiter reports whether the records from first on all leave a last field empty.
func (l *layout) endsInDelimiter(first, field int) bool {
	seen := false
	for _, r := range l.records[first:] {
		if len(r.cells) == field+1 {
			if seen = true; r.cells[field] != "" {
				return false
			}
		}
	}
	return seen
}

// isMissing knows only the markers that need no option.
var isMissing = table.Rules{}.IsMissing

func isAllNumbers(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return text != "" && !isNumber(text) })
}
