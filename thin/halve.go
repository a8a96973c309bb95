package thin

import (
	"context"
	"math/rand/v2"
	"unsafe"

	"example.com/strata/internal/base/parallel"
)

// maxTogether is the most members that one processor balances. What is left unbalanced does not
// grow with the members, so so many lose next to nothing by being apart from the others.
const maxTogether = 1 << 14

// The last halvings move the most weight and have the fewest members, and so get the most sweeps.
var sweepsByBit = [ticketBits]int{1, 1, 1, 1, 1, 3, 8, 32}

const (
	sweepsOfHalves = 4
	// A member is swapped with one that is up to so many pairs away.
	window = 16
	// Early sweeps also take swaps that do a little harm, which leads out of poor local optima.
	heat = 0.15
)

// halve splits some members, given in order, and reports for each whether it is in the half that
// the coin chose.
func (s *stratum) halve(ctx context.Context, members []int32, sweeps int) []bool {
	isUp := make([]bool, len(members))
	// With an odd count, one member has no partner and a coin of its own.
	loner := len(members)
	if len(members)%2 == 1 {
		loner = 2 * s.random.IntN(len(members)/2+1)
		isUp[loner] = s.random.IntN(2) == 1
	}
	pairs := len(members) / 2
	parts := (2*pairs + maxTogether - 1) / maxTogether
	seed := s.random.Uint64()
	work := func(part int) error {
		h := s.newHalving(rand.New(rand.NewPCG(seed, scramble(uint64(part)))))
		for pair := part; pair < pairs; pair += parts {
			first := 2 * pair
			if first >= loner {
				first++
			}
			h.up, h.down = append(h.up, entry{members[first], int32(first)}), append(h.down, entry{members[first+1], int32(first + 1)})
		}
		h.balance(sweeps)
		for _, e := range [2][]entry{h.up, h.down}[h.random.IntN(2)] {
			isUp[e.place] = true
		}
		return context.Cause(ctx)
	}
	if parts == 1 {
		_ = work(0)
	} else {
		_ = parallel.ForEach(parts, work) // The caller asks ctx itself.
	}
	return isUp
}

// An entry is a member, and its place among those that are halved.
type entry struct{ member, place int32 }

// A halving seeks two halves whose amounts differ least: it lowers the weighted sum of the squared
// differences, over all nodes and totals.
type halving struct {
	*stratum
	random   *rand.Rand
	up, down []entry
	// These are the amounts of up less those of down.
	nodeGaps  [][]couple
	totalGaps []float32
}

func (s *stratum) newHalving(random *rand.Rand) *halving {
	h := &halving{stratum: s, random: random, totalGaps: make([]float32, s.width)}
	for range s.amounts {
		h.nodeGaps = append(h.nodeGaps, make([]couple, s.count))
	}
	return h
}

// balance first gives each pair of neighbours its better way round, in a random order. Each further
// sweep tries to swap every member of one half with a near one of the other.
func (h *halving) balance(sweeps int) {
	order := h.random.Perm(len(h.up))
	for _, i := range order {
		if h.random.IntN(2) == 1 {
			h.up[i], h.down[i] = h.down[i], h.up[i]
		}
		if h.pull(h.up[i].member, h.down[i].member) > 0 {
			h.up[i], h.down[i] = h.down[i], h.up[i]
		}
		h.move(h.up[i].member, h.down[i].member, 1)
	}
	for sweep := 1; sweep < sweeps; sweep++ {
		strictness := 1 - float32(heat*max(float32(sweeps*3/4-sweep), 0))/float32(sweeps)
		for _, i := range order {
			j := i
			if sweep > 1 {
				j = min(max(i+h.random.IntN(2*window+1)-window, 0), len(order)-1)
			}
			a, b := h.up[i].member, h.down[j].member
			if pull := h.pull(a, b); pull > 0 && pull > float32(h.size(a, b)*strictness) {
				h.move(a, b, -2)
				h.up[i], h.down[j] = h.down[j], h.up[i]
			}
		}
	}
}

func (h *halving) nodesOf(member int32) []uint16 {
	return h.of[int(member)*len(h.weights):][:len(h.weights)]
}

func (h *halving) totalsOf(member int32) []float32 {
	return h.totals[int(member)*h.width:][:h.width]
}

// pull takes the amounts of a less those of b, and returns their product with the gaps.
func (h *halving) pull(a, b int32) (pull float32) {
	for plane, gaps := range h.nodeGaps {
		atA, atB := sumsAt(gaps, h.nodesOf(a), h.nodesOf(b))
		pull += dot(atA, h.amounts[plane][a]) - dot(atB, h.amounts[plane][b])
	}
	totalsA, totalsB := h.totalsOf(a), h.totalsOf(b)
	for k, gap := range h.totalGaps {
		pull += float32(gap * (totalsA[k] - totalsB[k]))
	}
	return pull
}

// sumsAt adds up the gaps of two lists of nodes. Most of thinning's time goes here.
//
//go:noinline
func sumsAt(gaps []couple, nodesA, nodesB []uint16) (atA, atB couple) {
	// There is a gap for every node, so the loop needs no check.
	first := unsafe.Pointer(unsafe.SliceData(gaps))
	for k, b := range nodesB[:len(nodesA)] {
		gapA, gapB := (*couple)(unsafe.Add(first, 8*uintptr(nodesA[k]))), (*couple)(unsafe.Add(first, 8*uintptr(b)))
		atA.x, atA.y = atA.x+gapA.x, atA.y+gapA.y
		atB.x, atB.y = atB.x+gapB.x, atB.y+gapB.y
	}
	return atA, atB
}

// size returns the product of those amounts with themselves.
func (h *halving) size(a, b int32) (size float32) {
	weights := h.weights
	nodesA, nodesB := h.nodesOf(a)[:len(weights)], h.nodesOf(b)[:len(weights)]
	var all, apart float32
	for k, weight := range weights {
		all += weight
		apart += float32(weight * differ[min(nodesA[k]^nodesB[k], 1)])
	}
	for _, amounts := range h.amounts {
		u, v := amounts[a], amounts[b]
		size += float32(all*(dot(u, u)+dot(v, v))) - float32(2*(all-apart)*dot(u, v))
	}
	totalsA, totalsB := h.totalsOf(a), h.totalsOf(b)
	for k := range totalsA {
		step := totalsA[k] - totalsB[k]
		size += float32(step * step)
	}
	return size
}

// differ spares a branch that the processor cannot predict.
var differ = [2]float32{0, 1}

func dot(a, b couple) float32 { return float32(a.x*b.x) + float32(a.y*b.y) }

// move adds the amounts of a less those of b to the gaps, so many times. A node's gap is kept times its weight.
func (h *halving) move(a, b int32, times float32) {
	weights := h.weights
	nodesA, nodesB := h.nodesOf(a)[:len(weights)], h.nodesOf(b)[:len(weights)]
	for plane, gaps := range h.nodeGaps {
		u, v := h.amounts[plane][a], h.amounts[plane][b]
		for k, weight := range weights {
			weight *= times
			gap := &gaps[nodesA[k]]
			gap.x, gap.y = gap.x+float32(weight*u.x), gap.y+float32(weight*u.y)
			gap = &gaps[nodesB[k]]
			gap.x, gap.y = gap.x-float32(weight*v.x), gap.y-float32(weight*v.y)
		}
	}
	totalsA, totalsB := h.totalsOf(a), h.totalsOf(b)
	for k := range h.totalGaps {
		h.totalGaps[k] += float32(times * (totalsA[k] - totalsB[k]))
	}
}
