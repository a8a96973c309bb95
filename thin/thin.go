// Package thin keeps some of many weighted rows, each with a given probability, so that the kept rows
// resemble all of them on every column at once.
//
// All of it is halving: rows are split into two halves that are as alike as can be found, and one
// fair coin says which to keep. However greedy the split, each row survives with probability 1/2.
// The result depends on the seed alone, and not on the platform or the number of processors.
package thin

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"example.com/strata/internal/base/parallel"
)

// Rows are what is thinned. Every slice has one entry for each row.
type Rows struct {
	// Strata gives each row's stratum, whose rows must follow each other. Each stratum is balanced
	// by itself. Nil makes all rows one stratum.
	Strata []int32
	// Weights says how many rows of the population each stands for.
	Weights []float64
	// Targets are the numbers whose sums matter under a filter on any column. There must be at
	// least one, and the first matters most. NaN is a missing value.
	Targets [][]float64
	Columns []Column
}

// A Column is one that a filter may be on.
type Column struct {
	// Keys are equal for equal values, and in their order. A row without a value has [Missing].
	Keys []uint64
	// IsText says that filters pick values rather than ranges, if the values are few.
	IsText bool
	// Numbers, if not nil, has values whose total is balanced too.
	Numbers []float64
}

// Missing is the key of a row without a value.
const Missing = math.MaxUint64

// Keep returns the indexes, in rising order, of rows that it keeps with the given probabilities. A kept
// row then weighs its weight over its probability. Where a stratum's probabilities are multiples of
// 1/256 and add up to a whole number, it keeps exactly so many rows, and otherwise less than two more
// or fewer than their sum.
func Keep(ctx context.Context, rows *Rows, probabilities []float64, seed uint64) ([]int, error) {
	if err := rows.validate(); err != nil {
		return nil, err
	}
	if len(probabilities) != len(rows.Weights) || slices.ContainsFunc(probabilities, func(p float64) bool { return !(p >= 0 && p <= 1) }) {
		return nil, errors.New("each row needs a probability from 0 to 1")
	}
	isKept := make([]bool, len(probabilities))
	stake := func(row int) float64 {
		if p := probabilities[row]; p > 0 && p < 1 {
			return rows.Weights[row] / p
		}
		isKept[row] = probabilities[row] == 1
		return 0
	}
	err := rows.eachStratum(ctx, seed, stake, func(s *stratum) {
		for _, member := range s.thin(ctx, probabilities) {
			isKept[s.rows[member]] = true
		}
	})
	var kept []int
	for row, is := range isKept {
		if is {
			kept = append(kept, row)
		}
	}
	return kept, err
}

// HalfSamples is the number of times that [Halves] splits the rows.
const HalfSamples = 16

// Halves splits the rows of a sample in balance, [HalfSamples] times over, and returns one bit for
// each row and split. How much an estimate differs between two halves shows its error.
func Halves(ctx context.Context, rows *Rows, seed uint64) ([]uint16, error) {
	if err := rows.validate(); err != nil {
		return nil, err
	}
	halves := make([]uint16, len(rows.Weights))
	stake := func(row int) float64 {
		weight := rows.Weights[row]
		return math.Sqrt(weight * max(weight-1, 0))
	}
	return halves, rows.eachStratum(ctx, seed, stake, func(s *stratum) {
		all := s.members()
		for split := range HalfSamples {
			for member, isUp := range s.halve(ctx, all, sweepsOfHalves) {
				if isUp {
					halves[s.rows[member]] |= 1 << split
				}
			}
		}
	})
}

func (r *Rows) validate() error {
	count := len(r.Weights)
	isUneven := r.Strata != nil && len(r.Strata) != count
	for _, target := range r.Targets {
		isUneven = isUneven || len(target) != count
	}
	for _, column := range r.Columns {
		isUneven = isUneven || len(column.Keys) != count || column.Numbers != nil && len(column.Numbers) != count
	}
	switch {
	case isUneven || len(r.Targets) == 0:
		return errors.New("the rows need a target, and one entry for each row in every column")
	case len(r.Columns) > MaxColumns || count > math.MaxInt32:
		return errors.New("there are too many rows or columns to balance")
	case slices.ContainsFunc(r.Weights, func(w float64) bool { return !(w > 0) || math.IsInf(w, 0) }):
		return errors.New("each row needs a positive weight")
	}
	return nil
}

// eachStratum works on the rows that have a stake, which is how far their luck moves a count.
func (r *Rows) eachStratum(ctx context.Context, seed uint64, stake func(row int) float64, work func(*stratum)) error {
	starts := []int{0}
	for row := 1; row < len(r.Strata); row++ {
		if r.Strata[row] != r.Strata[row-1] {
			starts = append(starts, row)
		}
	}
	starts = append(starts, len(r.Weights))
	return parallel.ForEach(len(starts)-1, func(i int) error {
		random := rand.New(rand.NewPCG(seed, scramble(uint64(i))))
		if s := newStratum(r, starts[i], starts[i+1], stake, random); s != nil {
			work(s)
		}
		return context.Cause(ctx)
	})
}

func scramble(x uint64) uint64 {
	x = (x + 1) * 0x9e3779b97f4a7c15
	return (x ^ x>>29) * 0xbf58476d1ce4e5b9
}

// A probability is so many tickets out of 2^ticketBits.
const ticketBits = 8

// thin halves the rows that have the lowest bit of their tickets set: one half gains that bit, and
// the other loses it. After the last bit, a row has all tickets or none.
func (s *stratum) thin(ctx context.Context, probabilities []float64) (kept []int32) {
	tickets := s.tickets(probabilities)
	var odd []int32
	for bit := range ticketBits {
		odd = odd[:0]
		for member, count := range tickets {
			if count>>bit&1 == 1 {
				odd = append(odd, int32(member))
			}
		}
		for i, isUp := range s.halve(ctx, odd, sweepsByBit[bit]) {
			if isUp {
				tickets[odd[i]] += 1 << bit
			} else {
				tickets[odd[i]] -= 1 << bit
			}
		}
	}
	for member, count := range tickets {
		if count > 0 {
			kept = append(kept, int32(member))
		}
	}
	return kept
}

// tickets rounds the probabilities without bias, as a systematic sample of their remainders.
func (s *stratum) tickets(probabilities []float64) []uint16 {
	tickets := make([]uint16, len(s.rows))
	position := s.random.Uint64()
	for member, row := range s.rows {
		whole, fraction := math.Modf(math.Ldexp(probabilities[row], ticketBits))
		var carry uint64
		position, carry = bits.Add64(position, uint64(math.Ldexp(fraction, 63))<<1, 0)
		tickets[member] = uint16(whole) + uint16(carry)
	}
	return tickets
}
