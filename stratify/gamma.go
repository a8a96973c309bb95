package stratify

import (
	"math"

	"example.com/strata/internal/base/parallel"
)

// computeGammas sets γc² = Nc · Σj ncj·σcj² · Σq wqgj/Tqgj², where Tqgj is the total of |xj| in
// the group g of grouping q that holds stratum c. It works with ratios, which cannot overflow.
// Admit, if set, may refuse the groupings as they grow.
func (s *Statistics) computeGammas(work task, admit func(groupings, groups int64) error) error {
	groupings, err := s.newGroupings(work, s.Spec.GroupBys, admit)
	if err != nil {
		return err
	}
	if err := s.weigh(groupings); err != nil {
		return err
	}
	s.eachPrice(groupings, nil, func(c int, prices []float64) {
		stratum, squared := &s.Strata[c], 0.0
		for j, price := range prices {
			squared += float64(price * stratum.need(j))
		}
		stratum.Gamma = math.Sqrt(squared)
	})
	s.groupings, s.Gamma = groupings, 0
	for c := range s.Strata {
		s.Gamma += s.Strata[c].Gamma
	}
	return nil
}

// eachPrice calls visit, concurrently, with what one unit of the squared error of each of a
// stratum's means costs. The groups' own prices, by grouping, are all 1 if they are nil.
func (s *Statistics) eachPrice(groupings []*Grouping, groupPrices [][]float64, visit func(stratum int, prices []float64)) {
	// The sums of a block stay in the cache while all groupings pass over them.
	const blockCells = 4096
	aggregates := len(s.Spec.Aggregates)
	block := max(1, blockCells/s.Spec.Summed())
	parallel.Ranges(len(s.Strata), func(from, to int) {
		memory := make([]float64, min(block, to-from)*aggregates)
		for ; from < to; from += block {
			count := min(block, to-from)
			sums := memory[:count*aggregates]
			clear(sums)
			for q, g := range groupings {
				if groupPrices == nil {
					g.addPrices(sums, from, nil)
				} else {
					g.addPrices(sums, from, groupPrices[q])
				}
			}
			for i := range count {
				visit(from+i, sums[i*aggregates:(i+1)*aggregates])
			}
		}
	})
}

// need returns (N/n)·CV²: the squared relative error of the j-th aggregate's mean at one row.
func (s *Stratum) need(j int) float64 {
	values := s.Aggregate(j)
	if values.Count == 0 {
		return 0
	}
	return float64(s.Rows) / float64(values.Count) * (values.CV() * values.CV())
}
