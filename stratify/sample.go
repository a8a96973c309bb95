package stratify

import (
	"context"
	"io"
	"slices"
	"strconv"

	"fmt"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// A Design says how a sample was drawn, which is all that its errors depend on.
type Design struct {
	*Plan
	Seed uint64
}

// A Sample is the result of pass 2.
type Sample struct {
	Design
	// Rows are ordered by stratum, then by their place in the input.
	Rows []Row
}

// A Row is one row of a sample.
type Row struct {
	// Text is the input's row as standard CSV.
	Text []byte
	// Stratum indexes the design's strata.
	Stratum int
	// Weight is 1 / the probability that the row was drawn.
	Weight float64

	hash     uint64
	position int64
}

// SampleSchema describes the rows of a sample: the input's columns, then [SampleColumns].
func (s *Statistics) SampleSchema() *rows.Schema {
	schema := s.Schema
	if schema.Unnamed {
		schema.Columns = schema.Names()
	}
	schema.Format, schema.Delimiter, schema.Unnamed = rows.CSV, ",", false
	schema.Columns = slices.Concat(schema.Columns, SampleColumns)
	schema.Rules = rows.Rules{Missing: schema.Rules.Missing, MaxRowBytes: 1 << 30, MaxColumns: len(schema.Columns)}
	return &schema
}

// AppendRow appends the i-th row with [SampleColumns], as CSV without a line end. Strata are
// numbered from 1.
func (s *Sample) AppendRow(dst []byte, i int) []byte {
	return s.appendDesign(s.appendText(dst, i), &s.Rows[i])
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
	return append(dst, s.Rows[i].Text...)
}

func (s *Sample) appendDesign(dst []byte, row *Row) []byte {
	dst = strconv.AppendInt(append(dst, ','), int64(row.Stratum)+1, 10)
	dst = strconv.AppendInt(append(dst, ','), s.Strata[row.Stratum].Rows, 10)
	return rows.AppendFloat(append(dst, ','), row.Weight, 64)
}

// WriteCSV writes a header and all rows.
func (s *Sample) WriteCSV(w io.Writer) error {
	if _, err := w.Write(append(rows.AppendRecord(nil, s.SampleSchema().Columns), '\n')); err != nil {
		return err
	}
	return parallel.Write(w, len(s.Rows), func(dst []byte, from, to int) []byte {
		var ending []byte // the same for most neighbours, and dearer than the row itself
		for i := from; i < to; i++ {
			row := &s.Rows[i]
			if i == from || row.Stratum != s.Rows[i-1].Stratum || row.Weight != s.Rows[i-1].Weight {
				ending = append(s.appendDesign(ending[:0], row), '\n')
			}
			dst = append(s.appendText(dst, i), ending...)
		}
		return dst
	})
}

// Source returns the sample as a table with the columns of [Statistics.SampleSchema].
func (s *Sample) Source() rows.Source {
	return rows.NewMemory(s.SampleSchema(), len(s.Rows), s.AppendRow)
}

// Values returns each aggregate's value in each row, with NaN for a missing one.
func (s *Sample) Values(ctx context.Context) ([][]float64, error) {
	source := s.Source()
	query, err := s.replayQuery(source, len(s.Spec.Aggregates), Run{})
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

// Estimator returns what estimates aggregates from the sample's rows, given their values of
// the first aggregate.
func (s *Sample) Estimator(first []float64) (*stats.Sample, error) {
	drawn := make([]stats.Row, len(s.Rows))
	for i, row := range s.Rows {
		drawn[i] = stats.Row{Stratum: row.Stratum, Weight: row.Weight, Banded: first[i]}
	}
	return stats.NewSample(s.Budget.Draw, s.Populations(), drawn)
}

// valueColumns gathers the number columns of a source in which positions count the rows.
type valueColumns [][]float64

func (v valueColumns) Add(batch *rows.Batch) error {
	for j := range v {
		copy(v[j][batch.Positions()[0]:], batch.Numbers(j))
	}
	return nil
}

// Populations returns what the stats package needs to know of each stratum.
func (s *Statistics) Populations() []stats.Population {
	populations := make([]stats.Population, len(s.Strata))
	for c := range s.Strata {
		populations[c] = s.Strata[c].Population
	}
	return populations
}

// GroupMeans estimates the mean of the j-th aggregate in each group, from its values in the
// sample. A group of which the sample has no value gets NaN.
func (s *Sample) GroupMeans(estimator *stats.Sample, values []float64, g *Grouping, j int) []stats.Estimate {
	observations := make([][]stats.Observation, g.Len())
	for i, row := range s.Rows {
		observations[g.Of(row.Stratum)] = append(observations[g.Of(row.Stratum)], stats.Observation{Row: i, Value: values[i]})
	}
	estimates, members := make([]stats.Estimate, g.Len()), g.members()
	parallel.Ranges(g.Len(), func(from, to int) {
		for group := from; group < to; group++ {
			estimates[group] = estimator.EstimateStrata(stats.Mean, ColumnKind(j), members[group], observations[group])
		}
	})
	return estimates
}

// ColumnKind says what pass 1 knows of the j-th aggregate.
func ColumnKind(j int) stats.Column {
	if j == 0 {
		return stats.BandedColumn
	}
	return stats.OtherColumn
}

// members lists the strata of each group.
func (g *Grouping) members() [][]int {
	members := make([][]int, g.Len())
	for c := range g.statistics.Strata {
		members[g.Of(c)] = append(members[g.Of(c)], c)
	}
	return members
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
