// Package evaluate draws many samples of one input, by the very draw that pass 2 runs, and
// compares their estimates with the exact answers.
package evaluate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"example.com/strata/internal/base/large"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/internal/thinning"
)

// maxCensusValues bounds a census to about 10 GB.
const maxCensusValues = 500_000_000

// A Census holds every row in memory, at 13 bytes and 8 for each aggregate, ordered by
// stratum and band. From it, [Census.Evaluate] draws many samples without reading the input again.
type Census struct {
	*stratify.Statistics
	Filter *Filter

	values    [][]float64
	positions []int64
	matches   []bool
	// rowAt gives the row at each position.
	rowAt []int32
	// firstCell gives each stratum's first cell: its bands in order, then its missing values.
	firstCell []int
	// cellStart gives each cell's first row. Both have one more entry, for the total.
	cellStart []int
	bands     []uint64 // of each cell
	groupings []*stratify.Grouping
	// truths has the exact answers by aggregate, grouping and group.
	truths [][][]stats.Summary

	// The other columns are read from the source once they are needed.
	source     rows.Source
	workers    int
	mutex      sync.Mutex
	balanced   *thinning.Columns
	balancedOn []int
}

// NewCensus reads the source of some statistics once more. The filter may be nil.
func NewCensus(ctx context.Context, s *stratify.Statistics, source rows.Source, filter *Filter, run stratify.Run) (*Census, error) {
	if s.Report.Rows*int64(len(s.Spec.Aggregates)) > maxCensusValues {
		return nil, fmt.Errorf("an evaluation holds all values in memory and takes up to %d; use a part of the data, or a plan's forecast", maxCensusValues)
	}
	query, err := filter.query(ctx, source, run.Workers)
	if err != nil {
		return nil, err
	}
	query.Workers, query.Progress = run.Workers, run.Progress
	c := newEmptyCensus(s, filter)
	c.source, c.workers = source, run.Workers
	next := slices.Clone(c.cellStart)
	err = s.Replay(ctx, source, query, func(strataOf func(*rows.Batch) ([]int32, error)) rows.State {
		return &censusTaker{Census: c, next: next, strataOf: strataOf}
	})
	if err != nil {
		return nil, err
	}
	if !slices.Contains(c.matches, true) {
		return nil, fmt.Errorf("no row has %s; = and != compare text as it is written", filter)
	}
	for j := range c.values {
		c.truths = append(c.truths, c.exactAnswers(j))
	}
	return c, nil
}

func newEmptyCensus(s *stratify.Statistics, filter *Filter) *Census {
	count := s.Report.Rows
	c := &Census{Statistics: s, Filter: filter, positions: make([]int64, count), matches: make([]bool, count), rowAt: make([]int32, count), cellStart: []int{0}, groupings: s.Groupings()}
	for range s.Spec.Summed() {
		c.values = append(c.values, make([]float64, count))
	}
	var cells stats.Quotas
	for i := range s.Strata {
		c.firstCell = append(c.firstCell, len(c.bands))
		cells.Share(&s.Strata[i].Population, stats.Spread, 1)
		for _, cell := range cells.Cells {
			c.cellStart = append(c.cellStart, c.cellStart[len(c.bands)]+int(cell.Count))
			c.bands = append(c.bands, cell.ID)
		}
	}
	c.firstCell = append(c.firstCell, len(c.bands))
	return c
}

// rowsOf returns where a stratum's rows are.
func (c *Census) rowsOf(stratum int) (from, to int) {
	return c.cellStart[c.firstCell[stratum]], c.cellStart[c.firstCell[stratum+1]]
}

// A censusTaker places rows split by split, so that each cell has its rows in the input's order.
type censusTaker struct {
	*Census
	next     []int
	strataOf func(*rows.Batch) ([]int32, error)

	cells   []int
	places  []int64
	numbers []float64
	passed  []bool
}

func (t *censusTaker) Add(batch *rows.Batch) error {
	ids, err := t.strataOf(batch)
	if err != nil {
		return err
	}
	matches, first := t.Filter.matcher(batch), batch.Numbers(0)
	for row, id := range ids {
		bands := t.bands[t.firstCell[id]:t.firstCell[id+1]]
		at, _ := slices.BinarySearch(bands, stats.BandOf(first[row], t.Strata[id].Shift()))
		t.cells = append(t.cells, t.firstCell[id]+min(at, len(bands)-1))
		t.passed = append(t.passed, matches(row))
		for j := range t.values {
			t.numbers = append(t.numbers, batch.Numbers(j)[row])
		}
	}
	t.places = append(t.places, batch.Positions()...)
	return nil
}

func (t *censusTaker) EndSplit() error {
	for i, cell := range t.cells {
		at := t.next[cell]
		if at == t.cellStart[cell+1] {
			return fmt.Errorf("%w since pass 1", rows.ErrChanged)
		}
		t.next[cell]++
		t.rowAt = large.Extend(t.rowAt, int(t.places[i])+1)
		t.rowAt[t.places[i]] = int32(at)
		t.matches[at], t.positions[at] = t.passed[i], t.places[i]
		for j, values := range t.values {
			values[at] = t.numbers[i*len(t.values)+j]
		}
	}
	t.cells, t.places, t.passed, t.numbers = t.cells[:0], t.places[:0], t.passed[:0], t.numbers[:0]
	return nil
}

// exactAnswers returns the exact summary of the matching rows of each group of each grouping.
func (c *Census) exactAnswers(j int) (truths [][]stats.Summary) {
	var strata stats.Moments
	strata.Extend(len(c.Strata))
	var values []float64
	var ids []int32
	for i := range c.Strata {
		for row, end := c.rowsOf(i); row < end; row++ {
			if c.matches[row] {
				values, ids = append(values, c.values[j][row]), append(ids, int32(i))
			}
			if len(values) == 1024 || row == end-1 {
				strata.Add(ids, values)
				values, ids = values[:0], ids[:0]
			}
		}
	}
	for _, g := range c.groupings {
		into, all := make([]int32, len(c.Strata)), make([]int32, g.Len())
		for i := range into {
			into[i], all[g.Of(i)] = int32(g.Of(i)), int32(g.Of(i))
		}
		var groups stats.Moments
		groups.Extend(g.Len())
		groups.Merge(&strata, into)
		summaries := make([]stats.Summary, g.Len())
		for group, summary := range groups.Summaries(all) {
			summaries[group] = summary
		}
		truths = append(truths, summaries)
	}
	return truths
}
