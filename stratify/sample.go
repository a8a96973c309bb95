package stratify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
	"example.com/strata/stratify/internal/reservoir"
)

// A Design says how a sample was drawn, which is all that its errors depend on.
type Design struct {
	*Plan
	Seed uint64

	// digest is that of the rows that it was saved with, or empty.
	digest string
}

// A Sample is the result of pass 2.
type Sample struct {
	Design
	// Rows are ordered by stratum, then by their place in the input.
	Rows []Row
	// Short counts the strata of which a [State] held fewer rows than the method asked for.
	Short int

	// halves has each row's [HalvesColumn], if the draw is balanced.
	halves []uint16
}

// A Row is one row of a sample: its Text as standard CSV, the index of its Stratum, its Weight,
// which is 1 / the probability that it was drawn, and its Position in the input. The Text of JSON
// Lines with more than 256 columns is packed instead; [Sample.AppendRow] gives any row as CSV.
type Row = reservoir.Row

var countType = table.ColumnType{Type: value.Int64Type, Exact: true}

// SampleSchema describes the rows of a sample: the input's columns, then [SampleColumns].
func (s *Statistics) SampleSchema() *rows.Schema {
	schema := *s.Schema.Plain()
	if schema.Unnamed {
		schema.Columns = schema.Names()
	}
	schema.Format, schema.Delimiter, schema.Unnamed = table.CSV, ",", false
	schema.Quoting, schema.Framing = table.Quoting{}, nil
	schema.Columns = slices.Concat(schema.Columns, SampleColumns)
	if schema.Types != nil {
		schema.Types = append(slices.Clip(schema.Types), countType, countType, table.ColumnType{Type: value.Float64Type, Exact: true})
	}
	schema.Rules = rows.Rules{Missing: schema.Rules.Missing, MaxRowBytes: 1 << 30, MaxColumns: len(schema.Columns)}
	return &schema
}

// rowSchema describes the texts of drawn rows, whose types must be known.
func (s *Statistics) rowSchema() *rows.Schema {
	schema := s.SampleSchema()
	schema.Columns = schema.Columns[:len(s.Schema.Columns)]
	schema.Types = schema.Types[:len(s.Schema.Columns)]
	return schema
}

// AppendRow appends the i-th row with [SampleColumns], as CSV without a line end. Strata are
// numbered from 1.
func (s *Sample) AppendRow(dst []byte, i int) []byte {
	return s.appendDesign(s.appendText(dst, i), i)
}

// appendText also fetches the rows that follow, whose texts lie all over memory.
func (s *Sample) appendText(dst []byte, i int) []byte {
	const ahead = 32
	if i%ahead == 0 && i+2*ahead <= len(s.Rows) {
		var next [ahead]uint32
		for j := range next {
			next[j] = uint32(i + ahead + j)
		}
		large.PrefetchTargets(s.Rows, next[:])
	}
	if s.Schema.IsSparse() {
		return table.AppendUnpacked(dst, s.Rows[i].Text, len(s.Schema.Columns))
	}
	return append(dst, s.Rows[i].Text...)
}

func (s *Sample) appendDesign(dst []byte, i int) []byte {
	row := &s.Rows[i]
	dst = strconv.AppendInt(append(dst, ','), int64(row.Stratum)+1, 10)
	dst = strconv.AppendInt(append(dst, ','), s.Strata[row.Stratum].Rows, 10)
	dst = encode.Float(append(dst, ','), row.Weight, 64)
	if s.halves != nil {
		dst = strconv.AppendUint(append(dst, ','), uint64(s.halves[i]), 10)
	}
	return dst
}

// WriteCSV writes a header and all rows.
func (s *Sample) WriteCSV(w io.Writer) error {
	if _, err := w.Write(append(encode.Record(nil, s.SampleSchema().Columns), '\n')); err != nil {
		return err
	}
	return parallel.Write(w, len(s.Rows), func(dst []byte, from, to int) []byte {
		appendRow := s.newAppender()
		for i := from; i < to; i++ {
			dst = append(appendRow(dst, i), '\n')
		}
		return dst
	})
}

// newAppender returns a [Sample.AppendRow] for one goroutine. It keeps the last row's design, which
// is the same for most neighbours, and dearer than the row itself.
func (s *Sample) newAppender() messages.Appender {
	var ending []byte
	var last *Row
	return func(dst []byte, i int) []byte {
		row := &s.Rows[i]
		if last == nil || s.halves != nil || row.Stratum != last.Stratum || row.Weight != last.Weight {
			ending = s.appendDesign(ending[:0], i)
		}
		last = row
		return append(s.appendText(dst, i), ending...)
	}
}

// Source returns the sample as a table with the columns of [Statistics.SampleSchema].
func (s *Sample) Source() rows.Source {
	return messages.NewMemoryBy(s.SampleSchema(), len(s.Rows), s.newAppender)
}

// Records returns the sample as Arrow records, with the input's types and then [SampleColumns].
// A column whose type would take two of the input's texts for one value is text.
func (s *Sample) Records(ctx context.Context) ([]arrow.Record, error) {
	source := s.Source()
	if source.Schema().Types == nil {
		return nil, errors.New("the sample was drawn without types")
	}
	var query rows.Query
	for column, kind := range source.Schema().Types {
		query.Typed, query.Types = append(query.Typed, column), append(query.Types, kind.Lossless())
	}
	var records []arrow.Record
	_, _, err := rows.Fold(ctx, source, query, func() *recorder { return &recorder{all: &records} })
	return records, err
}

// A recorder keeps batches of typed columns, in order.
type recorder struct {
	all     *[]arrow.Record
	pending []arrow.Record
}

func (r *recorder) Add(batch *rows.Batch) error {
	r.pending = append(r.pending, array.NewRecord(batch.Schema(), batch.Typed(), batch.NumRows()))
	return nil
}

func (r *recorder) EndSplit() error {
	*r.all, r.pending = append(*r.all, r.pending...), nil
	return nil
}

// Values returns each aggregate's value in each row, with NaN for a missing one.
func (s *Sample) Values(ctx context.Context) ([][]float64, error) {
	source := s.Source()
	query, err := s.replayQuery(source, Run{})
	if err != nil {
		return nil, err
	}
	query.Key = nil
	values := make(valueColumns, len(query.Numbers))
	for j := range values {
		values[j] = make([]float64, len(s.Rows))
	}
	_, _, err = rows.Fold(ctx, source, query, func() valueColumns { return values })
	return values, err
}

// valueColumns gathers the number columns of a source in which positions count the rows.
type valueColumns [][]float64

func (v valueColumns) Add(batch *rows.Batch) error {
	for j := range v {
		copy(v[j][batch.Positions()[0]:], batch.Numbers(j))
	}
	return nil
}

// SampleColumns are the columns that a sample adds to the input's.
var SampleColumns = []string{"_stratum", "_stratum_rows", "_weight"}

// CheckColumns refuses an input that has a column that a sample would add.
func CheckColumns(schema *rows.Schema) error {
	for _, name := range SampleColumns {
		if slices.Contains(schema.Columns, name) {
			return fmt.Errorf("the input already has a column %q; if it is a sample, draw from the original data, or else rename the column", name)
		}
	}
	return nil
}
