package rows

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// Parquet is read with Arrow 18, since 17 fails on encodings and codecs that today's writers use.

type parquetFile struct {
	source    *io.SectionReader
	reader    *pqarrow.FileReader
	fields    []arrow.Field
	leaves    map[int]bool
	firstRows []int64 // for each row group, and one more for the total
}

// recoverParquet turns the panics with which Arrow meets a damaged file into errors.
func recoverParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("damaged Parquet data: %v", cause)
	}
}

func (f *file) openParquet() (err error) {
	defer recoverParquet(&err)
	properties := parquet.NewReaderProperties(memory.DefaultAllocator)
	properties.BufferedStreamEnabled = true // a page at a time, and not a row group
	p := &parquetFile{source: io.NewSectionReader(f.handle, 0, f.size), leaves: map[int]bool{}, firstRows: []int64{0}}
	reader, err := pqfile.NewParquetReader(p.source, pqfile.WithReadProps(properties))
	if err != nil {
		return fmt.Errorf("not a whole Parquet file: %w", err)
	}
	if p.reader, err = pqarrow.NewFileReader(reader, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator); err != nil {
		return err
	}
	for leaf := range reader.MetaData().Schema.NumColumns() {
		p.leaves[leaf] = true
	}
	for group := range reader.NumRowGroups() {
		p.firstRows = append(p.firstRows, p.firstRows[group]+reader.RowGroup(group).NumRows())
	}
	for _, field := range p.reader.Manifest.Fields {
		if field.IsLeaf() && field.Field.Type.ID() == arrow.BINARY && reader.MetaData().Schema.Column(field.ColIndex).LogicalType().Equals(schema.JSONLogicalType{}) {
			field.Field.Type = arrow.BinaryTypes.String
		}
		p.fields, f.schema.Columns = append(p.fields, *field.Field), append(f.schema.Columns, field.Field.Name)
	}
	f.parquet, f.dialect = p, plainDialect(0, len(p.fields))
	f.schema.Format, f.schema.Hint = Parquet, typedHint
	return f.schema.Rules.checkColumnCount(len(p.fields))
}

// Types returns the columns' types if the files are Parquet and agree on them, or else nil.
func (f *Files) Types() (types []arrow.DataType) {
	for _, part := range f.files {
		if part.parquet == nil {
			continue
		}
		for column, field := range part.dialect.order {
			if kind := part.parquet.fields[field].Type; column == len(types) {
				types = append(types, kind)
			} else if !arrow.TypeEqual(kind, types[column]) {
				return nil
			}
		}
	}
	return types
}
