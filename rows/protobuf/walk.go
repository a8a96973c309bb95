package protobuf

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/wire"
)

var (
	errTag   = errors.New("a field has no valid number")
	errGroup = errors.New("groups cannot be read")
)

// A walker checks one record, and sets the cells of its fields.
type walker struct {
	cells []table.Span
	whole table.Span
}

// readTag returns a field's number and type, and the offset after them, which is negative if they are not valid.
func readTag(data []byte, at int) (protowire.Number, protowire.Type, int) {
	tag, size := uint64(data[at]), 1
	if tag >= 0x80 {
		tag, size = protowire.ConsumeVarint(data[at:])
	}
	if number := tag >> 3; size < 0 || number == 0 || number > uint64(protowire.MaxValidNumber) {
		return 0, 0, -1
	}
	return protowire.Number(tag >> 3), protowire.Type(tag & 7), at + size
}

// readPayload returns where a value lies, without its length. The end is negative if it is not whole.
func readPayload(data []byte, at int, number protowire.Number, wireType protowire.Type) (begin, end int) {
	switch {
	case wireType == protowire.Fixed64Type:
		end = at + 8
	case wireType == protowire.VarintType && at < len(data) && data[at] < 0x80:
		end = at + 1
	case wireType == protowire.BytesType && at < len(data) && data[at] < 0x80:
		at, end = at+1, at+1+int(data[at])
	case wireType == protowire.BytesType:
		content, size := protowire.ConsumeBytes(data[at:])
		if size < 0 {
			return 0, -1
		}
		at, end = at+size-len(content), at+size
	default:
		size := protowire.ConsumeFieldValue(number, wireType, data[at:])
		if size < 0 {
			return 0, -1
		}
		end = at + size
	}
	if end > len(data) {
		return 0, -1
	}
	return at, end
}

// walk reads the message that is data[at:]. Unknown fields are passed over. A known one that is
// encoded as another type is an error, since the schema is the one that the writer named.
func (w *walker) walk(m *message, data []byte, at, depth int) error {
	if depth > wire.MaxDepth {
		return wire.ErrTooDeep
	}
	for at < len(data) {
		// The quick way serves a tag of one byte before a small value.
		tag, begin, size := data[at], at+1, 0
		number, wireType := protowire.Number(tag>>3), protowire.Type(tag&7)
		switch {
		case tag >= 0x80 || number == 0 || begin == len(data):
		case wireType == protowire.VarintType && data[begin] < 0x80:
			size = 2
		case wireType == protowire.VarintType:
			size = 1 + wire.VarintSize(data[begin:])
		case wireType == protowire.BytesType && data[begin] < 0x80:
			size, begin = 2+int(data[begin]), begin+1
		case wireType == protowire.Fixed64Type:
			size = 9
		}
		if size > 1 {
			at += size
		} else if number, wireType, begin = readTag(data, at); begin < 0 {
			return errTag
		} else {
			begin, at = readPayload(data, begin, number, wireType)
		}
		if uint(at) > uint(len(data)) {
			return wire.ErrCut
		}
		f := m.field(number)
		if f == nil {
			continue
		}
		if f.oneof != nil {
			w.choose(f, at)
		}
		cell := table.Span{Begin: uint32(begin), End: uint32(at)}
		switch {
		case wireType != f.wireType:
			if !f.isRepeated || wireType != protowire.BytesType || !f.eachPacked(data[begin:at], func([]byte) {}) {
				return fmt.Errorf("the field %s is not encoded as its type is", f.name)
			}
		case f.kind == protoreflect.StringKind:
			if !wire.EndsInASCII(data[:at], at-begin) && !utf8.Valid(data[begin:at]) {
				return wire.ErrNotUTF8
			}
		case f.message != nil:
			if err := w.walk(f.message, data[:at], begin, depth+1); err != nil {
				return err
			}
			if f.message.known == decimalType && !isSmallDecimal(f.message, data[begin:at]) {
				return errLargeDecimal
			}
		}
		if f.isWhole {
			cell = w.whole
		}
		w.cells[f.slot] = cell
	}
	return nil
}

// choose clears the other members of a oneof, if one of them may have been met in this record.
// What an earlier record left in the oneof's cell costs no more than a needless clearing.
func (w *walker) choose(chosen *field, at int) {
	cell := &w.cells[chosen.oneof.slot]
	if cell.End > w.whole.Begin && cell.Begin != uint32(chosen.number) {
		for _, member := range chosen.oneof.members {
			if member != chosen {
				clear(w.cells[member.slot:member.slotsEnd])
			}
		}
	}
	*cell = table.Span{Begin: uint32(chosen.number), End: uint32(at)}
}

// eachPacked visits the numbers that a repeated field has in one payload, and reports whether they are whole.
func (f *field) eachPacked(data []byte, visit func(payload []byte)) bool {
	for at := 0; at < len(data); {
		var begin int
		if begin, at = readPayload(data, at, f.number, f.wireType); at < 0 {
			return false
		}
		visit(data[begin:at])
	}
	return true
}
