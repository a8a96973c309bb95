package stratify

import (
	"slices"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/partition"
)

// A Grouping is one GROUP BY, whose groups are unions of strata.
type Grouping struct {
	Columns []string

	Statistics *Statistics
	// places says where each of Columns is in a stratum's key.
	places []int
	// of gives each stratum's group, and member a stratum of each group. Both are nil if the groups
	// are the strata, and so are the totals.
	of, member []int32
	// These have an entry for each aggregate of each group, and of each stratum.
	totals, strataTotals []total
	weights              []float64 // nil if all are 1
}

// A total is what groupings need of a summary.
type total struct{ count, sum, mean, meanAbs float64 }

func (t *total) add(other *total) {
	if other.count == 0 {
		return
	}
	t.count += other.count
	t.sum += other.sum
	part := other.count / t.count
	t.mean += float64(part * (other.mean - t.mean))
	t.meanAbs += float64(part * (other.meanAbs - t.meanAbs))
}

// shareOf returns its part of a whole's total of |x|.
func (t *total) shareOf(whole *total) float64 {
	if whole.meanAbs == 0 {
		return 0
	}
	return t.count / whole.count * (t.meanAbs / whole.meanAbs)
}

// Len returns the number of groups.
func (g *Grouping) Len() int {
	if g.of == nil {
		return len(g.Statistics.Strata)
	}
	return len(g.member)
}

// Of returns the group that holds a stratum. Groups are ordered by key.
func (g *Grouping) Of(stratum int) int {
	if g.of == nil {
		return stratum
	}
	return int(g.of[stratum])
}

// Key returns a group's values of Columns.
func (g *Grouping) Key(group int) Key {
	if g.of == nil {
		return g.Statistics.Strata[group].Key
	}
	all := keys.Split(string(g.Statistics.Strata[g.member[group]].Key))
	values := make([]string, len(g.places))
	for i, place := range g.places {
		values[i] = all[place]
	}
	return NewKey(values...)
}

// Total returns Count, Sum, Mean and MeanAbs of a group's j-th aggregate.
func (g *Grouping) Total(group, j int) stats.Summary {
	if g.of == nil {
		return g.Statistics.Strata[group].Aggregate(j)
	}
	t := &g.totals[group*len(g.Statistics.Spec.Aggregates)+j]
	return stats.Summary{Count: int64(t.count), Sum: t.sum, Mean: t.mean, MeanAbs: t.meanAbs}
}

// share returns a stratum's part of its group's total of |x|, for the j-th aggregate.
func (g *Grouping) share(stratum, j int) float64 {
	if g.of == nil {
		return 1
	}
	aggregates := len(g.Statistics.Spec.Aggregates)
	return g.strataTotals[stratum*aggregates+j].shareOf(&g.totals[int(g.of[stratum])*aggregates+j])
}

func (g *Grouping) priority(group, j int) float64 {
	if g.weights == nil {
		return g.Statistics.Spec.Aggregates[j].Priority
	}
	return g.Statistics.Spec.Aggregates[j].Priority * g.weights[group]
}

// sum adds up a number of each stratum by group.
func (g *Grouping) sum(values []int64) []int64 {
	if g.of == nil {
		return slices.Clone(values)
	}
	sums := make([]int64, g.Len())
	for c, group := range g.of {
		sums[group] += values[c]
	}
	return sums
}

// addPrices adds the grouping's part to the price of each aggregate of the strata from first on.
// It and addSquares are the inner loops of a cube, and so spell out share and priority.
func (g *Grouping) addPrices(sums []float64, first int, groupPrices []float64) {
	aggregates := len(g.Statistics.Spec.Aggregates)
	of, totals, own, weights := g.of, g.totals, g.strataTotals, g.weights
	for j, aggregate := range g.Statistics.Spec.Aggregates {
		for c, i := first, j; i < len(sums); c, i = c+1, i+aggregates {
			group, share, price := c, 1.0, aggregate.Priority
			if of != nil {
				group = int(of[c])
				share = own[c*aggregates+j].shareOf(&totals[group*aggregates+j])
			}
			if weights != nil {
				price *= weights[group]
			}
			if groupPrices != nil {
				price *= groupPrices[group*aggregates+j]
			}
			sums[i] += float64(price * share * share)
		}
	}
}

// addSquares adds each stratum's part to its group's squared relative errors.
func (g *Grouping) addSquares(squares, errs []float64) {
	if g.of == nil {
		for i, err := range errs {
			squares[i] += float64(err * err)
		}
		return
	}
	aggregates := len(g.Statistics.Spec.Aggregates)
	totals, own := g.totals, g.strataTotals
	for j := range aggregates {
		for c, group := range g.of {
			from, into := c*aggregates+j, int(group)*aggregates+j
			part := own[from].shareOf(&totals[into]) * errs[from]
			squares[into] += float64(part * part)
		}
	}
}

// Groupings returns the GROUP BYs that the statistics serve.
func (s *Statistics) Groupings() []*Grouping {
	if s.groupings != nil {
		return s.groupings
	}
	// Only statistics that a caller has put together get here. A weight that fits no group is passed over.
	groupings, _ := s.newGroupings(unwatched(), s.Spec.GroupBys, nil)
	_ = s.weigh(groupings)
	return groupings
}

// grouping returns one GROUP BY, without weights.
func (s *Statistics) grouping(columns []string) *Grouping {
	groupings, _ := s.newGroupings(unwatched(), [][]string{columns}, nil) // Nothing can stop it.
	return groupings[0]
}

// eachGrouping calls visit with each GROUP BY and its index, in any order. They lack their totals.
func (s *Statistics) eachGrouping(work task, groupBys [][]string, visit func(q int, g *Grouping) error) error {
	var lists [][]int
	var indexes []int
	for q, columns := range groupBys {
		if len(columns) == len(s.Spec.Keys) {
			if err := visit(q, &Grouping{Columns: columns, Statistics: s}); err != nil {
				return err
			}
			continue
		}
		var places []int
		for _, column := range columns {
			places = append(places, slices.Index(s.Spec.Keys, column))
		}
		lists, indexes = append(lists, places), append(indexes, q)
	}
	done := 0
	keyOf := func(c int) string { return string(s.Strata[c].Key) }
	return partition.Each(len(s.Strata), keyOf, lists, func(i int, p partition.Partition) error {
		done++
		if err := work.reach(done, len(lists)); err != nil {
			return err
		}
		q := indexes[i]
		return visit(q, &Grouping{Columns: groupBys[q], Statistics: s, places: lists[i], of: p.Of, member: p.Member})
	})
}

// newGroupings returns the GROUP BYs with their totals, but without weights.
func (s *Statistics) newGroupings(work task, groupBys [][]string, admit func(groupings, groups int64) error) ([]*Grouping, error) {
	groupings := make([]*Grouping, len(groupBys))
	var coarse []*Grouping
	var groups int64
	err := s.eachGrouping(work.part(0, 2), groupBys, func(q int, g *Grouping) error {
		groupings[q] = g
		if g.of == nil {
			return nil
		}
		coarse, groups = append(coarse, g), groups+int64(g.Len())
		if admit == nil {
			return nil
		}
		return admit(int64(len(coarse)), groups)
	})
	if err != nil || coarse == nil {
		return groupings, err
	}
	own := s.strataTotals()
	return groupings, parallel.ForEach(len(coarse), func(i int) error {
		coarse[i].addUp(own)
		return work.part(1, 2).reach(i+1, len(coarse))
	})
}

func (s *Statistics) strataTotals() []total {
	totals := make([]total, 0, len(s.Strata)*len(s.Spec.Aggregates))
	for c := range s.Strata {
		for j := range s.Spec.Aggregates {
			values := s.Strata[c].Aggregate(j)
			totals = append(totals, total{float64(values.Count), values.Sum, values.Mean, values.MeanAbs})
		}
	}
	return totals
}

func (g *Grouping) addUp(strataTotals []total) {
	aggregates := len(g.Statistics.Spec.Aggregates)
	g.strataTotals, g.totals = strataTotals, make([]total, g.Len()*aggregates)
	for c, group := range g.of {
		for j := range aggregates {
			g.totals[int(group)*aggregates+j].add(&strataTotals[c*aggregates+j])
		}
	}
}
