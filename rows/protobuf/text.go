package protobuf

import (
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/value"
)

// All that is here reads messages that a walker has passed.

type occurrence struct {
	number   protowire.Number
	wireType protowire.Type
	payload  []byte
}

func occurrences(data []byte) iter.Seq[occurrence] {
	return func(yield func(occurrence) bool) {
		for at := 0; at < len(data); {
			number, wireType, begin := readTag(data, at)
			begin, at = readPayload(data, begin, number, wireType)
			if !yield(occurrence{number, wireType, data[begin:at:at]}) {
				return
			}
		}
	}
}

// find returns the payload of a field that is not repeated. Of several scalars the last counts,
// several messages merge, and a member of a oneof undoes the others.
func (f *field) find(data []byte) (payload []byte, ok bool) {
	for o := range occurrences(data) {
		switch {
		case o.number == f.number && ok && f.message != nil:
			payload = append(payload, o.payload...)
		case o.number == f.number:
			payload, ok = o.payload, true
		case ok && f.oneof != nil && slices.ContainsFunc(f.oneof.members, func(other *field) bool { return other.number == o.number }):
			payload, ok = nil, false
		}
	}
	return payload, ok
}

// items returns the payloads of a repeated field. Of the entries of a map with one key, the last counts.
func (f *field) items(data []byte) (payloads [][]byte) {
	var places map[string]int
	for o := range occurrences(data) {
		switch {
		case o.number != f.number:
		case o.wireType != f.wireType:
			f.eachPacked(o.payload, func(payload []byte) { payloads = append(payloads, payload) })
		case f.isMap():
			if places == nil {
				places = map[string]int{}
			}
			key := string(f.message.fields[0].appendMember(nil, o.payload))
			if place, isRepeat := places[key]; isRepeat {
				payloads[place] = o.payload
				continue
			}
			places[key] = len(payloads)
			fallthrough
		default:
			payloads = append(payloads, o.payload)
		}
	}
	return payloads
}

func (f *field) isMap() bool { return f.isRepeated && f.message != nil && f.message.isMapEntry }

// valueType returns the type of one value of a field, or nil if that is a message with fields of its own.
func (f *field) valueType() *value.Type {
	switch {
	case f.message == nil || f.isJSON:
		return &scalars[f.kind].Type
	case f.message.known == wrapperType:
		return f.message.fields[0].valueType()
	case f.message.known != nil:
		return &f.message.known.Type
	}
	return nil
}

// appendValue appends the text of one payload.
func (f *field) appendValue(dst, payload []byte) []byte {
	switch {
	case f.message == nil:
		return f.appendScalar(dst, payload)
	case f.message.known != nil:
		return f.message.known.append(dst, f.message, payload)
	}
	dst = append(dst, '{')
	for i, member := range f.message.fields {
		dst = encode.JSONKey(dst, i, member.name)
		if f.message.isMapEntry {
			// An entry without a value has the empty one.
			content, _ := member.find(payload)
			dst = member.appendJSON(dst, content)
		} else {
			dst = member.appendMember(dst, payload)
		}
	}
	return append(dst, '}')
}

// appendJSON is appendValue for a value within another.
func (f *field) appendJSON(dst, payload []byte) []byte {
	start := len(dst)
	dst = f.appendValue(dst, payload)
	if t := f.valueType(); t != nil {
		return value.ToJSON(dst, start, t)
	}
	return dst
}

// appendMember appends, as JSON, what a message has in a field.
func (f *field) appendMember(dst, data []byte) []byte {
	if f.isRepeated {
		dst = append(dst, '[')
		for i, payload := range f.items(data) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = f.appendJSON(dst, payload)
		}
		return append(dst, ']')
	}
	if payload, ok := f.find(data); ok {
		return f.appendJSON(dst, payload)
	}
	if f.unset != nil {
		return append(dst, f.unset...)
	}
	return append(dst, "null"...)
}
