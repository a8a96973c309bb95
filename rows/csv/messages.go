package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
)

// DescribeMessages returns the schema of messages of one row each, from the first of them.
func DescribeMessages(head [][]byte, options table.Options) (*table.Schema, error) {
	text := table.Padded(append(bytes.Join(head, []byte{'\n'}), '\n'))
	layout, err := chooseDelimiter(text, options.Delimiter, options.Quoting)
	if err != nil {
		return nil, err
	}
	schema := &table.Schema{Format: table.CSV, Columns: options.Columns, Delimiter: string(layout.delimiter), Quoting: options.Quoting, Hint: layout.hint(0), Rules: options.Rules}
	if len(schema.Columns) == 0 {
		schema.Columns, schema.Unnamed = make([]string, max(layout.width, 1)), true
	}
	return schema, options.CheckColumnCount(len(schema.Columns))
}

// NewMessageChunk returns what indexes the messages of a feed.
func NewMessageChunk(feed *table.Feed) lines.MessageChunk {
	schema := feed.Schema()
	d := dialect{Dialect: scannerDialect(cmp.Or(schema.Delimiter, ",")[0], schema.Quoting)}
	if !schema.Unnamed && !schema.Declared && len(schema.Columns) > 1 && !isAllNumbers(schema.Columns) {
		d.header = []byte(strings.Join(schema.Columns, string(d.Delimiter)))
	}
	return newPlainChunk(d, len(schema.Columns), schema)
}

func (c *chunk) Index(m *lines.Messages) error {
	if c.isOneRowEach(m) {
		return nil
	}
	others := c.keepRows(m)
	c.Scan(m.Text, len(m.Text))
	return m.Feed.Accept(&others, nil, nil)
}

func (c *chunk) isOneRowEach(m *lines.Messages) bool {
	return c.Scan(m.Text, len(m.Text)) == len(m.Text) && len(c.found.Bad)+c.found.Blank+c.found.Headers == 0 &&
		slices.Equal(c.scanner.Starts, m.Starts) && (c.found.ASCII || m.AreUTF8())
}

// keepRows scans each message alone, so that one cannot spoil the next. It counts those that are
// neither rows nor bad.
func (c *chunk) keepRows(m *lines.Messages) (others table.Findings) {
	text := make([]byte, 0, cap(m.Text))
	var starts []uint32
	offsets := m.Offsets[:0]
	for i, offset := range m.Offsets {
		row := bytes.TrimLeft(m.At(i), "\r\n")
		size := c.Scan(row, len(row))
		switch {
		case !m.CheckUTF8(i):
		case size < 0:
			m.RejectCurable(i, "a quote is opened and never closed", c.CureUnfinished(row))
		case len(c.found.Bad) > 0:
			m.RejectCurable(i, c.found.Bad[0].Reason, c.found.Bad[0].Cure)
		case c.Len() == 0 && c.found.Headers > 0:
			others.Headers++
		case c.Len() == 0:
			others.Blank++
		case c.Len()+c.found.Blank+c.found.Headers > 1:
			m.Reject(i, "the message has more than one line")
		default:
			starts, offsets = append(starts, uint32(len(text))), append(offsets, offset)
			text = append(text, row...)
		}
	}
	m.Text, m.Starts, m.Offsets = text, starts, offsets
	return others
}
