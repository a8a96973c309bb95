package thinning

import (
	"context"

	"example.com/strata/stratify/internal/reservoir"
	"example.com/strata/thin"
)

// Thin returns the rows of the sample, as indexes into a reserve that has the columns.
func Thin(ctx context.Context, reserve []reservoir.Row, columns *Columns, seed uint64) ([]int, error) {
	rows := columns.of(reserve)
	chances := make([]float64, len(reserve))
	for i := range reserve {
		// A row's Weight is the one that it has if it is kept.
		chances[i] = reservoir.Chance(&reserve[i])
		rows.Weights[i] *= chances[i]
	}
	return thin.Keep(ctx, rows, chances, seed)
}

// Halves returns the half-samples of a sample that has the columns.
func Halves(ctx context.Context, sample []reservoir.Row, columns *Columns, seed uint64) ([]uint16, error) {
	return thin.Halves(ctx, columns.of(sample), ^seed)
}

func (c *Columns) of(drawn []reservoir.Row) *thin.Rows {
	rows := &thin.Rows{Strata: make([]int32, len(drawn)), Weights: make([]float64, len(drawn)), Targets: c.Aggregates, Columns: c.Others}
	for i := range drawn {
		rows.Strata[i], rows.Weights[i] = int32(drawn[i].Stratum), drawn[i].Weight
	}
	return rows
}
