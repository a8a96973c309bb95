package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
)

// These files have what other writers write, and Strata does not. Each has one leaf.

func group(name string, repetition format.FieldRepetitionType, converted ...deprecated.ConvertedType) format.SchemaElement {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(1))}
	for _, annotation := range converted {
		e.ConvertedType = thrift.New(annotation)
	}
	return e
}

func leaf(name string, repetition format.FieldRepetitionType, stored format.Type, converted ...deprecated.ConvertedType) format.SchemaElement {
	e := group(name, repetition, converted...)
	e.NumChildren, e.Type = thrift.Null[int32]{}, thrift.New(stored)
	return e
}

func int32s(numbers ...uint32) (plain []byte) {
	for _, number := range numbers {
		plain = binary.LittleEndian.AppendUint32(plain, number)
	}
	return plain
}

func assemble(t *testing.T, elements []format.SchemaElement, rows int64, fill func(*shredder)) string {
	t.Helper()
	var out bytes.Buffer
	w := &Writer{w: &out, paths: [][]string{nil}}
	w.meta.Schema = slices.Concat([]format.SchemaElement{group("schema", format.Required)}, elements)
	var err error
	w.tree, err = readTree(w.meta.Schema)
	testkit.Check(t, err)
	testkit.Check(t, w.write([]byte(magic)))
	testkit.Check(t, w.writeGroup(rows, func(_ int, s *shredder) { fill(s) }))
	testkit.Check(t, w.Close())
	return out.String()
}

func TestOlderAnnotationsAndLists(t *testing.T) {
	const required, optional, repeated = format.Required, format.Optional, format.Repeated
	for name, c := range map[string]struct {
		elements []format.SchemaElement
		page     page
		kind     string
		want     []string
	}{
		"lists of lists in two levels": {
			[]format.SchemaElement{group("a", required, deprecated.List), group("array", repeated, deprecated.List), leaf("array", repeated, format.Int32)},
			page{definitions: []uint8{2, 2, 2, 2}, repetitions: []uint8{0, 2, 1, 2}, plain: int32s(1, 2, 3, 4)},
			"list(item list(item integer))", []string{`"[[1,2],[3,4]]"`},
		},
		"a list of tuples": {
			[]format.SchemaElement{group("a", optional, deprecated.List), group("a_tuple", repeated), leaf("x", required, format.Int32)},
			page{definitions: []uint8{2, 1, 0}, repetitions: []uint8{0, 0, 0}, plain: int32s(7)},
			"list(item struct(x integer))", []string{`"[{""x"":7}]"`, "[]", ""},
		},
		"a repeated leaf": {
			[]format.SchemaElement{leaf("a", repeated, format.Int32)},
			page{definitions: []uint8{0, 1, 1}, repetitions: []uint8{0, 0, 1}, plain: int32s(5, 6)},
			"list(item integer)", []string{"[]", `"[5,6]"`},
		},
		"an enum": {
			[]format.SchemaElement{leaf("a", optional, format.ByteArray, deprecated.Enum)},
			page{definitions: []uint8{1}, plain: appendSized(nil, "OPEN")}, "text", []string{"OPEN"},
		},
		"the older timestamp": {
			[]format.SchemaElement{leaf("a", optional, format.Int64, deprecated.TimestampMillis)},
			page{definitions: []uint8{1}, plain: int32s(1500, 0)}, "timestamptz", []string{"1970-01-01T00:00:01.5Z"},
		},
		"INT96 with nanoseconds in a list": {
			[]format.SchemaElement{leaf("a", repeated, format.Int96)},
			page{definitions: []uint8{1}, repetitions: []uint8{0}, plain: int32s(5, 0, 2_440_588)},
			"list(item timestamp)", []string{`"[""1970-01-01T00:00:00.000000005""]"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkFile(t, assemble(t, c.elements, int64(len(c.want)), func(s *shredder) { s.leaves[0].page = c.page }), c.kind, c.want)
		})
	}
}

func checkFile(t *testing.T, file, kind string, want []string) {
	t.Helper()
	source, err := open(t, table.Rules{}, file)
	testkit.Check(t, err)
	if got := source.Schema().Types[0].String(); got != kind {
		t.Errorf("the type is %s, want %s", got, kind)
	}
	got, _, err := typed.Collect(t.Context(), source, table.Query{Typed: []int{0}}, typed.WholeRow)
	testkit.Check(t, err)
	typed.SameLines(t, got, want)
}

func TestAnUnknownLogicalTypeLeavesTheBytes(t *testing.T) {
	e := leaf("a", format.Optional, format.ByteArray)
	e.LogicalType.Value = &format.BsonType{}
	file := assemble(t, []format.SchemaElement{e}, 1, func(s *shredder) {
		s.leaves[0].page = page{definitions: []uint8{1}, plain: appendSized(nil, "hi")}
	})
	// After the name, field 10 holds the union, whose member 13 becomes member 2555.
	const known, unknown = "a\x6c\xdc\x00", "a\x6c\x0c\xf6\x27\x00"
	testkit.Contains(t, file, known)
	changed := bytes.Replace([]byte(file), []byte(known), []byte(unknown), 1)
	size := changed[len(changed)-8:]
	binary.LittleEndian.PutUint32(size, binary.LittleEndian.Uint32(size)+uint32(len(unknown)-len(known)))
	checkFile(t, string(changed), "binary", []string{"aGk="})
}
