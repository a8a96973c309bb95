package stats

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A Rank names a quantile by the share of the values that lie below it.
type Rank struct {
	Share float64
	// IsDiscrete asks for one of the values, as SQL's quantile_disc does, and not for one between two.
	IsDiscrete bool
}

// A ladder is the matches in the order of their values. Each weight is that of all up to there.
type ladder []match

func (s *Sample) ladderOf(observations []Observation) ladder {
	steps := make(ladder, 0, len(observations))
	for _, o := range observations {
		if !math.IsNaN(o.Value) {
			steps = append(steps, match{place: s.place[o.Row], weight: s.rows[o.Row].Weight, value: o.Value})
		}
	}
	slices.SortFunc(steps, func(a, b match) int { return cmp.Or(cmp.Compare(a.value, b.value), int(a.place-b.place)) })
	for i := 1; i < len(steps); i++ {
		steps[i].weight += steps[i-1].weight
	}
	return steps
}

// reaching returns the first step up to which there are so many rows, or the length.
func (l ladder) reaching(rows float64) int {
	return sort.Search(len(l), func(i int) bool { return l[i].weight >= rows*(1-1e-12) })
}

// quantile takes each row as often as its weight says.
func (l ladder) quantile(rank Rank) float64 {
	if len(l) == 0 {
		return math.NaN()
	}
	total := l[len(l)-1].weight
	nth := func(n float64) float64 { return l[min(l.reaching(n), len(l)-1)].value }
	if rank.IsDiscrete {
		return nth(rank.Share * total)
	}
	whole, fraction := math.Modf(rank.Share * (total - 1))
	below, above := nth(whole+1), nth(whole+2)
	if fraction == 0 || below == above {
		return below
	}
	return below + fraction*(above-below)
}

// Quantile estimates a quantile of the rows that match.
func (s *Sample) Quantile(rank Rank, observations []Observation) float64 {
	return s.ladderOf(observations).quantile(rank)
}

// Quantile is [Sample.Quantile] with an interval. That is Woodruff's (1952): the values at both
// ends of the interval of the share of rows below the quantile.
func (s *Scope) Quantile(rank Rank, observations []Observation) Estimate {
	steps := s.variable.ladderOf(observations)
	value, count := steps.quantile(rank), len(steps)
	if count == 0 {
		return unknown(value, 0)
	}
	total := steps[count-1].weight
	if s.rows == 0 && total == float64(count) {
		return certain(value, count)
	}
	// Beyond the drawn rows only pass 1 knows a limit.
	least, greatest := math.NaN(), math.NaN()
	if s.variable.isMeasured && s.rows > 0 {
		least, greatest = min(s.least*s.variable.unit, steps[0].value), max(s.greatest*s.variable.unit, steps[count-1].value)
	}
	down, up := s.rankReach(steps, value, rank.Share)
	low, high := least, greatest
	if rank.Share-down > 0 {
		low = steps[steps.reaching((rank.Share-down)*total)].value
	}
	if rank.Share+up < 1 {
		high = steps[steps.reaching((rank.Share+up)*total)].value
	}
	low, high = min(low, value), max(high, value)
	if low == high && least != greatest {
		low, high = steps.around(value, least, greatest)
	}
	if !(low < high) && least != greatest {
		return unknown(value, count)
	}
	return Estimate{Value: value, StdErr: (high - low) / (2 * Z), Low: low, High: high, Rows: count}
}

// around returns the next values on both sides, since many equal ones do not make a quantile certain.
func (l ladder) around(value, least, greatest float64) (below, above float64) {
	below, above = value, value
	if first := sort.Search(len(l), func(i int) bool { return l[i].value >= value }); first > 0 {
		below = l[first-1].value
	} else if least < value {
		below = least
	}
	if end := sort.Search(len(l), func(i int) bool { return l[i].value > value }); end < len(l) {
		above = l[end].value
	} else if greatest > value {
		above = greatest
	}
	return below, above
}

// rankReach returns how far the sample's share of rows below the true quantile may fall short of
// the true share, and exceed it. Rows at the value itself may lie on either side.
func (s *Scope) rankReach(steps ladder, value, share float64) (down, up float64) {
	if s.rows == 0 {
		return 1, 1
	}
	marks := make([]Observation, len(steps))
	for _, tie := range [...]float64{0, 1} {
		for i, step := range steps {
			marks[i] = Observation{Row: int(s.variable.order[step.place])}
			if step.value < value {
				marks[i].Value = 1
			} else if step.value == value {
				marks[i].Value = tie
			}
		}
		d := s.variable.newDomain(Mean, marks, 1)
		shares := combine([]term{{&bounder{domain: d, scope: s}, 1}})
		b := shares.sum
		stake := b.missedExcess() / (d.weight + b.missedExcess())
		spread := square(b.quantile(b.stakesOf(1).count)) * shares.variance
		reach := func(missed float64) float64 { return missed + math.Sqrt(spread+square(gammaReach*missed)) }
		down, up = max(down, reach(b.unbalanced*stake*share)), max(up, reach(b.unbalanced*stake*(1-share)))
	}
	return down, up
}
