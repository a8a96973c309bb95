package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/strata/rows"
	"example.com/strata/stratify"
	"example.com/strata/stratify/internal/thinning"
)

// thin ends a balanced draw as pass 2 does, but takes the reserve's columns from memory.
func (c *Census) thin(ctx context.Context, plan *stratify.Plan, reserve []stratify.Row, seed uint64, withHalves bool) (sample []stratify.Row, halves []uint16, err error) {
	all, err := c.balanceColumns(ctx, plan.BalancedColumns())
	if err != nil {
		return nil, nil, err
	}
	at := make([]int, len(reserve))
	for i := range reserve {
		at[i] = int(c.rowAt[reserve[i].Position])
	}
	columns := all.Take(at)
	kept, err := thinning.Thin(ctx, reserve, columns, seed)
	for _, row := range kept {
		sample = append(sample, reserve[row])
	}
	if err == nil && withHalves {
		halves, err = thinning.Halves(ctx, sample, columns.Take(kept), seed)
	}
	return sample, halves, err
}

// balanceColumns reads some columns of all rows, unless they are the ones that it read last.
func (c *Census) balanceColumns(ctx context.Context, columns []int) (*thinning.Columns, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.balanced != nil && slices.Equal(columns, c.balancedOn) {
		return c.balanced, nil
	}
	if err := c.checkRoom(2 * len(columns)); err != nil {
		return nil, err
	}
	query := rows.Query{Workers: c.workers, KeysOnDemand: true}
	reader := thinning.NewReader(&query, columns, c.Schema.Types, 0, len(c.positions), func(position int64) int { return int(c.rowAt[position]) })
	if err := c.Replay(ctx, c.source, query, func(func(*rows.Batch) ([]int32, error)) rows.State { return reader }); err != nil {
		return nil, err
	}
	reader.Aggregates = c.values
	c.balanced, c.balancedOn = &reader.Columns, columns
	return c.balanced, nil
}

// ErrTooLarge says that a census cannot hold the other columns of its input.
var ErrTooLarge = fmt.Errorf("generated queries and balanced draws hold all columns in memory, and take up to %d values; use a part of the data", maxCensusValues)

func (c *Census) checkRoom(columns int) error {
	if c.Schema.Types == nil {
		return errors.New("the statistics were measured without types")
	}
	if c.Report.Rows*int64(len(c.Spec.Aggregates)+columns) > maxCensusValues {
		return ErrTooLarge
	}
	return nil
}
