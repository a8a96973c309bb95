package messages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/wire"
	"example.com/strata/rows/avro"
	"example.com/strata/rows/protobuf"
)

// Confluent's serialisers start a message with a frame: a zero byte, a schema's id in four bytes
// and, for Protobuf, the indexes of a message type. Newer ones may put the frame in a header
// instead, with a one byte and a GUID for the id.

// FrameHeader is the header that may hold the frame of a message.
const FrameHeader = "__value_schema_id"

const (
	idBytes = 5
	// guidMark is an id that no registry gives out, and then the byte that announces a GUID.
	guidMark  = "\x00\xff\xff\xff\xff\x01"
	guidBytes = len(guidMark) + len(uuid.UUID{})
)

// AppendFramed appends a message after the frame from its [FrameHeader].
func AppendFramed(dst, header, message []byte) []byte {
	if len(header) > 0 && header[0] != 0 {
		dst = append(dst, guidMark[:idBytes]...)
	}
	return append(append(dst, header...), message...)
}

// An ID is the part of a frame that names a schema.
type ID string

// idOf returns nothing unless the message starts as a frame does.
func idOf(message []byte) []byte {
	switch {
	case len(message) < idBytes || message[0] != 0:
		return nil
	case len(message) >= guidBytes && string(message[:len(guidMark)]) == guidMark:
		return message[:guidBytes]
	}
	return message[:idBytes]
}

// GUID is empty if the id is a number.
func (id ID) GUID() string {
	if len(id) == idBytes {
		return ""
	}
	return uuid.UUID([]byte(id[len(guidMark):])).String()
}

// Number returns an id that is no GUID.
func (id ID) Number() int { return int(int32(binary.BigEndian.Uint32([]byte(id[1:idBytes])))) }

func (id ID) String() string {
	if guid := id.GUID(); guid != "" {
		return "schema " + guid
	}
	return fmt.Sprint("schema ", id.Number())
}

// mostIndexes is far more than messages are nested.
const mostIndexes = 100

// cutIndexes returns the indexes of a Protobuf message, which follow its id, and where they end.
func cutIndexes(message []byte) (indexes []int, end int, ok bool) {
	end = len(idOf(message))
	next := func() int {
		number, size := binary.Varint(message[end:])
		if size <= 0 || number != int64(int32(number)) {
			return -1
		}
		end += size
		return int(number)
	}
	count := next()
	if count == 0 {
		return []int{0}, end, true
	}
	for len(indexes) < count && count <= mostIndexes {
		index := next()
		if index < 0 {
			return nil, 0, false
		}
		indexes = append(indexes, index)
	}
	return indexes, end, len(indexes) == count
}

// layoutOf returns that of an Avro or a Protobuf writer.
func layoutOf(w *table.Writer) (layout *wire.Layout, err error) {
	if w.Format == table.Avro {
		layout, err = avro.NewLayout(w.Text, w.References...)
	} else if indexes, _, ok := cutIndexes(w.Frame); ok {
		layout, err = protobuf.NewLayout(w.Text, indexes, w.References...)
	} else {
		err = errors.New("its frame is damaged")
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as %s: %w", ID(idOf(w.Frame)), formatNames[w.Format], err)
	}
	return layout, nil
}

var formatNames = map[table.Format]string{table.Avro: "Avro", table.Protobuf: "Protobuf", table.JSONLines: "JSON", table.CSV: "CSV"}

// A directory finds the writer of a message.
type directory struct {
	writers []table.Writer
	byID    map[ID][]int
	// last is tried first, since neighbours mostly have one writer.
	last int
}

func newDirectory(writers []table.Writer) *directory {
	d := &directory{byID: map[ID][]int{}}
	for _, w := range writers {
		d.add(w)
	}
	return d
}

func (d *directory) add(w table.Writer) {
	id := ID(idOf(w.Frame))
	d.byID[id], d.writers = append(d.byID[id], len(d.writers)), append(d.writers, w)
}

// What [directory.find] returns in place of an index.
const (
	unframed = -1 - iota
	badIndexes
	unknown
)

func (d *directory) find(message []byte) int {
	if d.last < len(d.writers) && bytes.HasPrefix(message, d.writers[d.last].Frame) {
		return d.last
	}
	id := idOf(message)
	if id == nil {
		return unframed
	}
	siblings := d.byID[ID(id)]
	for _, i := range siblings {
		if bytes.HasPrefix(message, d.writers[i].Frame) {
			d.last = i
			return i
		}
	}
	// Only Protobuf has several frames for one id.
	if _, _, ok := cutIndexes(message); len(siblings) > 0 && !ok {
		return badIndexes
	}
	return unknown
}

// ErrFramed says that messages need a schema registry, and that none was given.
var ErrFramed = errors.New("Avro, Protobuf or JSON in the framing of Confluent's schema registry") //nolint:staticcheck // Avro is a name.

// RefuseFramed returns an error if a message seems to need a registry.
func RefuseFramed(message []byte) error {
	if id := idOf(message); id != nil {
		return fault.New(fault.Registry, "a message starts with the id of %s, so it seems to be %w", ID(id), ErrFramed)
	}
	return nil
}
