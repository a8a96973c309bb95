package reserve

import (
	"math"
	"slices"

	"example.com/strata/internal/base/table"
)

// A Gate admits one worker's rows to a reserve. A row's chance follows from the rules, which know
// the earlier rounds of the fold, and from the rows before it in its own split. So it does not
// depend on which worker has the split.
type Gate struct {
	rules *Rules
	// ruleOf gives the rule of one of the worker's strata, or -1 if it has none.
	ruleOf func(stratum int32) int32

	split int
	// These are the rules of the worker's strata as the split has moved them on. They hold for
	// the strata whose stamp is the split's.
	shares  []passage
	centres [][]centre
	stamps  []int32
	// newcomers counts the strata of the split that have no rule.
	newcomers int

	open     *Segment
	admitted []Admitted

	distances, rowsBefore []float64
	candidates            []int32
}

// A passage is a stratum's share within one split. A rule says little of a split that more than doubles
// the stratum, so beyond the trusted rows the quota is at least that of a newcomer.
type passage struct {
	share
	trusted, raised float64
}

func (p *passage) quotaAt(rows float64) float64 {
	if rows > p.trusted {
		return p.raised
	}
	return p.quota
}

// Admitted is the rows that one split gave.
type Admitted struct {
	Split int
	*Segment
}

// A Batch is some rows of one split.
type Batch struct {
	Split  int
	Strata []int32
	Hashes []uint64
	// Values has a column for each aggregate.
	Values    [][]float64
	AppendRow func(dst []byte, row int) []byte
}

// Open begins a round.
func (g *Gate) Open(rules *Rules, ruleOf func(stratum int32) int32) {
	g.rules, g.ruleOf, g.split = rules, ruleOf, -1
	if g.centres == nil {
		g.open = newSegment(rules.aggregates, table.BatchRows, 0)
		g.centres = make([][]centre, rules.aggregates)
	}
}

// Close ends a round, and returns its rows with their strata in new places.
func (g *Gate) Close(places []int32) []Admitted {
	g.endSplit()
	admitted := g.admitted
	g.admitted = nil
	for _, some := range admitted {
		some.renumber(places)
	}
	return admitted
}

// endSplit copies the split's rows, so that they take no spare memory and the next finds its own warm.
func (g *Gate) endSplit() {
	s := g.open
	if s == nil || len(s.strata) == 0 {
		return
	}
	kept := &Segment{strata: takeAll(&s.strata), luck: takeAll(&s.luck), chance: takeAll(&s.chance), ends: takeAll(&s.ends), text: takeAll(&s.text)}
	for j := range s.values {
		kept.values = append(kept.values, takeAll(&s.values[j]))
	}
	g.admitted = append(g.admitted, Admitted{g.split, kept})
}

func takeAll[T any](list *[]T) []T {
	all := slices.Clone(*list)
	*list = (*list)[:0]
	return all
}

// Admit offers rows to the reserve. The worker has numbered so many strata.
func (g *Gate) Admit(b Batch, strata int) {
	if b.Split != g.split {
		g.endSplit()
		g.split, g.newcomers = b.Split, 0
	}
	g.refresh(b.Strata, strata)
	g.distances = append(g.distances[:0], make([]float64, len(b.Strata))...)
	for j, values := range b.Values {
		measure(g.centres[j], b.Strata, values, g.distances)
	}
	for _, row := range g.sift(b.Strata, b.Hashes) {
		stratum := b.Strata[row]
		luck := float32(luckOf(b.Hashes[row]))
		chance := share{g.shares[stratum].quotaAt(g.rowsBefore[row]), g.rowsBefore[row]}.chance(g.distances[row])
		if luck < chance {
			g.open.text = b.AppendRow(g.open.text, int(row))
			g.open.add(stratum, luck, chance, b.Values, int(row))
		}
	}
}

// luckOf stays below 1 as a float32 too, so that a chance of 1 is certain.
func luckOf(hash uint64) float64 { return float64(int64(hash>>11)) * ((1 - 0x1p-24) * 0x1p-53) }

// refresh starts each stratum from its rule, the first time that the split has it.
func (g *Gate) refresh(ids []int32, strata int) {
	if more := strata - len(g.stamps); more > 0 {
		g.stamps = append(g.stamps, make([]int32, more)...)
		g.shares = append(g.shares, make([]passage, more)...)
		for j := range g.centres {
			g.centres[j] = append(g.centres[j], make([]centre, more)...)
		}
	}
	stamps, stamp := g.stamps, int32(g.split+1)
	for _, id := range ids {
		if stamps[id] != stamp {
			stamps[id] = stamp
			g.start(id)
		}
	}
}

func (g *Gate) start(id int32) {
	rule := g.ruleOf(id)
	if rule >= 0 {
		known := g.rules.shares[rule]
		g.shares[id] = passage{known, 2 * known.rows, max(known.quota, g.rules.newcomerQuota(0))}
		for j, c := range g.rules.centresOf(rule) {
			g.centres[j][id] = c
		}
		return
	}
	g.newcomers++
	g.shares[id] = passage{raised: g.rules.newcomerQuota(g.newcomers)}
	for j := range g.centres {
		g.centres[j][id] = centre{}
	}
}

// measure adds values to their centres, and raises each row's distance to that of its value.
func measure(centres []centre, ids []int32, values, distances []float64) {
	values, distances = values[:len(ids)], distances[:len(ids)]
	for i, id := range ids {
		c, x := &centres[id], values[i]
		if x != x {
			continue
		}
		c.count++
		c.sum += x
		c.magnitude += math.Abs(x)
		if d := c.distance(x); d > distances[i] {
			distances[i] = d
		}
	}
}

// sift counts the rows, and lists those that may be admitted. It needs no root, since 1 + d is at
// least √(1 + d²).
func (g *Gate) sift(ids []int32, hashes []uint64) []int32 {
	// The margin covers the rounding of a chance.
	const atMean = 1 + 0x1p-20
	g.candidates = slices.Grow(g.candidates[:0], len(ids))
	g.rowsBefore = slices.Grow(g.rowsBefore[:0], len(ids))[:len(ids)]
	shares, candidates, count := g.shares, g.candidates[:len(ids)], 0
	hashes, distances, rowsBefore := hashes[:len(ids)], g.distances[:len(ids)], g.rowsBefore[:len(ids)]
	for i, id := range ids {
		s := &shares[id]
		s.rows++
		rowsBefore[i] = s.rows
		candidates[count] = int32(i)
		count += isBelow(luckOf(hashes[i])*s.rows, s.quotaAt(s.rows)*(atMean+distances[i]))
	}
	return candidates[:count]
}
