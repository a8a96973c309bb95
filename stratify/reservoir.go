package stratify

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/strata/internal/large"
	"example.com/strata/internal/parallel"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// A reservoir is the state of pass 2. All workers share one, so that it holds M rows in all;
// they meet only on the few rows that are within a cell's limit.
type reservoir struct {
	key    uint64
	banded bool
	strata []stratumGates
	gates  []gate
	cells  []cell
	rows   []Row
}

// stratumGates locates a stratum's small hash table of gates, one gate for each band.
type stratumGates struct {
	first            uint32
	shift, slotShift uint8
}

type gate struct {
	band uint64
	// limit is above the leading bits of any hash that could still enter the cell.
	limit atomic.Uint32
	cell  int32 // index + 1; 0 in an unused gate and -1 without a quota
}

// A cell keeps its rows in a heap with the greatest hash on top.
type cell struct {
	mutex         sync.Mutex
	first         int
	quota, filled int32
	weight        float64
}

const limitShift = 33

func newRandom(seed uint64) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	return rand.New(rand.NewChaCha8(key))
}

// A quota is how many rows are drawn from one band of a stratum.
type quota struct {
	band   uint64
	rows   int64
	weight float64
}

// eachQuota rounds the cells' shares at random, one stratum after another.
func (p *Plan) eachQuota(random *rand.Rand, visit func(stratum int, quotas []quota)) {
	var shares stats.Quotas
	var rounded []int64
	var quotas []quota
	for c := range p.Strata {
		stratum := &p.Strata[c]
		if quotas = quotas[:0]; p.Budget.Draw == stats.Plain {
			quotas = append(quotas, quota{0, p.Sizes[c], float64(stratum.Rows) / float64(p.Sizes[c])})
		} else {
			shares.Share(&stratum.Population, p.Budget.Draw, p.Sizes[c])
			rounded = shares.Round(rounded[:0], random)
			for i, count := range rounded {
				quotas = append(quotas, quota{shares.Cells[i].ID, count, shares.Weight(i)})
			}
		}
		visit(c, quotas)
	}
}

func newReservoir(p *Plan, seed uint64) *reservoir {
	random := newRandom(seed)
	r := &reservoir{key: random.Uint64(), banded: p.Budget.Draw != stats.Plain}
	r.strata, r.rows = large.Make[stratumGates](len(p.Strata)), large.Make[Row](int(p.Rows()))
	r.gates, r.cells = large.Make[gate](len(p.Strata))[:0], large.Make[cell](len(p.Strata))[:0]
	taken := 0
	p.eachQuota(random, func(c int, quotas []quota) {
		slotBits := bits.Len(uint(2 * (len(quotas) - 1)))
		s := stratumGates{uint32(len(r.gates)), p.Strata[c].Shift(), uint8(64 - slotBits)}
		r.strata[c], r.gates = s, large.Extend(r.gates, len(r.gates)+1<<slotBits)
		for _, q := range quotas {
			g := r.probe(s, q.band)
			if g.band, g.cell = q.band, -1; q.rows > 0 {
				r.cells = append(large.Grow(r.cells, 1), cell{first: taken, quota: int32(q.rows), weight: q.weight})
				g.cell, taken = int32(len(r.cells)), taken+int(q.rows)
				g.limit.Store(math.MaxUint32)
			}
		}
	})
	return r
}

// probe returns the gate of a band, or else an unused one, or nil.
func (r *reservoir) probe(s stratumGates, band uint64) *gate {
	gates := r.gates[s.first:][:1<<(64-s.slotShift)]
	at := stats.BandSlot(band, s.slotShift)
	for range gates {
		if g := &gates[at&uint64(len(gates)-1)]; g.cell == 0 || g.band == band {
			return g
		}
		at++
	}
	return nil
}

// hash is the SplitMix64 generator's output at a position. It is one-to-one, so rows never tie.
func (r *reservoir) hash(position int64) uint64 {
	x := r.key + uint64(position)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// A picker is one worker of pass 2.
type picker struct {
	*reservoir
	finder     *strataFinder
	candidates []candidate
	text       []byte
	spare      []byte // unused memory for the text of rows
	touched    uint64
}

type candidate struct {
	gate uint32
	row  int32
}

func (p *picker) Add(batch *rows.Batch) error {
	ids, err := p.finder.find(batch)
	if err != nil {
		return err
	}
	positions := batch.Positions()
	var values []float64
	if p.banded {
		values = batch.Numbers(0)
	}
	p.candidates = slices.Grow(p.candidates[:0], len(ids))
	candidates, count := p.candidates[:len(ids)], 0
	strata, gates := p.strata, p.gates
	for i, id := range ids {
		s, band := strata[id], uint64(0)
		if values != nil {
			band = stats.BandOf(values[i], s.shift)
		}
		slot := uint32(stats.BandSlot(band, s.slotShift))
		for mask, tries := uint32(1)<<(64-s.slotShift)-1, uint32(0); gates[s.first+slot].band != band; tries++ {
			if slot = (slot + 1) & mask; tries == mask {
				return errOtherRows
			}
		}
		candidates[count] = candidate{s.first + slot, int32(i)}
		if uint32(p.hash(positions[i])>>limitShift) < gates[s.first+slot].limit.Load() {
			count++
		}
	}
	for _, c := range candidates[:count] {
		p.offer(&gates[c.gate], batch, int(c.row), positions[c.row])
	}
	return nil
}

func (p *picker) offer(g *gate, batch *rows.Batch, row int, position int64) {
	c, hash := &p.cells[g.cell-1], p.hash(position)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	heap := p.rows[c.first:][:c.quota]
	target := &heap[0]
	if c.filled < c.quota {
		target = &heap[c.filled]
	} else if hash > target.hash {
		return
	}
	p.text = batch.AppendRow(p.text[:0], row)
	if len(p.text) > cap(target.Text) {
		target.Text = p.allocate(len(p.text))
	}
	target.Text, target.hash, target.position = append(target.Text[:0], p.text...), hash, position
	if c.filled < c.quota {
		if c.filled++; c.filled < c.quota {
			return
		}
		for i := len(heap)/2 - 1; i > 0; i-- {
			siftDown(heap, i)
		}
	}
	siftDown(heap, 0)
	g.limit.Store(uint32(heap[0].hash>>limitShift) + 1)
}

// allocate leaves some room, so that the row that replaces this one mostly fits as well.
func (p *picker) allocate(size int) []byte {
	if size += size/8 + 4; size > len(p.spare) {
		p.spare = make([]byte, max(size, min(len(p.rows)*size, 256<<10)))
	}
	memory := p.spare[:0:size]
	p.spare = p.spare[size:]
	return memory
}

func siftDown(heap []Row, at int) {
	for {
		child := 2*at + 1
		if child+1 < len(heap) && heap[child+1].hash > heap[child].hash {
			child++
		}
		if child >= len(heap) || heap[at].hash > heap[child].hash {
			return
		}
		heap[at], heap[child] = heap[child], heap[at]
		at = child
	}
}

func (r *reservoir) sample(p *Plan, seed uint64) (*Sample, error) {
	for i := range r.cells {
		c := &r.cells[i]
		if c.filled < c.quota {
			return nil, errOtherRows
		}
		for row := range int(c.quota) {
			r.rows[c.first+row].Weight = c.weight
		}
	}
	s := &Sample{Design: Design{Plan: p, Seed: seed}, Rows: r.rows}
	starts := p.starts()
	parallel.Ranges(len(p.Sizes), func(from, to int) {
		for c := from; c < to; c++ {
			drawn := s.Rows[starts[c]:starts[c+1]]
			slices.SortFunc(drawn, func(a, b Row) int { return cmp.Compare(a.position, b.position) })
			for i := range drawn {
				drawn[i].Stratum = c
			}
		}
	})
	return s, nil
}

// starts returns the first sample row of each stratum, and the total.
func (p *Plan) starts() []int {
	starts := make([]int, len(p.Sizes)+1)
	for c, size := range p.Sizes {
		starts[c+1] = starts[c] + int(size)
	}
	return starts
}
