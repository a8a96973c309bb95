package messages

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/wire"
)

// A Decoder delivers the messages of a topic to a sink.
type Decoder interface {
	// StartAt gives the position of a message at offset 0.
	StartAt(position int64)
	// Add copies one message. Offsets must grow.
	Add(message []byte, offset int64) error
	// Flush must be called at the end of a split.
	Flush() error
}

// NewTopicDecoder is like [NewDecoder] for messages that others wrote, which may have frames.
func NewTopicDecoder(sink *table.Sink) Decoder {
	feed := table.FeedOf(sink)
	schema := feed.Schema()
	if schema.Framing != nil && isBinary(schema.Format) {
		d := &binaryDecoder{feed: feed, mostBytes: schema.Rules.WithDefaults().MaxRowBytes}
		d.records, d.err = newRecords(schema, feed.Columns())
		if d.err == nil {
			d.err = checkRetyped(feed)
		}
		return d
	}
	decoder := NewDecoder(sink)
	var writers *directory
	if schema.Framing != nil {
		writers = newDirectory(schema.Framing.Writers)
	}
	decoder.Unframe = func(message []byte, offset int64) (payload []byte, isGood bool, err error) {
		if payload, err = unframeText(writers, message); err != nil {
			return nil, false, reject(feed, message, offset, err)
		}
		return payload, true, nil
	}
	return decoder
}

// errUnsurveyed is no bad row: the columns may lack what the message has.
var errUnsurveyed = fmt.Errorf("%w: a message has a schema that none had when the topic was opened", table.ErrChanged)

// reject counts a bad message, unless the reason is to stop the job. Its bytes are kept in base64.
func reject(feed *table.Feed, message []byte, offset int64, reason error) error {
	if errors.Is(reason, errUnsurveyed) {
		return feed.ErrorAt(offset, reason)
	}
	var cure fault.Cure
	if errors.Is(reason, ErrFramed) {
		cure = fault.Registry
	}
	feed.RejectCurable(offset, base64.StdEncoding.AppendEncode(nil, message), reason.Error(), cure)
	return nil
}

// writerOf returns the index of a message's writer, or why it has no good one.
func (d *directory) writerOf(message []byte) (int, error) {
	switch at := d.find(message); {
	case at == unframed:
		return 0, errors.New("the message does not start with a schema's id, as the others do")
	case at == badIndexes:
		return 0, errors.New("the message does not say which of its schema's types it has")
	case at == unknown:
		return 0, errUnsurveyed
	case d.writers[at].Format == "":
		return 0, errors.New(d.writers[at].Fault)
	default:
		return at, nil
	}
}

// unframeText returns the payload of framed JSON, and a message without a frame as it is. The
// directory is nil if there should be no frames.
func unframeText(writers *directory, message []byte) ([]byte, error) {
	if writers == nil || idOf(message) == nil {
		return message, RefuseFramed(message)
	}
	_, err := writers.writerOf(message)
	return message[len(idOf(message)):], err
}

// checkRetyped refuses to group or count the values of a column that used to have other texts.
func checkRetyped(feed *table.Feed) error {
	schema, columns := feed.Schema(), slices.Concat(feed.Query().Key, feed.Query().Text)
	if isDerived := func(column int) bool { return column >= len(schema.Columns) }; slices.ContainsFunc(columns, isDerived) {
		columns = feed.Columns()
	}
	for _, column := range columns {
		if slices.Contains(schema.Framing.Retyped, column) {
			return fmt.Errorf("a new schema has made the column %q a %s, whose values are written otherwise than those read before; start afresh",
				schema.Names()[column], schema.Types[column].Type)
		}
	}
	return nil
}

// records gathers Avro and Protobuf messages in a chunk.
type records struct {
	*directory
	layouts []int
	chunk   *wire.Chunk
}

func newRecords(schema *table.Schema, wanted []int) (*records, error) {
	columns, layouts, err := join(schema.Framing)
	if err != nil {
		return nil, err
	}
	if len(columns.Fields) != len(schema.Columns) {
		return nil, errors.New("the stored schemas do not have the stored columns")
	}
	return &records{newDirectory(schema.Framing.Writers), layouts, columns.NewChunk(wanted)}, nil
}

func (r *records) add(message []byte) error {
	at, err := r.writerOf(message)
	if err != nil {
		return err
	}
	c, w := r.chunk, &r.writers[at]
	begin, rows := len(c.Data), c.Len()
	c.Data = append(c.Data, message...)
	end, err := c.Add(r.layouts[at], begin+len(w.Frame), len(c.Data))
	if err == nil && end == len(c.Data) {
		return nil
	}
	if err == nil {
		err = errors.New("it goes on after its last field")
	}
	c.Truncate(rows)
	c.Data = c.Data[:begin]
	return fmt.Errorf("the message is not %s of %s: %w", formatNames[w.Format], ID(idOf(w.Frame)), err)
}

type binaryDecoder struct {
	*records
	feed      *table.Feed
	mostBytes int
	frame     table.Frame
	blank     int
	// err is why nothing can be decoded.
	err error
}

// A chunk is delivered once it has a batch, or so many bytes.
const mostChunkBytes = 4 << 20

func (d *binaryDecoder) StartAt(position int64) { d.frame.FirstPosition = position }

func (d *binaryDecoder) Add(message []byte, offset int64) error {
	switch {
	case d.err != nil:
		return d.err
	case len(message) == 0:
		d.blank++
		return nil
	case len(message) > d.mostBytes:
		return d.feed.ErrorAt(offset, wire.TooLong(d.feed.Schema().Rules))
	}
	if err := d.add(message); err != nil {
		if err := reject(d.feed, message, offset, err); err != nil || d.feed.Schema().Rules.SkipBad {
			return err
		}
		return d.Flush()
	}
	d.frame.Offsets = append(d.frame.Offsets, offset)
	if d.chunk.Len() < table.BatchRows && len(d.chunk.Data) < mostChunkBytes {
		return nil
	}
	return d.Flush()
}

func (d *binaryDecoder) Flush() error {
	if d.err != nil {
		return d.err
	}
	err := d.feed.Accept(&table.Findings{Blank: d.blank}, nil, nil)
	if err == nil {
		err = d.chunk.Emit(d.feed, &d.frame)
	}
	d.chunk.Data, d.frame.Offsets, d.blank = d.chunk.Data[:0], d.frame.Offsets[:0], 0
	return err
}

// NewPrinter returns what gives a message as text: Avro and Protobuf as a row of CSV, and any
// other without its frame. The schema is nil if there should be no frames. The text lasts until the next call.
func NewPrinter(schema *table.Schema) (func(message []byte) ([]byte, error), error) {
	if schema == nil || !isBinary(schema.Format) {
		var writers *directory
		if schema != nil && schema.Framing != nil {
			writers = newDirectory(schema.Framing.Writers)
		}
		return func(message []byte) ([]byte, error) { return unframeText(writers, message) }, nil
	}
	r, err := newRecords(schema, nil)
	var text []byte
	return func(message []byte) ([]byte, error) {
		if len(message) == 0 {
			return nil, nil
		}
		r.chunk.Truncate(0)
		r.chunk.Data = r.chunk.Data[:0]
		if err := r.add(message); err != nil {
			return nil, err
		}
		text = r.chunk.AppendRow(text[:0], 0)
		return text, nil
	}, err
}
