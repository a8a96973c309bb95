package rows

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"example.com/strata/rows/internal/csvscan"
)

// DescribeMessages returns the schema of a stream that has one row in each message, from its
// first messages. They are JSON objects, or CSV rows whose columns options.Columns names.
func DescribeMessages(head [][]byte, options Options) (*Schema, error) {
	head = slices.DeleteFunc(slices.Clone(head), func(message []byte) bool { return len(bytes.TrimSpace(message)) == 0 })
	if len(head) == 0 {
		return nil, ErrNoRows
	}
	schema := &Schema{Rules: options.Rules}
	if len(options.Columns) == 0 && slices.ContainsFunc(head, isJSONObject) {
		describeJSON(schema, head)
		return schema, nil
	}
	text := padded(append(bytes.Join(head, []byte{'\n'}), '\n'))
	layout, err := chooseDelimiter(text, options.Delimiter)
	if err != nil {
		return nil, err
	}
	schema.Format, schema.Delimiter, schema.Hint = CSV, string(layout.delimiter), layout.hint(0)
	if schema.Columns = options.Columns; len(schema.Columns) == 0 {
		schema.Columns, schema.Unnamed = make([]string, max(layout.width, 1)), true
	}
	return schema, options.checkColumnCount(len(schema.Columns))
}

// ErrNoRows says that an input holds no data.
var ErrNoRows = errors.New("the input has no rows")

// messageChunkBytes is how much is gathered before it is scanned.
const messageChunkBytes = 96 << 10

// A MessageDecoder reads messages of one row each, for a [Reader] of a message stream.
// It lays them end to end, so that they are scanned as fast as a file.
type MessageDecoder struct {
	sink          *Sink
	csv           *csvTable
	json          *jsonTable
	firstPosition int64

	text    []byte
	starts  []uint32
	offsets []int64
}

// NewMessageDecoder returns a decoder that delivers to sink.
func NewMessageDecoder(sink *Sink) *MessageDecoder {
	d := &MessageDecoder{sink: sink}
	if schema := sink.schema; schema.Format == JSONLines {
		d.json = newJSONTable(schema, sink.fold.query)
	} else {
		d.csv = newCSVTable(plainDialect(cmp.Or(schema.Delimiter, ",")[0], len(schema.Columns)))
	}
	return d
}

// Begin starts a split, in which the message at offset o has the position firstPosition + o.
func (d *MessageDecoder) Begin(firstPosition int64) { d.firstPosition = firstPosition }

// Add copies one message. Offsets must grow.
func (d *MessageDecoder) Add(message []byte, offset int64) error {
	for len(message) > 0 && csvscan.IsNewline(message[len(message)-1]) {
		message = message[:len(message)-1]
	}
	if len(message) > d.sink.schema.Rules.maxRowBytes() {
		return d.sink.errorAt(offset, "%w", d.sink.schema.Rules.rowTooLong())
	}
	d.starts, d.offsets = append(d.starts, uint32(len(d.text))), append(d.offsets, offset)
	if d.text = append(append(d.text, message...), '\n'); len(d.text) < messageChunkBytes {
		return nil
	}
	return d.Flush()
}

// Flush delivers the messages added so far. It must be called at the end of a split.
func (d *MessageDecoder) Flush() error {
	if len(d.starts) == 0 {
		return nil
	}
	d.text = padded(d.text)
	var t table = d.csv
	var err error
	switch {
	case d.json != nil:
		t, err = d.json, d.indexJSON()
	case !d.indexCSV():
		d.dropBadCSV()
		d.indexCSV()
	}
	if err == nil {
		err = d.sink.emit(&frame{table: t, firstPosition: d.firstPosition, offsets: d.offsets})
	}
	d.text, d.starts, d.offsets = d.text[:0], d.starts[:0], d.offsets[:0]
	return err
}

// message returns the i-th message with the line end after it.
func (d *MessageDecoder) message(i int) []byte {
	if i+1 < len(d.starts) {
		return d.text[d.starts[i]:d.starts[i+1]]
	}
	return d.text[d.starts[i]:]
}

// indexCSV reports whether every message is exactly one good row.
func (d *MessageDecoder) indexCSV() bool {
	found := d.csv.findings()
	return d.csv.scan(d.text, len(d.text)) == len(d.text) && len(found.bad) == 0 && found.blank == 0 &&
		slices.Equal(d.csv.scanner.Starts, d.starts) && (found.ascii || d.sink.validator.Valid(d.text))
}

// dropBadCSV scans each message alone, so that one cannot spoil the next, and keeps the rows.
func (d *MessageDecoder) dropBadCSV() {
	text := make([]byte, 0, cap(d.text))
	var starts []uint32
	offsets := d.offsets[:0]
	for i, offset := range d.offsets {
		message := d.message(i)
		row := bytes.TrimLeft(message, "\r\n")
		size, found := d.csv.scan(row, len(row)), d.csv.findings()
		switch {
		case !d.sink.validator.Valid(message):
			d.reject(i, notUTF8Message)
		case size < 0:
			d.reject(i, "a quote is opened and never closed")
		case len(found.bad) > 0:
			d.reject(i, found.bad[0].reason)
		case d.csv.rowCount() == 0:
			d.sink.report.Blank++
		case d.csv.rowCount() > 1 || found.blank > 0:
			d.reject(i, "the message has more than one line")
		default:
			starts, offsets, text = append(starts, uint32(len(text))), append(offsets, offset), append(text, row...)
		}
	}
	d.text, d.starts, d.offsets = text, starts, offsets
}

const notUTF8Message = "the message is not UTF-8 text"

func (d *MessageDecoder) reject(i int, reason string) {
	message := d.message(i)
	message = message[:len(message)-1]
	d.sink.reject(d.offsets[i], message, reason+": "+excerpt(message))
}

func (d *MessageDecoder) indexJSON() error {
	d.json.reset(d.text)
	allValid := d.sink.validator.Valid(d.text)
	kept := make([]int64, 0, len(d.offsets))
	for i, start := range d.starts {
		if message := d.message(i); !allValid && !d.sink.validator.Valid(message) {
			d.reject(i, notUTF8Message)
		} else if d.json.addLine(int(start), int(start)+len(message)-1) {
			kept = append(kept, d.offsets[i])
		}
	}
	err := d.sink.accept(d.json.findings(), d.text, func(start int) int64 {
		i, _ := slices.BinarySearch(d.starts, uint32(start))
		return d.offsets[i]
	})
	d.offsets = append(d.offsets[:0], kept...)
	return err
}
