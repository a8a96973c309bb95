package rows

import (
	"context"
	"fmt"
	"math"
)

// parquetWindow is how many rows of a column are decoded at a time.
const parquetWindow = 4 * BatchRows

// A parquetReader reads row groups, and is the table of the rows it has in view. A column is
// decoded only once something asks for it.
type parquetReader struct {
	files *Files
	sink  *Sink

	ctx     context.Context
	file    *file
	group   int
	columns []parquetColumn
	// The rows in view, within the group.
	from, count int
	err         error
}

func (r *parquetReader) Close() {}

func (r *parquetReader) begin(ctx context.Context, split Split) (firstRow int64, size int) {
	r.ctx, r.file, r.group = ctx, r.files.files[split.Part], int(split.Begin)
	if r.columns == nil {
		r.columns = make([]parquetColumn, len(r.file.dialect.order))
	}
	for i := range r.columns {
		r.columns[i].source = nil
	}
	firstRows := r.file.parquet.firstRows
	return firstRows[r.group], int(firstRows[r.group+1] - firstRows[r.group])
}

func (r *parquetReader) Read(ctx context.Context, split Split) error {
	firstRow, size := r.begin(ctx, split)
	start, err := r.sink.awaitStart()
	if err != nil {
		return err
	}
	r.sink.passEnd(Cursor{Row: start.Row + int64(size)})
	r.sink.indexStart(start)
	r.sink.AddFingerprint(Mix(uint64(size), start.Row))
	for r.from = 0; r.from < size; r.from += parquetWindow {
		r.count = min(parquetWindow, size-r.from)
		err := r.sink.emit(&frame{table: r, firstPosition: start.Row + int64(r.from), base: firstRow + int64(r.from)})
		if r.err != nil {
			return r.sink.errorAt(firstRow+int64(r.from), "%w", r.err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *parquetReader) fetch(ctx context.Context, split Split, _ *indexedSplit, rows []int, visit func(t table, row int)) error {
	firstRow, _ := r.begin(ctx, split)
	for _, row := range rows {
		r.from, r.count = row, 1
		if visit(r, 0); r.err != nil {
			return fmt.Errorf("%s: %w", r.files.Describe(Place{split.Part, firstRow + int64(row)}), r.err)
		}
	}
	return nil
}

// column returns a column with the rows in view, or nil once r.err is set.
func (r *parquetReader) column(index int) *parquetColumn {
	c := &r.columns[index]
	if r.err == nil && c.source == nil {
		r.err = c.open(r.ctx, r.file.parquet, r.group, r.file.dialect.order[index])
	}
	if r.err == nil && c.next <= r.from {
		r.err = c.view(r.from, r.count)
	}
	if r.err != nil {
		return nil
	}
	return c
}

func (r *parquetReader) rowCount() int { return r.count }

func (r *parquetReader) fields(column, from int, out []span) (data []byte, room int) {
	c := r.column(column)
	if c != nil {
		r.err = c.format()
	}
	if r.err != nil {
		clear(out)
		return padded(nil), 0
	}
	spans := c.spans
	for i, index := range c.Indexes[from:][:len(out)] {
		out[i] = spans[index]
		room += int(out[i].End - out[i].Begin)
	}
	return c.text, room
}

func (r *parquetReader) numbers(column, from int, out []float64) (allFinite, ok bool) {
	c := r.column(column)
	if c == nil || !isNumeric(c.Values.DataType()) {
		return false, false
	}
	c.numbers, allFinite = appendNumbers(c.numbers, c.Values), true
	numbers := c.numbers
	for i, index := range c.Indexes[from:][:len(out)] {
		if out[i] = numbers[index]; !(math.Abs(out[i]) <= math.MaxFloat64) {
			allFinite = false
		}
	}
	return allFinite, true
}

func (r *parquetReader) raw(row int) ([]byte, int) { return r.appendRow(nil, row), row }

func (r *parquetReader) appendRow(dst []byte, row int) []byte {
	defer recoverParquet(&r.err)
	first := len(dst)
	var scratch [64]byte
	for column := range r.columns {
		if c := r.column(column); c != nil {
			dst = append(AppendField(dst, AppendValue(scratch[:0], c.Values, int(c.Indexes[row]))), ',')
		}
	}
	return endRecord(dst, first)
}
