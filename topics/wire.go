package topics

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"strings"
)

// A cursor reads big-endian fields. After it runs out, it gives zeros and is no longer ok.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) bytes(size int64) []byte {
	if size > int64(len(c.data)) {
		c.data, c.failed = nil, true
		return nil
	}
	taken := c.data[:max(size, 0)]
	c.data = c.data[len(taken):]
	return taken
}

// int reads a signed integer of so many bytes.
func (c *cursor) int(size int64) (value int64) {
	for _, b := range c.bytes(size) {
		value = value<<8 | int64(b)
	}
	return value << (64 - 8*size) >> (64 - 8*size)
}

func (c *cursor) uvarint() int64 {
	value, size := binary.Uvarint(c.data)
	if size <= 0 || value > math.MaxInt32 {
		c.data, c.failed = nil, true
		return 0
	}
	c.data = c.data[size:]
	return int64(value)
}

// compactText reads a string as the newer versions of responses write it.
func (c *cursor) compactText() string { return string(c.bytes(c.uvarint() - 1)) }

func (c *cursor) skipTags() {
	for count := c.uvarint(); count > 0 && !c.failed; count-- {
		c.uvarint()
		c.bytes(c.uvarint())
	}
}

// checkLengths reports whether body has exactly the layout of the response at that version, and
// returns its throttle time. kafka-go's decoder allocates whatever length an array claims, so
// one damaged byte could otherwise exhaust memory.
func checkLengths(response any, version int16, body []byte) (throttle int32, ok bool) {
	c := &cursor{data: body}
	var walk func(t reflect.Type)
	walk = func(t reflect.Type) {
		switch t.Kind() {
		case reflect.Struct:
			for field := range t.Fields() {
				if !hasVersion(field.Tag.Get("kafka"), version) {
					continue
				}
				if field.Name == "ThrottleTimeMs" {
					throttle = int32(c.int(4))
				} else {
					walk(field.Type)
				}
			}
		case reflect.Slice:
			for count := c.int(4); count > 0 && !c.failed; count-- {
				walk(t.Elem())
			}
		case reflect.String:
			c.bytes(c.int(2))
		default:
			c.bytes(int64(t.Size()))
		}
	}
	walk(reflect.TypeOf(response).Elem())
	return throttle, !c.failed && len(c.data) == 0
}

// hasVersion reads a field's tag, such as min=v1,max=v8,nullable.
func hasVersion(tag string, version int16) bool {
	for option := range strings.SplitSeq(tag, "|") {
		var least, most int16
		if _, err := fmt.Sscanf(option, "min=v%d,max=v%d", &least, &most); err == nil && least <= version && version <= most {
			return true
		}
	}
	return false
}
