package stratify

import (
	"math"
	"slices"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/stratify/internal/allocate"
)

// A balance holds one squared error, and one price, for each grouping, group and aggregate.
// Where groups share strata, bounding the worst error is a convex problem. It is solved through
// its dual: strata are sized for the priced sum of errors, and prices rise where errors are high.
type balance struct {
	*Statistics
	groupings       []*Grouping
	squares, prices [][]float64
}

func (s *Statistics) newBalance() *balance {
	b := &balance{Statistics: s, groupings: s.Groupings()}
	for _, g := range b.groupings {
		count := g.Len() * len(s.Spec.Aggregates)
		b.squares, b.prices = append(b.squares, make([]float64, count)), append(b.prices, slices.Repeat([]float64{1}, count))
	}
	return b
}

// separate reports that every group is one stratum, so that each can be sized alone.
func (b *balance) separate() bool { return len(b.groupings) == 1 && b.groupings[0].of == nil }

// rounds keeps the time of the search about the same for few strata and for many.
func (b *balance) rounds() int {
	return min(max(30, 20_000_000/(len(b.Strata)*len(b.groupings)*len(b.Spec.Aggregates)*20)), 1000)
}

// measure recomputes the groups' errors from the strata's, and returns the worst, weighted.
func (b *balance) measure(errs []float64) (worst float64) {
	_ = parallel.ForEach(len(b.groupings), func(q int) error {
		clear(b.squares[q])
		b.groupings[q].addSquares(b.squares[q], errs)
		return nil
	})
	b.each(func(_ *float64, weighted float64) { worst = max(worst, weighted) })
	return worst
}

func (b *balance) each(visit func(price *float64, weighted float64)) {
	aggregates := len(b.Spec.Aggregates)
	for q, g := range b.groupings {
		for group := range g.Len() {
			for j := range aggregates {
				i := group*aggregates + j
				visit(&b.prices[q][i], b.squares[q][i]*g.priority(group, j))
			}
		}
	}
}

// reprice moves each price by its error's distance from the level, in ever smaller steps.
func (b *balance) reprice(level float64, round int) {
	step := 2 / math.Sqrt(float64(round+1))
	b.each(func(price *float64, weighted float64) {
		change := (weighted - level) / (weighted + level)
		*price = min(max(*price*(1+float64(min(step, 0.9)*change)), 1e-100), 1e100)
	})
}

// minimax returns the sizes with the least worst error under a simple random draw.
func (s *Statistics) minimax(work task, low, high []int64, total int64) ([]int64, error) {
	b, aggregates := s.newBalance(), len(s.Spec.Aggregates)
	needs := make([]float64, len(s.Strata))
	unbiased := func(c, j int) float64 { return s.Strata[c].need(j) * float64(high[c]) / float64(max(high[c]-1, 1)) }
	if b.separate() {
		s.eachPrice(b.groupings, b.prices, func(c int, prices []float64) {
			for j, price := range prices {
				needs[c] = max(needs[c], price*unbiased(c, j))
			}
		})
		// The next row goes to the worst stratum, whose squared error is need·(1/s − 1/N).
		sizeAt := func(c int, level float64) float64 { return 1 / (level/needs[c] + 1/float64(high[c])) }
		return allocate.By(needs, low, high, total, sizeAt), nil
	}
	if total == allocate.Sum(low) {
		return low, nil
	}
	var best []int64
	least, errs := math.Inf(1), make([]float64, len(s.Strata)*aggregates)
	for round := range b.rounds() {
		if err := work.reach(round, b.rounds()); err != nil {
			return nil, err
		}
		s.eachPrice(b.groupings, b.prices, func(c int, prices []float64) {
			squared := 0.0
			for j, price := range prices {
				squared += float64(price * unbiased(c, j))
			}
			needs[c] = math.Sqrt(squared)
		})
		sizes := allocate.Optimal(needs, low, high, total)
		for c, size := range sizes {
			for j := range aggregates {
				errs[c*aggregates+j] = math.Sqrt(unbiased(c, j) * (1/float64(size) - 1/float64(high[c])))
			}
		}
		worst := b.measure(errs)
		if worst < least {
			best, least = sizes, worst
		}
		if worst == 0 {
			break
		}
		b.reprice(worst, round)
	}
	return best, nil
}
