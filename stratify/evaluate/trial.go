package evaluate

import (
	"context"
	"errors"
	"slices"
	"sort"

	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/internal/reservoir"
)

// A trial is one sample of a census.
type trial struct {
	*Census
	// picked has the census's number for each of the rows.
	picked []int
	rows   []stats.Row
	// estimator is nil for a uniform sample.
	estimator *stats.Sample
}

// draw returns the rows that pass 2 would, for the same plan and seed. Only a trial that is to give
// intervals has an estimator.
func (c *Census) draw(ctx context.Context, plan *stratify.Plan, uniform bool, seed uint64, forIntervals bool) (*trial, error) {
	quotas := &reservoir.Plan{Draw: plan.Budget.Draw, Sizes: plan.Sizes, Reserve: plan.Budget.Reserve, Population: func(i int) *stats.Population { return &c.Strata[i].Population }}
	quotas.FindOutliers(func(i int) []stats.Summary { return c.Strata[i].Others })
	if uniform {
		all := &stats.Population{Rows: c.Report.Rows}
		quotas = &reservoir.Plan{Draw: stats.Plain, Sizes: []int64{plan.Rows()}, Population: func(int) *stats.Population { return all }}
	}
	picker := reservoir.New(quotas, seed).NewPicker()
	for stratum := range c.Strata {
		if quotas.HasOutliers() {
			c.offerRows(picker, stratum)
			continue
		}
		for cell := c.firstCell[stratum]; cell < c.firstCell[stratum+1]; cell++ {
			picker.PickCell(min(stratum, len(quotas.Sizes)-1), c.bands[cell], c.positions[c.cellStart[cell]:c.cellStart[cell+1]])
		}
	}
	drawn, isWhole := picker.Rows()
	if !isWhole {
		return nil, errors.New("the plan is not that of the census")
	}
	var halves []uint16
	if quotas.Draw == stats.Balanced {
		var err error
		if drawn, halves, err = c.thin(ctx, plan, drawn, seed, forIntervals); err != nil {
			return nil, err
		}
	}
	t := &trial{Census: c}
	for _, row := range drawn {
		at := int(c.rowAt[row.Position])
		stratum := row.Stratum
		if uniform {
			stratum = sort.Search(len(c.Strata), func(i int) bool { return c.cellStart[c.firstCell[i+1]] > at })
		}
		t.picked = append(t.picked, at)
		t.rows = append(t.rows, stats.Row{Stratum: stratum, Weight: row.Weight, Banded: c.values[0][at]})
	}
	for i, bits := range halves {
		t.rows[i].Halves = bits
	}
	if uniform || !forIntervals {
		return t, nil
	}
	var err error
	t.estimator, err = plan.EstimatorOf(t.rows)
	return t, err
}

// offerRows gives the picker a stratum's rows with all their aggregates, as pass 2 does.
func (c *Census) offerRows(picker *reservoir.Picker, stratum int) {
	const batchRows = 1024
	ids := slices.Repeat([]int32{int32(stratum)}, batchRows)
	for from, end := c.rowsOf(stratum); from < end; from += batchRows {
		to := min(from+batchRows, end)
		batch := reservoir.Batch{Strata: ids[:to-from], Hashes: picker.Hashes(c.positions[from:to]), Values: c.values[0][from:to]}
		batch.AppendRow = func(dst []byte, _ int) []byte { return dst }
		for _, values := range c.values[1:] {
			batch.Others = append(batch.Others, values[from:to])
		}
		picker.Pick(batch)
	}
}
