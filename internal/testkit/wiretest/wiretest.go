// Package wiretest reads single records as the formats with layouts do.
package wiretest

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/base/wire"
)

// Columns lists the names and types of a table.
func Columns(columns *wire.Table) string {
	var parts []string
	for _, field := range columns.Fields {
		parts = append(parts, field.Name+" "+field.String())
	}
	return strings.Join(parts, ", ")
}

// Read adds a record to a chunk and returns the texts of its columns, with ∅ for null. It fails the
// test unless the row, the single columns and the numbers agree.
func Read(t testing.TB, columns *wire.Table, chunk *wire.Chunk, layout int, record []byte) (texts []string, err error) {
	t.Helper()
	// Something comes before a record, as its frame does.
	begin, row := len(chunk.Data)+1, chunk.Len()
	chunk.Data = table.Padded(append(append(chunk.Data, 0), record...))
	end, err := chunk.Add(layout, begin, len(chunk.Data))
	if err == nil && end < len(chunk.Data) {
		chunk.Truncate(row)
		err = errors.New("bytes are left")
	}
	if err != nil {
		return nil, err
	}
	var fields []string
	for column := range columns.Fields {
		spans, numbers := make([]table.Span, 1), make([]float64, 1)
		data, _ := chunk.Fields(column, row, spans)
		text := string(data[spans[0].Begin:spans[0].End])
		field := string(encode.Field(nil, text))
		if text == "" && chunk.IsEmptyText(column, row) {
			field = encode.EmptyText
		} else if text == "" {
			text = "∅"
		}
		if _, isNumber := chunk.Numbers(column, row, numbers); isNumber {
			want, _ := strconv.ParseFloat(strings.Replace(text, "∅", "NaN", 1), 64)
			if numbers[0] != want && (!math.IsNaN(want) || !math.IsNaN(numbers[0])) {
				t.Fatalf("column %d has the text %s and the number %v", column, text, numbers[0])
			}
		}
		texts, fields = append(texts, text), append(fields, field)
	}
	if got, want := string(chunk.AppendRow(nil, row)), strings.Join(fields, ","); got != want {
		t.Fatalf("the row is %s, but its columns are %s", got, want)
	}
	return texts, nil
}

// Row is [Read] for one good record. It joins the texts with bars, and fails the test unless each
// is the one text of a value of its column's type.
func Row(t testing.TB, columns *wire.Table, layout int, record []byte) string {
	t.Helper()
	texts, err := Read(t, columns, columns.NewChunk(nil), layout, record)
	if err != nil {
		t.Fatal(err)
	}
	for column, text := range texts {
		kind := &columns.Fields[column].Type
		if text == "∅" {
			continue
		}
		builder := array.NewBuilder(memory.DefaultAllocator, kind.Arrow())
		if !value.Parse(builder, kind, []byte(text)) || string(value.Append(nil, kind, builder.NewArray(), 0)) != text {
			t.Fatalf("%s is not the text of a %s", text, kind)
		}
	}
	return strings.Join(texts, "|")
}

// Equal fails the test unless two texts are the same.
func Equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// Avro lays values end to end as Avro encodes them. A []byte stands for itself.
func Avro(values ...any) (data []byte) {
	for _, v := range values {
		switch v := v.(type) {
		case int:
			data = binary.AppendVarint(data, int64(v))
		case float64:
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		case float32:
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
		case string:
			data = append(binary.AppendVarint(data, int64(len(v))), v...)
		default:
			data = append(data, v.([]byte)...)
		}
	}
	return data
}

// Record returns the Avro schema of a record with fields that are each a name, a space and the
// rest of its JSON from the type on. Single quotes stand for double ones.
func Record(name string, fields ...string) string {
	var members []string
	for _, field := range fields {
		name, rest, _ := strings.Cut(field, " ")
		members = append(members, "{'name':'"+name+"','type':"+rest+"}")
	}
	return strings.ReplaceAll("{'type':'record','name':'"+name+"','fields':["+strings.Join(members, ",")+"]}", "'", `"`)
}

// Framed returns a message as Confluent's serialisers write it.
func Framed(id int, payload []byte) string {
	return string(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...))
}
