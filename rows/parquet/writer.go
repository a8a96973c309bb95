package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/value"
)

// groupRows is about how many rows a row group gets.
const groupRows = 1 << 17

// A Writer writes records as one Parquet file, compressed with Snappy and with a checksum on every
// page. Every column may have nulls.
type Writer struct {
	w       io.Writer
	written int64
	schema  *arrow.Schema
	meta    format.FileMetaData
	*tree
	// paths has the names from the root to each leaf.
	paths [][]string

	pending     []arrow.Record
	pendingRows int64
}

// NewWriter starts a file for records of a schema such as a sample has.
func NewWriter(w io.Writer, schema *arrow.Schema) (*Writer, error) {
	fields, err := value.FieldsOf(schema.Fields())
	if err != nil {
		return nil, err
	}
	for i, field := range fields {
		if !arrow.TypeEqual(field.Arrow(), schema.Field(i).Type) {
			return nil, fmt.Errorf("column %q: cast %s to %s first", field.Name, schema.Field(i).Type, field.Arrow())
		}
		if hasEmptyStruct(field) {
			return nil, fmt.Errorf("column %q: Parquet cannot hold a struct without fields; write Arrow instead", field.Name)
		}
	}
	known, err := encodeArrowSchema(schema)
	if err != nil {
		return nil, err
	}
	writer := &Writer{w: w, schema: schema, meta: format.FileMetaData{Version: 1, CreatedBy: "strata", KeyValueMetadata: []format.KeyValue{known}}}
	writer.meta.Schema = []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}}
	for _, field := range fields {
		writer.addElements(nil, field, format.Optional)
	}
	if writer.tree, err = readTree(writer.meta.Schema); err != nil {
		return nil, err
	}
	return writer, writer.write([]byte(magic))
}

func hasEmptyStruct(field value.Field) bool {
	return field.Kind == value.Struct && len(field.Fields) == 0 || slices.ContainsFunc(field.Fields, hasEmptyStruct)
}

func (w *Writer) addElements(path []string, field value.Field, repetition format.FieldRepetitionType) {
	path = append(slices.Clip(path), field.Name)
	add := func(e format.SchemaElement, name string, repetition format.FieldRepetitionType) {
		e.Name, e.RepetitionType = name, thrift.New(repetition)
		w.meta.Schema = append(w.meta.Schema, e)
	}
	group := func(children int, annotation format.LogicalTypeValue) format.SchemaElement {
		return withOlderAnnotation(format.SchemaElement{NumChildren: thrift.New(int32(children)), LogicalType: format.LogicalType{Value: annotation}})
	}
	switch field.Kind {
	case value.Struct:
		add(group(len(field.Fields), nil), field.Name, repetition)
		for _, child := range field.Fields {
			w.addElements(path, child, format.Optional)
		}
	case value.List:
		add(group(1, &format.ListType{}), field.Name, repetition)
		add(group(1, nil), "list", format.Repeated)
		w.addElements(append(path, "list"), value.Field{Name: "element", Type: *field.Item()}, format.Optional)
	case value.Map:
		add(group(1, &format.MapType{}), field.Name, repetition)
		add(group(2, nil), "key_value", format.Repeated)
		w.addElements(append(path, "key_value"), field.Fields[0], format.Required)
		w.addElements(append(path, "key_value"), field.Fields[1], format.Optional)
	default:
		add(leafElement(&field.Type), field.Name, repetition)
		w.paths = append(w.paths, path)
	}
}

func (w *Writer) write(data []byte) error {
	size, err := w.w.Write(data)
	w.written += int64(size)
	return err
}

// Write adds a record, which it keeps until its row group is full.
func (w *Writer) Write(record arrow.Record) error {
	if !record.Schema().Equal(w.schema) {
		return errors.New("a record has other columns than the file")
	}
	record.Retain()
	w.pending, w.pendingRows = append(w.pending, record), w.pendingRows+record.NumRows()
	if w.pendingRows < groupRows {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	err := w.writeGroup(w.pendingRows, func(column int, s *shredder) {
		for _, record := range w.pending {
			s.addAll(record.Column(column))
		}
	})
	for _, record := range w.pending {
		record.Release()
	}
	w.pending, w.pendingRows = nil, 0
	return err
}

// writeGroup writes a row group of so many rows, whose values shred gives column by column.
func (w *Writer) writeGroup(rows int64, shred func(column int, s *shredder)) error {
	if rows == 0 {
		return nil
	}
	chunks := make([]chunk, len(w.leaves))
	err := parallel.ForEach(len(w.columns), func(column int) error {
		s := newShredder(w.columns[column], w.leaves)
		shred(column, s)
		return s.encode(chunks)
	})
	if err != nil {
		return err
	}
	group := format.RowGroup{NumRows: rows, FileOffset: w.written, Columns: make([]format.ColumnChunk, len(chunks))}
	for leaf := range chunks {
		meta := chunks[leaf].describe(w.written)
		meta.Type, meta.PathInSchema = w.leaves[leaf].Stored, w.paths[leaf]
		group.Columns[leaf].MetaData = meta
		group.TotalByteSize += meta.TotalUncompressedSize
		if err := w.write(chunks[leaf].data); err != nil {
			return err
		}
	}
	w.meta.RowGroups, w.meta.NumRows = append(w.meta.RowGroups, group), w.meta.NumRows+rows
	return nil
}

// Close completes the file, and leaves the destination open.
func (w *Writer) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.meta)
	if err != nil {
		return err
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	return w.write(append(footer, magic...))
}
