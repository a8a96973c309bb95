package stratify

import (
	"math"
)

// computeGammas sets γc² = Nc · Σj ncj·σcj² · Σq wqgj/Tqgj², where Tqgj is the total of |xj| in
// the group g of grouping q that holds stratum c. It works with ratios, which cannot overflow.
func (s *Statistics) computeGammas() error {
	groupings, err := s.weightedGroupings()
	if err != nil {
		return err
	}
	s.Gamma = 0
	for c := range s.Strata {
		stratum, squared := &s.Strata[c], 0.0
		for j := range s.Spec.Aggregates {
			weight := 0.0
			for _, g := range groupings {
				share := g.share(c, j)
				weight += float64(g.priority(g.Of(c), j) * share * share)
			}
			squared += float64(weight * stratum.need(j))
		}
		stratum.Gamma = math.Sqrt(squared)
		s.Gamma += stratum.Gamma
	}
	return nil
}

// need returns (N/n)·CV²: the squared relative error of the j-th aggregate's mean at one row.
func (s *Stratum) need(j int) float64 {
	values := s.Aggregate(j)
	if values.Count == 0 {
		return 0
	}
	return float64(s.Rows) / float64(values.Count) * (values.CV() * values.CV())
}
