package stratify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/strata/rows"
	"example.com/strata/stats"
)

// maxCensusValues bounds a census to about 4 GB.
const maxCensusValues = 500_000_000

// A Census holds the aggregates of every row in memory, 8 bytes a value, ordered by stratum
// and band. From it, [Census.Evaluate] draws many samples without reading the input again.
type Census struct {
	*Statistics
	Filter *Filter

	values  [][]float64
	matches []bool
	// firstCell gives each stratum's first cell: its bands in order, then its missing values.
	firstCell []int
	// cellStart gives each cell's first row. Both have one more entry, for the total.
	cellStart []int
}

// Census reads source once more. The filter may be nil.
func (s *Statistics) Census(ctx context.Context, source rows.Source, filter *Filter, run Run) (*Census, error) {
	if s.Report.Rows*int64(len(s.Spec.Aggregates)) > maxCensusValues {
		return nil, fmt.Errorf("an evaluation holds all values in memory and takes up to %d; use a part of the data, or strata plan", maxCensusValues)
	}
	query, err := s.replayQuery(source, len(s.Spec.Aggregates), run)
	if err == nil && filter != nil {
		err = addFilterColumn(ctx, source, filter, &query)
	}
	if err != nil {
		return nil, err
	}
	c := &Census{Statistics: s, Filter: filter, matches: make([]bool, s.Report.Rows), cellStart: []int{0}}
	for range s.Spec.Aggregates {
		c.values = append(c.values, make([]float64, s.Report.Rows))
	}
	var cells stats.Quotas
	for i := range s.Strata {
		c.firstCell = append(c.firstCell, len(c.cellStart)-1)
		cells.Share(&s.Strata[i].Population, stats.Spread, 1)
		for _, cell := range cells.Cells {
			c.cellStart = append(c.cellStart, c.cellStart[len(c.cellStart)-1]+int(cell.Count))
		}
	}
	c.firstCell = append(c.firstCell, len(c.cellStart)-1)
	index, next := s.newIndex(), slices.Clone(c.cellStart)
	err = s.replay(ctx, source, query, func() rows.State {
		return &censusTaker{Census: c, query: &query, next: next, finder: index.newFinder()}
	})
	if err == nil && !slices.Contains(c.matches, true) {
		return nil, fmt.Errorf("no row has %s; = and != compare text as it is written", filter)
	}
	return c, err
}

func addFilterColumn(ctx context.Context, source rows.Source, filter *Filter, query *rows.Query) error {
	columns, err := rows.Find(ctx, source, []string{filter.Column}, query.Workers)
	if err != nil {
		return err
	}
	if filter.onText() {
		query.Text = append(query.Text, columns[0])
		return nil
	}
	report, err := rows.Scan(ctx, source, rows.Query{Numbers: columns, Workers: query.Workers})
	if err != nil {
		return err
	}
	query.Numbers, query.Conventions = append(query.Numbers, columns[0]), append(query.Conventions, report.Conventions[0])
	return nil
}

// A censusTaker places rows split by split, so that their order does not depend on the workers.
type censusTaker struct {
	*Census
	query  *rows.Query
	next   []int
	finder *strataFinder

	cells   []int
	numbers []float64
	passed  []bool
}

func (t *censusTaker) Add(batch *rows.Batch) error {
	ids, err := t.finder.find(batch)
	if err != nil {
		return err
	}
	matches, first := t.Filter.matcher(batch, t.query), batch.Numbers(0)
	for row, id := range ids {
		cell := t.firstCell[id]
		if bands := t.Strata[id].Bands; math.IsNaN(first[row]) {
			cell = t.firstCell[id+1] - 1
		} else if bands != nil {
			at, _ := slices.BinarySearchFunc(bands.List, stats.BandOf(first[row], bands.Shift), func(b stats.Band, id uint64) int { return cmp.Compare(b.ID, id) })
			cell += min(at, len(bands.List)-1)
		}
		t.cells, t.passed = append(t.cells, cell), append(t.passed, matches(row))
		for j := range t.values {
			t.numbers = append(t.numbers, batch.Numbers(j)[row])
		}
	}
	return nil
}

func (t *censusTaker) EndSplit() error {
	for i, cell := range t.cells {
		at := t.next[cell]
		if at == t.cellStart[cell+1] {
			return errOtherRows
		}
		t.next[cell]++
		t.matches[at] = t.passed[i]
		for j, values := range t.values {
			values[at] = t.numbers[i*len(t.values)+j]
		}
	}
	t.cells, t.passed, t.numbers = t.cells[:0], t.passed[:0], t.numbers[:0]
	return nil
}
