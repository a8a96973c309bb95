package avro

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/google/uuid"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/value"
)

// All that is here reads values that walk has passed.

// appendCell appends the text of a value that is no union.
func (n *node) appendCell(dst, cell []byte) []byte {
	switch n.kind {
	case stringKind:
		return append(dst, cell...)
	case booleanKind:
		return strconv.AppendBool(dst, cell[0] == 1)
	case floatKind:
		return encode.Float(dst, readFloat(cell), n.value.Bits)
	case integerKind:
		number, _ := readLong(cell, 0)
		if n.symbols != nil {
			return append(dst, n.symbols[number]...)
		}
		return value.AppendTicks(dst, &n.value, number)
	case bytesKind, fixedKind:
		return n.appendBytes(dst, cell)
	case jsonKind:
		n = &n.children[0]
	}
	dst, _ = n.appendJSON(dst, cell, 0)
	return dst
}

func (n *node) appendBytes(dst, cell []byte) []byte {
	switch {
	case n.isDecimal:
		return value.AppendDecimal(dst, cell, n.decimalScale)
	case n.value.Kind == value.UUID:
		return append(dst, uuid.UUID(cell).String()...)
	case n.value.Kind == value.Interval:
		part := func(i int) int64 { return int64(binary.LittleEndian.Uint32(cell[4*i:])) }
		return value.AppendInterval(dst, part(0), part(1), 1e6*part(2))
	}
	return base64.StdEncoding.AppendEncode(dst, cell)
}

func readFloat(cell []byte) float64 {
	if len(cell) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(cell)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(cell))
}

// floatReader returns what gives the number of a cell, or nil if its text has to. A float of 32
// bits stands for its shortest text.
func (n *node) floatReader() func(cell []byte) float64 {
	const mostExactDigits = 15
	switch t := &n.value; {
	case t.Kind == value.Float && t.Bits == 64:
		return readFloat
	case t.Kind == value.Integer:
		return func(cell []byte) float64 {
			number, _ := readLong(cell, 0)
			return float64(number)
		}
	case t.Kind == value.Decimal && t.Scale <= mostExactDigits:
		unit := math.Pow10(t.Scale)
		return func(cell []byte) float64 {
			if digits, ok := value.SmallDigits(cell); ok && digits > -1<<53 && digits < 1<<53 {
				return float64(digits) / unit
			}
			x, _ := strconv.ParseFloat(string(n.appendBytes(nil, cell)), 64) // Too large a one is infinite.
			return x
		}
	}
	return nil
}

// appendJSON appends the value at an offset, and returns where it ends.
func (n *node) appendJSON(dst, data []byte, at int) ([]byte, int) {
	start, end := len(dst), at+int(n.low)
	switch n.kind {
	case nullKind:
		return append(dst, "null"...), at
	case unionKind:
		return n.appendBranch(dst, data, at)
	case recordKind:
		dst = append(dst, '{')
		for i := range n.children {
			dst = encode.JSONKey(dst, i, n.children[i].field.Name)
			dst, at = n.children[i].appendJSON(dst, data, at)
		}
		return append(dst, '}'), at
	case arrayKind, mapKind:
		return n.appendItems(dst, data, at)
	case jsonKind:
		dst, at = n.children[0].appendJSON(dst, data, at)
		return encode.QuoteJSON(dst, start), at
	case integerKind:
		_, end = readLong(data, at)
	case stringKind, bytesKind:
		var size int64
		size, at = readLong(data, at)
		end = at + int(size)
	}
	return value.ToJSON(n.appendCell(dst, data[at:end]), start, &n.value), end
}

func (n *node) appendBranch(dst, data []byte, at int) ([]byte, int) {
	index, at := readLong(data, at)
	branch := &n.children[index]
	if !n.isChoice || branch.kind == nullKind {
		return branch.appendJSON(dst, data, at)
	}
	dst, at = branch.appendJSON(encode.JSONKey(append(dst, '{'), 0, branch.name), data, at)
	return append(dst, '}'), at
}

func (n *node) appendItems(dst, data []byte, at int) ([]byte, int) {
	dst = append(dst, '[')
	start := len(dst)
	at, _ = n.eachItem(data, at, func(key []byte, at int) (int, error) {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if n.kind == mapKind {
			dst = append(encode.JSONString(append(dst, `{"key":`...), key), `,"value":`...)
		}
		if dst, at = n.children[0].appendJSON(dst, data, at); n.kind == mapKind {
			dst = append(dst, '}')
		}
		return at, nil
	})
	return append(dst, ']'), at
}
