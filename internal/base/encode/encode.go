// Package encode appends values as standard CSV and JSON.
package encode

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
)

// Field appends text as one field of CSV, quoted only if it must be.
func Field[T string | []byte](dst []byte, text T) []byte {
	if !NeedsQuotes(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for i := range len(text) {
		if text[i] == '"' {
			dst = append(dst, '"')
		}
		dst = append(dst, text[i])
	}
	return append(dst, '"')
}

// EmptyText is the field that tells empty text from null, where a table declares its types.
const EmptyText = `""`

var special = [256]uint8{',': 1, '"': 1, '\n': 1, '\r': 1}

// NeedsQuotes reports whether text has a character with a meaning in CSV.
func NeedsQuotes[T string | []byte](text T) bool {
	var found uint8
	for i := range len(text) {
		found |= special[text[i]]
	}
	return found != 0
}

// Record appends fields as one row of CSV, without a line end.
func Record(dst []byte, fields []string) []byte {
	start := len(dst)
	for _, field := range fields {
		dst = append(Field(dst, field), ',')
	}
	return EndRecord(dst, start)
}

// EndRecord drops the comma after the last field of dst[start:]. If the row would then be
// skipped as blank, it quotes the first field.
func EndRecord(dst []byte, start int) []byte {
	row := dst[start:]
	if len(row) == 0 {
		return dst
	}
	if first := row[0]; (first == ',' || first <= ' ') && len(bytes.Trim(row, ", \t")) == 0 {
		dst = slices.Insert(dst, start+bytes.IndexByte(row, ','), '"')
		dst = slices.Insert(dst, start, '"')
	}
	return dst[:len(dst)-1]
}

// Float appends the shortest text that reads back as x, with an exponent only for very large and
// very small values.
func Float(dst []byte, x float64, bitSize int) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, x, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, bitSize)
}

// JSONString appends text as a JSON string.
func JSONString[T string | []byte](dst []byte, text T) []byte {
	return QuoteJSON(append(dst, text...), len(dst))
}

// QuoteJSON turns the text dst[start:] into a JSON string.
func QuoteJSON(dst []byte, start int) []byte {
	for _, c := range dst[start:] {
		if c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(string(dst[start:])) // A string always encodes.
			return append(dst[:start], quoted...)
		}
	}
	return append(slices.Insert(dst, start, '"'), '"')
}

// JSONKey appends the name of an object's member, after a comma unless it is member 0.
func JSONKey(dst []byte, member int, name string) []byte {
	if member > 0 {
		dst = append(dst, ',')
	}
	return append(JSONString(dst, name), ':')
}

// CutField returns the first field of a row of standard CSV as it is written, and the fields after it.
func CutField(row []byte) (field, rest []byte) {
	isQuoted := false
	for i, b := range row {
		if b == '"' {
			isQuoted = !isQuoted
		} else if b == ',' && !isQuoted {
			return row[:i], row[i+1:]
		}
	}
	return row, nil
}
