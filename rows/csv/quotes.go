package csv

import (
	"bytes"

	"example.com/strata/internal/base/csvscan"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
)

func scannerDialect(delimiter byte, quoting table.Quoting) csvscan.Dialect {
	return csvscan.Dialect{Delimiter: delimiter, NoQuotes: quoting.Quote == table.NoQuote, Escape: quoting.Escape}
}

// mayLackQuoting reports whether programs often write that delimiter without quoting anything.
func mayLackQuoting(delimiter byte, quoting table.Quoting) bool {
	return quoting.Quote == "" && (delimiter == '\t' || delimiter == '|')
}

// quotingCure returns the setting under which a row that cannot be read likely can be. A width of 0
// stands for any.
func quotingCure(d csvscan.Dialect, row []byte, width int) fault.Cure {
	line := bytes.TrimRight(row[:nextLine(row, 0)], "\r\n")
	fields := bytes.Count(line, []byte{d.Delimiter}) + 1
	hidden := bytes.Count(line, []byte{'\\', d.Delimiter})
	hasEscapedQuote := !d.NoQuotes && bytes.Contains(row, []byte(`\"`))
	switch {
	case d.Escape == 0 && (hasEscapedQuote || hidden > 0 && fields-hidden == width || bytes.HasSuffix(line, []byte(`\`))):
		return fault.Escape
	case !d.NoQuotes && bytes.IndexByte(line, '"') >= 0 && (width == 0 || fields == width):
		return fault.NoQuote
	}
	return ""
}

// CureUnfinished implements [lines.Curer].
func (c *chunk) CureUnfinished(row []byte) fault.Cure {
	const nearBytes = 4 << 10
	return quotingCure(c.Dialect, row[:min(len(row), nearBytes)], c.width)
}

// findJoinedRows refuses a quoted field whose lines would be rows without the quotes. Skipping it
// as a bad row would lose them all.
func (c *chunk) findJoinedRows() {
	for row := range c.Len() {
		text, offset := c.Raw(row)
		if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 {
			continue
		}
		all, full := 0, 0
		for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			all++
			if fields := bytes.Count(line, []byte{c.Delimiter}) + 1; fields == c.width || c.trailing && fields == c.width+1 {
				full++
			}
		}
		if full > 1 && 2*full > all {
			err := fault.New(fault.StrayQuotes, "two quotes join %d lines that each look like a row: %s", all, fault.Excerpt(text))
			c.found.Bad = append(c.found.Bad, table.BadRow{Begin: offset, End: offset + len(text), Limit: err})
			return
		}
	}
}

// rewrite is [chunk.unquote] for text with escapes, or with spaces around quotes.
func (c *chunk) rewrite(spans []table.Span) {
	data := c.data
	for i, s := range spans {
		raw := data[s.Begin:s.End]
		if bytes.IndexByte(raw, '"') >= 0 || c.Escape != 0 && bytes.IndexByte(raw, c.Escape) >= 0 {
			begin := len(data)
			data = c.AppendText(data, raw)
			spans[i] = table.Span{Begin: uint32(begin), End: uint32(len(data))}
		}
	}
	c.data = table.Padded(data)
}
