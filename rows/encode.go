package rows

import (
	"bytes"
	"encoding/json"

	"example.com/strata/rows/internal/csvscan"
)

// AppendField appends text as one field of standard CSV, quoted only if it must be.
func AppendField[T string | []byte](dst []byte, text T) []byte {
	if !needsQuotes(text) {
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

var special = [256]uint8{',': 1, '"': 1, '\n': 1, '\r': 1}

func needsQuotes[T string | []byte](text T) bool {
	var found uint8
	for i := range len(text) {
		found |= special[text[i]]
	}
	return found != 0
}

// AppendRecord appends fields as one row of standard CSV, without a line end.
func AppendRecord(dst []byte, fields []string) []byte {
	start := len(dst)
	for _, field := range fields {
		dst = append(AppendField(dst, field), ',')
	}
	return endRecord(dst, start)
}

// endRecord drops the comma after the last field of dst[start:]. If the row would then be
// skipped as blank, it quotes the first field.
func endRecord(dst []byte, start int) []byte {
	row := dst[start:]
	if len(row) == 0 {
		return dst
	}
	if first := row[0]; (first == ',' || first <= ' ') && len(bytes.Trim(row, ", \t")) == 0 {
		field, rest, _ := bytes.Cut(bytes.Clone(row), []byte{','})
		dst = append(append(append(append(dst[:start], '"'), field...), '"', ','), rest...)
	}
	return dst[:len(dst)-1]
}

// appendRawField appends a field of any CSV dialect as standard CSV.
func appendRawField(dst, raw []byte) []byte {
	if len(raw) == 0 || raw[0] != '"' {
		return AppendField(dst, raw)
	}
	if text := raw[1 : len(raw)-1]; !needsQuotes(text) {
		return append(dst, text...)
	}
	return append(dst, raw...)
}

// padded returns data with the spare capacity that scanning and wide loads need.
func padded(data []byte) []byte {
	if cap(data)-len(data) >= csvscan.Padding {
		return data
	}
	return append(make([]byte, 0, len(data)+len(data)/4+csvscan.Padding), data...)
}

// AppendJSONString appends text as a JSON string.
func AppendJSONString[T string | []byte](dst []byte, text T) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(string(text)) // a string always encodes
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}
