package thin

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/strata/internal/base/radix"
)

// MaxColumns is the most columns that rows can be balanced on.
const MaxColumns = 64

// maxTargets is how many targets are balanced in every node. The totals of the others are too.
const maxTargets = 3

// A couple is two of the amounts that a row brings to each of its nodes.
type couple struct{ x, y float32 }

// A stratum is the rows that are balanced together. Its members are numbered in the order of the
// first target, so that neighbours are alike.
type stratum struct {
	random *rand.Rand
	rows   []int32
	// amounts has, for each member, its stake times 1 and times each standardised target.
	amounts [][]couple
	// totals has, for each member, width more amounts that are balanced only over the whole stratum.
	totals []float32
	width  int
	nodes
}

func newStratum(all *Rows, from, to int, stakeOf func(row int) float64, random *rand.Rand) *stratum {
	s := &stratum{random: random, rows: make([]int32, 0, to-from)}
	stakes := make([]float64, 0, to-from)
	for row := from; row < to; row++ {
		if stake := stakeOf(row); stake > 0 {
			s.rows, stakes = append(s.rows, int32(row)), append(stakes, stake)
		}
	}
	if len(s.rows) == 0 {
		return nil
	}
	largest := slices.Max(stakes)
	for i := range stakes {
		stakes[i] /= largest
	}
	stakes = s.sortBy(all.Targets[0], stakes)
	s.nodes = newNodes(all.Columns, s.rows)
	s.setAmounts(all, stakes)
	return s
}

func (s *stratum) members() []int32 {
	all := make([]int32, len(s.rows))
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// sortBy orders the members, ties at random, and returns their stakes in that order.
func (s *stratum) sortBy(target, stakes []float64) []float64 {
	shuffled := s.members()
	s.random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	scores := s.standardise(target, stakes)
	entries := make([]radix.Item, len(shuffled))
	for i, member := range shuffled {
		raw := math.Float32bits(float32(scores[member]) + 0)
		entries[i] = radix.Item{Word: uint64(raw ^ (uint32(int32(raw)>>31) | 1<<31)), ID: member}
	}
	radix.Sort(entries, make([]radix.Item, len(entries)))
	rows, sorted := make([]int32, len(entries)), make([]float64, len(entries))
	for i, entry := range entries {
		rows[i], sorted[i] = s.rows[entry.ID], stakes[entry.ID]
	}
	s.rows = rows
	return sorted
}

// standardise returns each member's distance from the weighted mean, in a unit that makes luck move
// their total as much as it moves the count. A missing value is at the mean.
//
// Here and below, conversions stop a processor from fusing operations, which would change the last bit.
func (s *stratum) standardise(values, stakes []float64) []float64 {
	scores := make([]float64, len(s.rows))
	largest := 0.0
	for i, row := range s.rows {
		scores[i] = values[row]
		if math.IsInf(scores[i], 0) {
			scores[i] = math.NaN()
		} else if size := math.Abs(scores[i]); size > largest {
			largest = size
		}
	}
	var weight, sum, stakeSquares, squares float64
	for i, x := range scores {
		scores[i] = x / largest
		if !math.IsNaN(scores[i]) {
			weight += stakes[i]
			sum += float64(stakes[i] * scores[i])
		}
	}
	for i, x := range scores {
		scores[i] = x - sum/weight
		if !(math.Abs(scores[i]) > 1e-14) {
			scores[i] = 0
		}
		stakeSquares += float64(stakes[i] * stakes[i])
		moved := stakes[i] * scores[i]
		squares += float64(moved * moved)
	}
	if squares > 0 {
		unit := math.Sqrt(stakeSquares / squares)
		for i := range scores {
			scores[i] *= unit
		}
	}
	return scores
}

func (s *stratum) setAmounts(all *Rows, stakes []float64) {
	var inNodes, inTotals [][]float32
	times := func(scores []float64, weight float64) []float32 {
		amounts := make([]float32, len(stakes))
		for i, stake := range stakes {
			amounts[i] = float32(stake * scores[i] * math.Sqrt(weight))
		}
		return amounts
	}
	ones := slices.Repeat([]float64{1}, len(stakes))
	inNodes, inTotals = append(inNodes, times(ones, 1)), append(inTotals, times(ones, rootWeight))
	for j, target := range all.Targets[:min(len(all.Targets), MaxColumns)] {
		scores := s.standardise(target, stakes)
		weight := float64(targetWeight)
		if j == 0 {
			weight = max(weight, firstTargetTimes*s.allWeights())
		}
		inTotals = append(inTotals, times(scores, weight))
		if j < maxTargets {
			inNodes = append(inNodes, times(scores, 1))
		}
	}
	for _, column := range all.Columns {
		if column.Numbers != nil {
			inTotals = append(inTotals, times(s.standardise(column.Numbers, stakes), numberWeight))
		}
	}
	for two := range slices.Chunk(inNodes, 2) {
		couples := make([]couple, len(stakes))
		for i := range couples {
			couples[i].x = two[0][i]
			if len(two) == 2 {
				couples[i].y = two[1][i]
			}
		}
		s.amounts = append(s.amounts, couples)
	}
	s.width = len(inTotals)
	s.totals = make([]float32, len(stakes)*s.width)
	for k, amounts := range inTotals {
		for i, amount := range amounts {
			s.totals[i*s.width+k] = amount
		}
	}
}
