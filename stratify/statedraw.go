package stratify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/allocate"
	"example.com/strata/stratify/internal/lottery"
	"example.com/strata/stratify/internal/reserve"
	"example.com/strata/stratify/internal/reservoir"
)

// A ReserveError says that a state holds too few rows for a budget.
type ReserveError struct {
	// Rows is the size that the budget needs, and Most the largest that the state can give with its
	// method, floor and draw.
	Rows, Most int64
}

func (e *ReserveError) Error() string {
	return fmt.Sprintf("the state holds too few rows for this sample of %d; with this method and draw it can give up to %d", e.Rows, e.Most)
}

// Statistics returns what [Measure] would for all inputs together.
func (s *State) Statistics(ctx context.Context, run Run) (*Statistics, error) {
	statistics, _, err := s.open(ctx, run)
	return statistics, err
}

func (s *State) open(ctx context.Context, run Run) (*Statistics, reserve.Rows, error) {
	if len(s.steps) == 0 {
		return nil, nil, rows.ErrNoRows
	}
	all, err := join(s.steps...)
	if err != nil {
		return nil, nil, err
	}
	statistics, places, err := s.Spec.view(task{ctx, run.Planning}, all.sums)
	if err != nil {
		return nil, nil, err
	}
	if statistics.Schema.IsSparse() {
		statistics.Schema.Format, statistics.Schema.Delimiter = table.CSV, "," // A state packs no rows.
	}
	statistics.Schema.Types, err = all.sums.typesWithDistinctKeys(ctx)
	if s.Spec.FoldKeys {
		return statistics, all.rows.Renumber(places), err
	}
	return statistics, all.rows, err
}

// typesWithDistinctKeys makes text of a key whose type would join two strata that came in different inputs.
func (s *Statistics) typesWithDistinctKeys(ctx context.Context) ([]table.ColumnType, error) {
	types := slices.Clone(s.Schema.Types)
	for k, name := range s.Spec.Keys {
		kind := &types[slices.Index(s.Schema.Names(), name)]
		if s.Schema.Declared || kind.Kind == value.Text || kind.Exact || table.HasGivenType(s.Schema.Rules.Types, name) || slices.Contains(s.Spec.aggregateNames(), name) {
			continue
		}
		schema := &rows.Schema{Format: table.CSV, Delimiter: ",", Columns: []string{"", name}, Rules: rows.Rules{Missing: s.Schema.Rules.Missing, Decimal: kind.Mark}}
		source := messages.NewMemory(schema, len(s.Strata), func(dst []byte, c int) []byte {
			return encode.Field(append(dst, "0,"...), s.Strata[c].Key.Values()[k])
		})
		found, err := table.Types(ctx, source, rows.Query{Key: []int{1}, Infer: table.AllColumns})
		if err != nil {
			return nil, err
		}
		if found[1].Kind == value.Text {
			*kind = found[1]
		}
	}
	return types, nil
}

// Draw returns a sample of all inputs so far. If the reserve has too few rows of some strata, a method
// that seeks the least error gives their share to others; see [Sample.Short]. Otherwise Draw fails
// with a [*ReserveError].
func (s *State) Draw(ctx context.Context, budget Budget, seed uint64, run Run) (*Sample, error) {
	statistics, held, err := s.open(ctx, run)
	if err != nil {
		return nil, err
	}
	if run.Measured != nil {
		run.Measured(statistics)
	}
	strata, fits := held.Weigh(statistics.Populations())
	if !fits || slices.ContainsFunc(strata, func(c reserve.Stratum) bool { return c.Len() == 0 }) {
		return nil, errors.New("the state's rows do not fit its statistics")
	}
	plan, err := statistics.PlanContext(ctx, budget, run)
	if err != nil {
		return nil, err
	}
	most := make([]int64, len(strata))
	for c := range strata {
		most[c] = strata[c].Most(plan.Budget.Draw)
	}
	short, err := plan.fit(task{ctx, run.Planning}, most)
	if err != nil {
		return nil, err
	}
	design := &Design{Plan: plan, Seed: seed}
	sample := &Sample{Design: *design, Rows: design.drawFrom(strata)}
	if plan.Budget.Draw == stats.Balanced {
		if sample, err = design.thinReserve(ctx, sample.Rows, run); err != nil {
			return nil, err
		}
	}
	sample.Short = short
	return sample, nil
}

// fit keeps the sizes within the most that each stratum can have, and returns how many it lowered.
func (p *Plan) fit(work task, most []int64) (short int, err error) {
	if short = countAbove(p.Sizes, most); short == 0 {
		return 0, nil
	}
	low := make([]int64, len(most))
	for c := range low {
		low[c] = min(p.Budget.MinRows, p.Strata[c].Rows)
		if p.asked.MinRows == 0 {
			low[c] = min(low[c], most[c])
		}
	}
	seeksLeastError := slices.Contains([]Method{CVOPT, Minimax, Neyman}, p.Budget.Method)
	switch {
	case !seeksLeastError || countAbove(low, most) > 0:
		return 0, &ReserveError{p.Rows(), p.largestWithin(work, most)}
	case allocate.Sum(most) < p.Rows():
		return 0, &ReserveError{p.Rows(), allocate.Sum(most)}
	}
	p.Sizes, err = p.allocate(work, p.Budget.Method, low, most, p.Rows())
	return short, err
}

func countAbove(sizes, most []int64) (count int) {
	for c, size := range sizes {
		if size > most[c] {
			count++
		}
	}
	return count
}

// largestWithin returns the largest size at which the plan's method asks no stratum for too much, or 0.
func (p *Plan) largestWithin(work task, most []int64) int64 {
	budget := Budget{Method: p.Budget.Method, MinRows: p.asked.MinRows}
	fits := int64(0)
	sort.Search(int(p.Rows()), func(size int) bool {
		budget.Rows = int64(size)
		smaller, err := p.plan(work, budget)
		if err != nil {
			return false // It is too small for the strata.
		}
		isTooLarge := countAbove(smaller.Sizes, most) > 0
		if !isTooLarge {
			fits = max(fits, budget.Rows)
		}
		return isTooLarge
	})
	return fits
}

// drawFrom returns the sample's rows or, for a balanced draw, all rows with their chances.
func (d *Design) drawFrom(strata []reserve.Stratum) []Row {
	isBalanced := d.Budget.Draw == stats.Balanced
	starts := make([]int, len(strata)+1)
	for c := range strata {
		starts[c+1] = starts[c] + int(d.Sizes[c])
		if isBalanced {
			starts[c+1] = starts[c] + strata[c].Len()
		}
	}
	if isBalanced {
		d.reserves = make([]float64, len(strata))
	}
	drawn := make([]Row, starts[len(strata)])
	_, key := lottery.New(d.Seed)
	_ = parallel.ForEach(len(strata), func(c int) error {
		lot := strata[c].Lot(d.Budget.Draw, d.Sizes[c], d.Strata[c].Others)
		var isDrawn []bool
		if isBalanced {
			d.reserves[c] = math.Round(100*lot.Depth(maxReserve)) / 100
		} else {
			isDrawn = lot.Draw(rand.New(rand.NewPCG(key, mix(uint64(c)))))
		}
		own := drawn[starts[c]:starts[c]]
		for i := range lot.Len() {
			if isBalanced || isDrawn[i] {
				candidate := lot.Candidate(i)
				own = append(own, Row{Text: candidate.Text, Stratum: c, Weight: candidate.Weight, Position: candidate.Position})
				reservoir.SetChance(&own[len(own)-1], candidate.Chance)
			}
		}
		return nil
	})
	if isBalanced {
		d.Budget.Reserve = min(len(drawn)/int(d.Rows()), maxReserve)
	}
	return drawn
}
