package stratify

import (
	"math"
	"slices"
	"sort"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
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

// price returns what one unit of the squared error of a stratum's j-th mean costs.
func (b *balance) price(stratum, j int) (price float64) {
	for q, g := range b.groupings {
		share := g.share(stratum, j)
		price += float64(b.prices[q][g.Of(stratum)*len(b.Spec.Aggregates)+j] * g.priority(g.Of(stratum), j) * share * share)
	}
	return price
}

// measure recomputes the groups' errors from the strata's, and returns the worst, weighted.
func (b *balance) measure(errsOf func(stratum int) []float64) (worst float64) {
	for _, squares := range b.squares {
		clear(squares)
	}
	for c := range b.Strata {
		b.add(c, errsOf(c), 1)
	}
	b.each(func(_ *float64, weighted float64) { worst = max(worst, weighted) })
	return worst
}

func (b *balance) add(stratum int, errs []float64, sign float64) {
	for q, g := range b.groupings {
		g.addSquares(b.squares[q], stratum, errs, sign)
	}
}

func (b *balance) each(visit func(price *float64, weighted float64)) {
	aggregates := len(b.Spec.Aggregates)
	for q, g := range b.groupings {
		for i, square := range b.squares[q] {
			visit(&b.prices[q][i], square*g.priority(i/aggregates, i%aggregates))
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
func (s *Statistics) minimax(low, high []int64, total int64) []int64 {
	b := s.newBalance()
	needs := make([]float64, len(s.Strata))
	unbiased := func(c, j int) float64 { return s.Strata[c].need(j) * float64(high[c]) / float64(max(high[c]-1, 1)) }
	if b.separate() {
		for c := range needs {
			for j := range s.Spec.Aggregates {
				needs[c] = max(needs[c], b.price(c, j)*unbiased(c, j))
			}
		}
		// The next row goes to the worst stratum, whose squared error is need·(1/s − 1/N).
		return allocate.By(needs, low, high, total, func(c int, level float64) float64 { return 1 / (level/needs[c] + 1/float64(high[c])) })
	}
	var best []int64
	least, errs := math.Inf(1), make([]float64, len(s.Spec.Aggregates))
	for round := range b.rounds() {
		for c := range needs {
			squared := 0.0
			for j := range errs {
				squared += float64(b.price(c, j) * unbiased(c, j))
			}
			needs[c] = math.Sqrt(squared)
		}
		sizes := allocate.Optimal(needs, low, high, total)
		worst := b.measure(func(c int) []float64 {
			for j := range errs {
				errs[j] = math.Sqrt(unbiased(c, j) * (1/float64(sizes[c]) - 1/float64(high[c])))
			}
			return errs
		})
		if worst < least {
			best, least = sizes, worst
		}
		if worst == 0 {
			break
		}
		b.reprice(worst, round)
	}
	return best
}

// meetTarget returns sizes that keep every group's weighted error within the target, and from
// which no stratum can spare a row.
func (s *Statistics) meetTarget(budget Budget, low, high []int64) []int64 {
	b, level := s.newBalance(), budget.TargetCV*budget.TargetCV
	sizes := slices.Clone(high)
	shrink := func(from, to int) {
		var quotas stats.Quotas
		errs := make([]float64, len(s.Spec.Aggregates))
		for c := from; c < to; c++ {
			s.Strata[c].meanErrors(&quotas, budget.Draw, sizes[c], errs)
			b.add(c, errs, -1)
			sizes[c] = leastSize(low[c], sizes[c], func(size int64) bool {
				s.Strata[c].meanErrors(&quotas, budget.Draw, size, errs)
				return b.fits(c, errs, level)
			})
			s.Strata[c].meanErrors(&quotas, budget.Draw, sizes[c], errs)
			b.add(c, errs, 1)
		}
	}
	if b.separate() {
		parallel.Ranges(len(sizes), shrink)
	} else {
		b.approach(budget.Draw, level, low, sizes)
		shrink(0, len(sizes))
	}
	return sizes
}

// leastSize returns the least size that fits, given that high does. A banded draw's error
// wavers a little as the size grows, so it also tries the sizes just below the crossing.
func leastSize(low, high int64, fits func(int64) bool) int64 {
	const lookBack = 32
	least := low + int64(sort.Search(int(high-low), func(i int) bool { return fits(low + int64(i)) }))
	for size := least - 2; size >= max(low, least-lookBack, least/2); size-- {
		if fits(size) {
			least = size
		}
	}
	return least
}

// fits reports whether the groups of a stratum stay within level if it adds these errors.
func (b *balance) fits(stratum int, errs []float64, level float64) bool {
	for q, g := range b.groupings {
		for j, err := range errs {
			part, group := g.share(stratum, j)*err, g.Of(stratum)
			if (b.squares[q][group*len(errs)+j]+float64(part*part))*g.priority(group, j) > level {
				return false
			}
		}
	}
	return true
}

// A rung is one size that a stratum may take, with its errors.
type rung struct {
	size int64
	errs []float64
}

// approach lowers sizes, which start at the whole strata, to the smallest set that it finds
// within level, and leaves their errors in the balance.
func (b *balance) approach(draw stats.Draw, level float64, low, sizes []int64) {
	ladders := make([][]rung, len(sizes))
	parallel.Ranges(len(sizes), func(from, to int) {
		var quotas stats.Quotas
		for c := from; c < to; c++ {
			for size := low[c]; len(ladders[c]) == 0 || ladders[c][len(ladders[c])-1].size < sizes[c]; size += 1 + size/12 {
				r := rung{min(size, sizes[c]), make([]float64, len(b.Spec.Aggregates))}
				b.Strata[c].meanErrors(&quotas, draw, r.size, r.errs)
				ladders[c] = append(ladders[c], r)
			}
		}
	})
	b.each(func(price *float64, _ float64) { *price = 1 / level })
	chosen, best := make([]rung, len(sizes)), make([]rung, len(sizes))
	prices, fewest := make([]float64, len(b.Spec.Aggregates)), int64(math.MaxInt64)
	for round := 0; round < b.rounds() || fewest == math.MaxInt64; round++ {
		total := int64(0)
		for c, ladder := range ladders {
			for j := range prices {
				prices[j] = b.price(c, j)
			}
			chosen[c] = cheapest(ladder, prices)
			total += chosen[c].size
		}
		if b.measure(func(c int) []float64 { return chosen[c].errs }) <= level && total < fewest {
			fewest = total
			copy(best, chosen)
		}
		if round < b.rounds() {
			b.reprice(level, round)
			continue
		}
		// Prices only rise from here, until no group is over; whole strata have no error.
		b.each(func(price *float64, weighted float64) {
			if weighted > level {
				*price *= 1 + float64(0.02*float64(round-b.rounds()+1))
			}
		})
	}
	for c, r := range best {
		sizes[c] = r.size
	}
	b.measure(func(c int) []float64 { return best[c].errs })
}

func cheapest(ladder []rung, prices []float64) rung {
	best, least := ladder[len(ladder)-1], math.Inf(1)
	for _, r := range ladder {
		cost := float64(r.size)
		if cost >= least {
			break
		}
		for j, err := range r.errs {
			cost += float64(prices[j] * err * err)
		}
		if cost < least {
			best, least = r, cost
		}
	}
	return best
}
