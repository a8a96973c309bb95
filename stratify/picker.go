package stratify

import (
	"slices"

	"example.com/strata/internal/base/large"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// A picker is one worker of pass 2. It narrows each batch down in steps: to the rows within
// their stratum's limit, then to those within their cell's.
type picker struct {
	*reservoir
	finder *strataFinder
	sparse bool

	hashes         []uint64
	candidates     []int32
	values         []float64
	searches       []search
	targets, slots []uint32 // each candidate's cell, and the row that it would replace
	text           []byte
	spare          []byte // unused memory for the text of rows
	offers         int
}

func (p *picker) Add(batch *rows.Batch) error {
	ids, err := p.finder.find(batch)
	if err != nil {
		return err
	}
	p.hashes = hashesOf(p.hashes, p.key, batch.Positions())
	candidates := p.withinStratum(ids, p.hashes)
	var values []float64
	switch {
	case !p.banded:
		values = p.valuesAt(nil, candidates)
	case p.sparse:
		values = batch.NumbersAt(0, candidates)
	default:
		values = p.valuesAt(batch.Numbers(0), candidates)
	}
	p.pick(ids, p.hashes, candidates, values, batch.AppendRow)
	return nil
}

// valuesAt returns the candidates' values. In a plain draw they are zero, and so in one band.
func (p *picker) valuesAt(all []float64, candidates []int32) []float64 {
	p.values = slices.Grow(p.values[:0], len(candidates))[:len(candidates)]
	if p.banded {
		for i, row := range candidates {
			p.values[i] = all[row]
		}
	}
	return p.values
}

// pick offers the candidates, which have those values, to their cells.
func (p *picker) pick(ids []int32, hashes []uint64, candidates []int32, values []float64, appendRow func(dst []byte, row int) []byte) {
	candidates = p.withinCell(ids, hashes, candidates, values)
	p.warm(p.targets)
	for i, row := range candidates {
		p.offer(&p.strata[ids[row]], &p.cells[p.targets[i]], hashes[row], func(dst []byte) []byte { return appendRow(dst, int(row)) })
	}
}

//go:noinline
func (p *picker) withinStratum(ids []int32, hashes []uint64) []int32 {
	large.Prefetch(p.strata, ids)
	p.candidates = slices.Grow(p.candidates[:0], len(ids))
	strata, candidates, count := p.strata, p.candidates[:len(ids)], 0
	hashes = hashes[:len(ids)]
	for i, id := range ids {
		candidates[count] = int32(i)
		count += below(hashes[i], strata[id].limit.Load())
	}
	return candidates[:count]
}

// A search looks for a band among size cells.
type search struct {
	band uint64
	size uint32
}

// withinCell also sets p.targets.
func (p *picker) withinCell(ids []int32, hashes []uint64, candidates []int32, values []float64) []int32 {
	p.targets, p.searches = p.targets[:0], p.searches[:0]
	for i, row := range candidates {
		s := &p.strata[ids[row]]
		p.targets, p.searches = append(p.targets, s.first), append(p.searches, search{stats.BandOf(values[i], s.shift), s.count})
	}
	large.Prefetch(p.bands, p.targets)
	// All searches take each step together, so that none waits for its own last one.
	for range p.searchSteps {
		halve(p.searches, p.targets, p.bands)
	}
	large.Prefetch(p.cells, p.targets)
	targets, count := p.targets, 0
	for i, row := range candidates {
		at := targets[i]
		candidates[count], targets[count] = row, at
		count += atMost(p.bands[at]^p.searches[i].band, 0) & below(hashes[row], p.cells[at].limit.Load())
	}
	p.targets = targets[:count]
	return candidates[:count]
}

//go:noinline
func halve(searches []search, firsts []uint32, bands []uint64) {
	firsts = firsts[:len(searches)]
	for i := range searches {
		s, half := &searches[i], searches[i].size/2
		firsts[i] += half & -uint32(atMost(bands[firsts[i]+half], s.band))
		s.size -= half
	}
}

func atMost(a, b uint64) int {
	if a <= b {
		return 1
	}
	return 0
}

// warm fetches the heaps that are about to change.
func (p *picker) warm(cells []uint32) {
	p.slots = p.slots[:0]
	for _, at := range cells {
		p.slots = append(p.slots, p.cells[at].first)
	}
	large.Prefetch(p.rows, p.slots)
	large.PrefetchTargets(p.rows, p.slots)
	for i, at := range cells {
		p.slots[i] += min(p.cells[at].quota-1, 2)
	}
	large.Prefetch(p.rows, p.slots)
}

func (p *picker) offer(s *stratumCells, c *cell, hash uint64, appendRow func(dst []byte) []byte) {
	c.mutex.Lock()
	before := c.limit.Load()
	changed := p.insert(c, hash, appendRow)
	c.mutex.Unlock()
	// Two workers may each leave the stratum's limit to the other, so it is also renewed now and then.
	if p.offers++; changed && before >= s.limit.Load() || p.offers%64 == 0 {
		limit := uint32(0)
		for i := range s.count {
			limit = max(limit, p.cells[s.first+i].limit.Load())
		}
		s.limit.Store(limit)
	}
}

// insert reports whether the cell's limit has fallen.
func (p *picker) insert(c *cell, hash uint64, appendRow func(dst []byte) []byte) bool {
	heap := p.rows[c.first:][:c.quota]
	target := &heap[0]
	if c.filled < c.quota {
		target = &heap[c.filled]
	} else if hash > target.hash {
		return false
	}
	p.text = appendRow(p.text[:0])
	if len(p.text) > cap(target.Text) {
		target.Text = p.allocate(len(p.text))
	}
	target.Text, target.hash = append(target.Text[:0], p.text...), hash
	if c.filled < c.quota {
		if c.filled++; c.filled < c.quota {
			return false
		}
		for i := len(heap)/2 - 1; i > 0; i-- {
			siftDown(heap, i)
		}
	}
	siftDown(heap, 0)
	c.limit.Store(uint32(heap[0].hash>>limitShift) + 1)
	return true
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
