package rows

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// Parquet is read with Arrow 18, since 17 fails on encodings and codecs that today's writers use.

// parquetWindow is how many rows of a column are decoded at a time.
const parquetWindow = 16 * batchRows

type parquetFile struct {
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
	reader, err := pqfile.NewParquetReader(io.NewSectionReader(f.handle, 0, f.size), pqfile.WithReadProps(properties))
	if err != nil {
		return fmt.Errorf("not a whole Parquet file: %w", err)
	}
	p := &parquetFile{leaves: map[int]bool{}, firstRows: []int64{0}}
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

// A parquetReader reads row groups, and is the table of the rows it has in view. A column is
// decoded only once something asks for it.
type parquetReader struct {
	files *Files
	sink  *Sink

	ctx     context.Context
	file    *file
	group   int
	columns []parquetColumn
	texts   []*parquetText // by field; they outlive a row group
	from    int64          // the first row in view, within the group
	count   int
	text    []byte
	err     error

	// ballast is never touched. It keeps Arrow's garbage from starting a collection every millisecond.
	ballast []byte
}

type parquetColumn struct {
	read   func(count int) (arrow.Array, error)
	values arrow.Array
	next   int64 // the row after values
}

func (r *parquetReader) Close() {}

func (r *parquetReader) Read(ctx context.Context, split Split) error {
	r.ctx, r.file, r.group = ctx, r.files.files[split.Part], int(split.Begin)
	firstRow := r.file.parquet.firstRows[r.group]
	size := r.file.parquet.firstRows[r.group+1] - firstRow
	start, err := r.sink.awaitStart()
	if err != nil {
		return err
	}
	r.sink.passEnd(Cursor{Row: start.Row + size})
	r.sink.AddFingerprint(Mix(uint64(size), start.Row))
	r.columns = make([]parquetColumn, len(r.file.dialect.order))
	if len(r.texts) < len(r.file.parquet.fields) {
		r.texts, r.ballast = make([]*parquetText, len(r.file.parquet.fields)), make([]byte, 32<<20)
	}
	for r.from = 0; r.from < size; r.from += parquetWindow {
		r.count = int(min(parquetWindow, size-r.from))
		err := r.sink.emit(&frame{table: r, firstPosition: start.Row + r.from, base: firstRow + r.from})
		if r.err != nil {
			return r.sink.errorAt(firstRow+r.from, "%w", r.err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// column returns the values in view. After a fault they are all null, and r.err is set.
func (r *parquetReader) column(index int) arrow.Array {
	c := &r.columns[index]
	for c.next <= r.from && r.err == nil {
		r.err = r.advance(c, r.file.dialect.order[index])
	}
	if r.err != nil {
		return array.NewNull(r.count)
	}
	return c.values
}

func (r *parquetReader) advance(c *parquetColumn, field int) (err error) {
	defer recoverParquet(&err)
	if c.read == nil {
		if c.read, err = r.open(field); err != nil {
			return err
		}
	}
	if c.values, err = c.read(parquetWindow); err != nil {
		return err
	}
	if int64(c.values.Len()) != min(parquetWindow, r.from+int64(r.count)-c.next) {
		return errShortColumn
	}
	c.next += parquetWindow
	if text, ok := c.values.(*array.String); ok && !r.sink.validator.Valid(text.ValueBytes()) {
		return errors.New("a string column is not UTF-8")
	}
	return nil
}

var errShortColumn = errors.New("damaged Parquet data: a column is shorter than its row group")

func (r *parquetReader) open(field int) (read func(count int) (arrow.Array, error), err error) {
	p := r.file.parquet
	if leaf := p.reader.Manifest.Fields[field]; leaf.IsLeaf() && p.fields[field].Type.ID() == arrow.STRING {
		column, err := p.reader.ParquetReader().RowGroup(r.group).Column(leaf.ColIndex)
		if err != nil {
			return nil, err
		}
		if pages, ok := column.(*pqfile.ByteArrayColumnChunkReader); ok {
			if r.texts[field] == nil {
				r.texts[field] = &parquetText{}
			}
			r.texts[field].pages = pages
			return r.texts[field].next, nil
		}
	}
	reader, err := p.reader.GetFieldReader(r.ctx, field, p.leaves, []int{r.group})
	return func(count int) (arrow.Array, error) {
		chunks, err := reader.NextBatch(int64(count))
		if err != nil {
			return nil, err
		}
		if len(chunks.Chunks()) != 1 {
			return nil, errShortColumn
		}
		return chunks.Chunk(0), nil
	}, err
}

func (r *parquetReader) rowCount() int { return r.count }

func (r *parquetReader) fields(column, from int, out []span) []byte {
	values := r.column(column)
	if text, ok := values.(*array.String); ok && text.NullN() == 0 {
		offsets := text.ValueOffsets()[from:]
		for i := range out {
			out[i] = span{Begin: uint32(offsets[i]), End: uint32(offsets[i+1])}
		}
		return padded(text.ValueBytes())
	}
	r.text = r.text[:0]
	for i := range out {
		begin := len(r.text)
		r.text = AppendValue(r.text, values, from+i)
		out[i] = span{Begin: uint32(begin), End: uint32(len(r.text))}
	}
	r.text = padded(r.text)
	return r.text
}

func (r *parquetReader) numbers(column, from int, out []float64) bool {
	values := r.column(column)
	switch typed := values.(type) {
	case *array.Float64:
		copy(out, typed.Float64Values()[from:])
	case *array.Int64:
		convert(out, typed.Int64Values()[from:])
	case *array.Int32:
		convert(out, typed.Int32Values()[from:])
	default:
		return false
	}
	hasNulls := values.NullN() > 0
	for i, value := range out {
		if hasNulls && values.IsNull(from+i) {
			out[i] = math.NaN()
		} else if math.Abs(value) > math.MaxFloat64 {
			return false // as text, infinity is a bad row
		}
	}
	return true
}

func convert[T int32 | int64](out []float64, values []T) {
	for i := range out {
		out[i] = float64(values[i])
	}
}

func (r *parquetReader) raw(row int) ([]byte, int) { return r.appendRow(nil, row), row }

func (r *parquetReader) appendRow(dst []byte, row int) []byte {
	first := len(dst)
	var scratch [64]byte
	for column := range r.columns {
		dst = append(AppendField(dst, AppendValue(scratch[:0], r.column(column), row)), ',')
	}
	return endRecord(dst, first)
}

// AppendValue appends an Arrow value as text that reads back as the same value. Null is empty.
func AppendValue(dst []byte, values arrow.Array, i int) []byte {
	if values.IsNull(i) || values.DataType().ID() == arrow.NULL {
		return dst
	}
	switch typed := values.(type) {
	case *array.String:
		return append(dst, typed.Value(i)...)
	case *array.Int64:
		return strconv.AppendInt(dst, typed.Value(i), 10)
	case *array.Int32:
		return strconv.AppendInt(dst, int64(typed.Value(i)), 10)
	case *array.Float64:
		return AppendFloat(dst, typed.Value(i), 64)
	case *array.Float32:
		return AppendFloat(dst, float64(typed.Value(i)), 32)
	case *array.Decimal128:
		return append(dst, typed.Value(i).ToString(typed.DataType().(arrow.DecimalType).GetScale())...)
	case *array.Decimal256:
		return append(dst, typed.Value(i).ToString(typed.DataType().(arrow.DecimalType).GetScale())...)
	case *array.Timestamp:
		if kind := typed.DataType().(*arrow.TimestampType); kind.TimeZone == "" {
			return typed.Value(i).ToTime(kind.Unit).AppendFormat(dst, "2006-01-02T15:04:05.999999999")
		}
	case *array.Dictionary:
		return AppendValue(dst, typed.Dictionary(), typed.GetValueIndex(i))
	}
	return append(dst, values.ValueStr(i)...)
}

// AppendFloat appends the shortest text that reads back as value, with an exponent only for
// very large and very small values.
func AppendFloat(dst []byte, value float64, bitSize int) []byte {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, value, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bitSize)
}
