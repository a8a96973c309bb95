package stratify

import (
	"context"
	"fmt"
	"slices"

	"example.com/strata/internal/base/messages"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/thinning"
	"example.com/strata/thin"
)

// HalvesColumn follows [SampleColumns] in a balanced sample. Its 16 bits say in which half a row is
// in each of 16 half-samples.
const HalvesColumn = "_halves"

const (
	// A reserve has up to so many rows for each of the sample, within a limit on its rows and on their fields.
	maxReserve       = 16
	maxReserveRows   = 4 << 20
	maxReserveFields = 48 << 20
	// defaultBalanced is the most columns that are balanced on, unless they are named.
	defaultBalanced = 24
)

// planBalance completes the budget of a balanced draw of so many rows.
func (s *Statistics) planBalance(b *Budget, size int64) error {
	if b.Draw != stats.Balanced {
		b.Balance, b.Reserve = nil, 0
		return nil
	}
	names := s.Schema.Names()
	if slices.Contains(names, HalvesColumn) {
		return fmt.Errorf("the input already has a column %q, which a balanced sample adds; rename it", HalvesColumn)
	}
	b.Reserve = s.reserveFor(size)
	if b.Balance == nil {
		b.Balance = s.otherColumns(defaultBalanced)
		return nil
	}
	var found []string
	for _, name := range b.Balance {
		column, err := s.Schema.Find(name)
		if err != nil {
			return err
		}
		if !slices.Contains(found, names[column]) {
			found = append(found, names[column])
		}
	}
	if len(found) > thin.MaxColumns {
		return fmt.Errorf("a sample can be balanced on up to %d columns, not %d", thin.MaxColumns, len(found))
	}
	b.Balance = found
	return nil
}

// reserveFor returns how many rows a reserve can have for each of so many.
func (s *Statistics) reserveFor(size int64) int {
	for reserve := maxReserve; reserve > 1; reserve /= 2 {
		held := min(size*int64(reserve), s.Report.Rows)
		if held <= maxReserveRows && held*int64(len(s.Schema.Columns)) <= maxReserveFields {
			return reserve
		}
	}
	return 1
}

func (p *Plan) reserveOf(stratum int) float64 {
	if p.reserves != nil {
		return p.reserves[stratum]
	}
	return float64(p.Budget.Reserve)
}

// OtherColumns lists the columns that are neither a key nor an aggregate.
func (s *Statistics) OtherColumns() []string {
	return slices.DeleteFunc(slices.Clone(s.Schema.Names()), func(name string) bool {
		return slices.Contains(s.Spec.Keys, name) || slices.ContainsFunc(s.Spec.Aggregates, func(a Aggregate) bool { return a.Column == name })
	})
}

func (s *Statistics) otherColumns(most int) []string {
	others := s.OtherColumns()
	return others[:min(len(others), most)]
}

// SampleSchema is [Statistics.SampleSchema], with [HalvesColumn] for a balanced draw.
func (p *Plan) SampleSchema() *rows.Schema {
	schema := p.Statistics.SampleSchema()
	if p.Budget.Draw == stats.Balanced {
		schema.Columns = append(schema.Columns, HalvesColumn)
		schema.Rules.MaxColumns++
		if schema.Types != nil {
			schema.Types = append(schema.Types, countType)
		}
	}
	return schema
}

// BalancedColumns returns the indexes of the columns that the plan balances on.
func (p *Plan) BalancedColumns() (columns []int) {
	for _, name := range p.Budget.Balance {
		columns = append(columns, slices.Index(p.Schema.Names(), name))
	}
	return columns
}

// thinReserve ends a balanced draw.
func (d *Design) thinReserve(ctx context.Context, reserve []Row, run Run) (*Sample, error) {
	columns, err := d.readReserve(ctx, reserve, run)
	if err != nil {
		return nil, err
	}
	kept, err := thinning.Thin(ctx, reserve, columns, d.Seed)
	if err != nil {
		return nil, err
	}
	sample := &Sample{Design: *d, Rows: make([]Row, len(kept))}
	for i, row := range kept {
		sample.Rows[i] = reserve[row]
		sample.Rows[i].Text = slices.Clone(reserve[row].Text) // The reserve's memory can then be freed.
	}
	sample.halves, err = thinning.Halves(ctx, sample.Rows, columns.Take(kept), d.Seed)
	return sample, err
}

func (d *Design) readReserve(ctx context.Context, reserve []Row, run Run) (*thinning.Columns, error) {
	schema := d.rowSchema()
	source := messages.NewMemory(schema, len(reserve), (&Sample{Design: *d, Rows: reserve}).appendText)
	query, err := d.replayQuery(source, Run{Workers: run.Workers})
	if err != nil {
		return nil, err
	}
	query.Key = nil
	reader := thinning.NewReader(&query, d.BalancedColumns(), schema.Types, d.Spec.Summed(), len(reserve), func(position int64) int { return int(position) })
	_, _, err = rows.Fold(ctx, source, query, func() *thinning.Reader { return reader })
	return &reader.Columns, err
}

// hasItsReserve checks a design that was read from storage.
func (d *Design) hasItsReserve() bool {
	if d.Budget.Draw != stats.Balanced {
		return d.Budget.Reserve == 0
	}
	if d.reserves != nil && (len(d.reserves) != len(d.Strata) || slices.Min(d.reserves) < 1) {
		return false
	}
	return d.Budget.Reserve >= 1 && d.Budget.Reserve <= maxReserve
}
