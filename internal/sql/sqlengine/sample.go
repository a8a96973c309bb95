//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// rowsSuffix makes the name of a sample's plain table.
const rowsSuffix = "_rows"

type sample struct {
	name      string
	design    *stratify.Design
	columns   []string
	strata    []int       // of each row
	values    [][]float64 // of each aggregate
	estimator *stats.Sample
}

// isWhole reports that the sample has every row, and so is the table itself.
func (s *sample) isWhole() bool { return int64(len(s.strata)) == s.design.Report.Rows }

// AddSample reads a sample that was drawn by design. Queries on name give estimates.
func (e *Engine) AddSample(ctx context.Context, name string, source rows.Source, design *stratify.Design) error {
	types, err := e.sampleTypes(ctx, source, design)
	if err != nil {
		return err
	}
	s := &sample{name: name, design: design, columns: source.Schema().Names()}
	if _, err := e.load(ctx, "strata", name, source, types); err != nil {
		return err
	}
	table := "strata." + sqltext.Name(name)
	err = e.exec(ctx, "CREATE OR REPLACE TABLE %s AS SELECT *, row_number() OVER () - 1 AS %s FROM %[1]s", table, rowColumn)
	if err == nil {
		err = e.prepareEstimates(ctx, s, table)
	}
	if err == nil && design.Spec.FoldKeys {
		err = e.foldKeys(ctx, s, table, types)
	}
	if err == nil {
		err = e.exec(ctx, "CREATE VIEW %s AS SELECT * EXCLUDE (%s) FROM %s", sqltext.Name(name+rowsSuffix), rowColumn, table)
	}
	if err != nil {
		return err
	}
	e.samples = append(e.samples, s)
	return e.publish(ctx, name+rowsSuffix, s.columns)
}

// foldKeys gives all rows of a stratum the spelling that the design has for it.
func (e *Engine) foldKeys(ctx context.Context, s *sample, name string, types []table.ColumnType) error {
	for k, key := range s.design.Spec.Keys {
		if types[slices.Index(s.columns, key)].Kind != value.Text {
			continue // The design has the text of such a key, and not its value.
		}
		var values []string
		for _, stratum := range s.design.Strata {
			values = append(values, stratum.Key.Values()[k])
		}
		if _, err := e.db.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET %s = nullif((?::VARCHAR[])[_stratum], '')", name, sqltext.Name(key)), values); err != nil {
			return err
		}
	}
	return nil
}

// prepareEstimates reads the weights and the aggregates, and holds them to the design.
func (e *Engine) prepareEstimates(ctx context.Context, s *sample, table string) error {
	row := stats.Row{Banded: 1} // as it stays without aggregates
	var population int64
	values := make([]float64, len(s.design.Spec.Aggregates))
	selected := []string{"_stratum - 1", "_stratum_rows", "_weight"}
	targets := []any{&row.Stratum, &population, &row.Weight}
	if s.design.Budget.Draw == stats.Balanced {
		selected, targets = append(selected, stratify.HalvesColumn), append(targets, &row.Halves)
	}
	for j, aggregate := range s.design.Spec.Aggregates {
		selected = append(selected, fmt.Sprintf("coalesce(%s::DOUBLE, 'NaN'::DOUBLE)", sqltext.Name(aggregate.Column)))
		targets = append(targets, &values[j])
	}
	result, err := e.db.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s ORDER BY %s", strings.Join(selected, ", "), table, rowColumn))
	if err != nil {
		return err
	}
	defer result.Close()
	var drawn []stats.Row
	s.values = make([][]float64, len(values))
	for result.Next() {
		if result.Scan(targets...) != nil || uint(row.Stratum) >= uint(len(s.design.Strata)) || population != s.design.Strata[row.Stratum].Rows {
			return stratify.ErrOtherSample
		}
		if len(values) > 0 {
			row.Banded = values[0]
		}
		drawn, s.strata = append(drawn, row), append(s.strata, row.Stratum)
		for j, x := range values {
			s.values[j] = append(s.values[j], x)
		}
	}
	if err := cmp.Or(result.Err(), s.design.CheckRows(drawn, s.values)); err != nil {
		return err
	}
	s.estimator, err = s.design.EstimatorOf(drawn)
	return err
}
