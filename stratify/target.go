package stratify

import (
	"math"
	"slices"
	"sort"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/allocate"
)

// meetTarget returns sizes that keep every group's weighted error within the target, and from
// which no stratum can spare a row.
func (s *Statistics) meetTarget(work task, budget Budget, low, high []int64) ([]int64, error) {
	const shrunkAtOnce = 256
	b, level := s.newBalance(), budget.TargetCV*budget.TargetCV
	sizes := slices.Clone(high)
	blocks := (len(sizes) + shrunkAtOnce - 1) / shrunkAtOnce
	shrinkBlock := func(block int) error {
		b.shrink(budget.Draw, level, low, sizes, block*shrunkAtOnce, min((block+1)*shrunkAtOnce, len(sizes)))
		return work.reach(block+1, blocks)
	}
	if b.separate() {
		return sizes, parallel.ForEach(blocks, shrinkBlock)
	}
	if err := b.approach(work.part(0, 2), budget.Draw, level, low, sizes); err != nil {
		return nil, err
	}
	work = work.part(1, 2)
	for block := range blocks {
		if err := shrinkBlock(block); err != nil {
			return nil, err
		}
	}
	return sizes, nil
}

// shrink takes from some strata, in turn, all rows that their groups can spare within level.
func (b *balance) shrink(draw stats.Draw, level float64, low, sizes []int64, from, to int) {
	var quotas stats.Quotas
	var own stakes
	errs := make([]float64, len(b.Spec.Aggregates))
	for c := from; c < to; c++ {
		own = b.appendStakes(own[:0], c)
		b.Strata[c].meanErrors(&quotas, draw, sizes[c], errs)
		own.add(errs, -1)
		sizes[c] = leastSize(low[c], sizes[c], func(size int64) bool {
			b.Strata[c].meanErrors(&quotas, draw, size, errs)
			return own.fit(errs, level)
		})
		b.Strata[c].meanErrors(&quotas, draw, sizes[c], errs)
		own.add(errs, 1)
	}
}

// A stake is a stratum's part in the squared error of one aggregate of one group.
type stake struct {
	square          *float64
	aggregate       int
	share, priority float64
}

type stakes []stake

func (b *balance) appendStakes(all stakes, stratum int) stakes {
	aggregates := len(b.Spec.Aggregates)
	for q, g := range b.groupings {
		group := g.Of(stratum)
		for j := range aggregates {
			all = append(all, stake{&b.squares[q][group*aggregates+j], j, g.share(stratum, j), g.priority(group, j)})
		}
	}
	return all
}

// add adds sign times the stratum's errors to its groups.
func (all stakes) add(errs []float64, sign float64) {
	for _, s := range all {
		part := s.share * errs[s.aggregate]
		*s.square += float64(sign * part * part)
	}
}

// fit reports whether the groups stay within level if the stratum adds these errors.
func (all stakes) fit(errs []float64, level float64) bool {
	for _, s := range all {
		part := s.share * errs[s.aggregate]
		if (*s.square+float64(part*part))*s.priority > level {
			return false
		}
	}
	return true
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

// A rung is one size that a stratum may take, with its errors.
type rung struct {
	size int64
	errs []float64
}

// ladders returns, for each stratum, sizes from low to high in steps of about a twelfth.
func (b *balance) ladders(draw stats.Draw, low, high []int64) [][]rung {
	ladders := make([][]rung, len(high))
	parallel.Ranges(len(high), func(from, to int) {
		var quotas stats.Quotas
		for c := from; c < to; c++ {
			for size := low[c]; ; size += 1 + size/12 {
				r := rung{min(size, high[c]), make([]float64, len(b.Spec.Aggregates))}
				b.Strata[c].meanErrors(&quotas, draw, r.size, r.errs)
				ladders[c] = append(ladders[c], r)
				if r.size == high[c] {
					break
				}
			}
		}
	})
	return ladders
}

// approach lowers sizes, which start at the whole strata, to the smallest set that it finds
// within level, and leaves their errors in the balance.
func (b *balance) approach(work task, draw stats.Draw, level float64, low, sizes []int64) error {
	ladders, aggregates := b.ladders(draw, low, sizes), len(b.Spec.Aggregates)
	b.each(func(price *float64, _ float64) { *price = 1 / level })
	chosen, fewest := make([]int64, len(sizes)), int64(math.MaxInt64)
	errs, bestErrs := make([]float64, len(sizes)*aggregates), make([]float64, len(sizes)*aggregates)
	for round := 0; round < b.rounds() || fewest == math.MaxInt64; round++ {
		// How many rounds follow the planned ones is not known.
		if err := work.reach(round, max(b.rounds(), round)+b.rounds()/2); err != nil {
			return err
		}
		b.eachPrice(b.groupings, b.prices, func(c int, prices []float64) {
			r := cheapest(ladders[c], prices)
			chosen[c] = r.size
			copy(errs[c*aggregates:], r.errs)
		})
		if total := allocate.Sum(chosen); b.measure(errs) <= level && total < fewest {
			fewest = total
			copy(sizes, chosen)
			copy(bestErrs, errs)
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
	b.measure(bestErrs)
	return nil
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
