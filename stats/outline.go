package stats

import (
	"cmp"
	"math"
	"slices"
)

// A knot stands for rows of about one value that were not drawn.
type knot struct {
	value, rows float64
	// hits is how many of them a sample is expected to draw.
	hits float64
}

// excess is how many undrawn rows a drawn one would stand for.
func (k knot) excess() float64 { return k.rows / k.hits }

// An outline is a few knots, in the order of their values, that sketch the undrawn rows.
type outline []knot

// outlineOf merges neighbouring knots, the more of them the further they are from either end. So
// an outline has some tens of knots, and keeps its tails in detail.
func outlineOf(knots []knot) outline {
	slices.SortFunc(knots, func(a, b knot) int {
		if a.value != b.value {
			return cmp.Compare(a.value, b.value)
		}
		return cmp.Or(cmp.Compare(a.rows, b.rows), cmp.Compare(a.hits, b.hits))
	})
	// A merged knot never lies beyond the first of its own, so the memory can be shared.
	merged := outline(knots[:0])
	for from := 0; from < len(knots); {
		count := max(1, min(from/2, (len(knots)-from)/3))
		var sum knot
		for _, k := range knots[from : from+count] {
			sum.rows += k.rows
			sum.hits += k.hits
			sum.value += (k.value - sum.value) * (k.rows / sum.rows)
		}
		merged = append(merged, sum)
		from += count
	}
	return slices.Clone(merged)
}

// A tail is one end of a stratum's values.
type tail struct {
	// extreme is the last value that pass 1 saw, and isDrawn says that the sample has it.
	extreme float64
	isDrawn bool
	// outermost is the last of the drawn rows that stand for others.
	outermost knot
}

// missedTails returns knots for what pass 1 knows of a stratum and the drawn rows lack: its least and
// greatest values, and the rest of its sum of squares around the centre.
func missedTails(tails [2]tail, centre, lacking float64) (knots []knot) {
	add := func(t tail, value, rows float64) {
		knots = append(knots, knot{value, rows, rows / t.outermost.excess()})
	}
	for _, t := range tails {
		if !t.isDrawn {
			add(t, t.extreme, 1)
			lacking -= square(t.extreme - centre)
		}
	}
	if lacking <= 0 {
		return knots
	}
	var far [2]float64
	for side, t := range tails {
		far[side] = min(math.Abs(t.extreme-centre), math.Sqrt(lacking))
	}
	for side, t := range tails {
		// Nothing says where the rest lies between the drawn rows and the far end, and so it goes to their geometric middle.
		near := min(math.Abs(t.outermost.value-centre), far[side])
		if middle := math.Sqrt(far[side] * cmp.Or(near, far[side])); middle > 0 {
			share := square(far[side]) / (square(far[0]) + square(far[1]))
			add(t, centre+math.Copysign(middle, t.extreme-centre), lacking*share/square(middle))
		}
	}
	return knots
}
