package reservoir

import (
	"example.com/strata/stratify/internal/lottery"
)

// renewalPeriod is how many offers may pass before a stratum's limit is worked out again. Two
// workers may each leave that to the other.
const renewalPeriod = 64

func (p *Picker) offer(s *stratumCells, c *cell, hash uint64, appendRow func(dst []byte) []byte) {
	c.mutex.Lock()
	before := c.limit.Load()
	hasFallen := p.insert(c, hash, appendRow)
	c.mutex.Unlock()
	p.offers++
	if hasFallen && before >= s.limit.Load() || p.offers%renewalPeriod == 0 {
		limit := uint32(0)
		for i := range s.count {
			limit = max(limit, p.cells[s.first+i].limit.Load())
		}
		s.limit.Store(limit)
	}
}

// insert reports whether the cell's limit has fallen.
func (p *Picker) insert(c *cell, hash uint64, appendRow func(dst []byte) []byte) bool {
	heap := p.rows[c.first:][:c.quota]
	isFull := c.filled == c.quota
	if isFull && hash > heap[0].hash {
		return false
	}
	if isFull {
		p.set(&heap[0], hash, appendRow)
	} else {
		p.set(&heap[c.filled], hash, appendRow)
		c.filled++
		if c.filled < c.quota {
			return false
		}
		for i := len(heap)/2 - 1; i > 0; i-- {
			siftDown(heap, i)
		}
	}
	siftDown(heap, 0)
	c.limit.Store(uint32(heap[0].hash>>lottery.LimitShift) + 1)
	return true
}

func (p *Picker) set(row *Row, hash uint64, appendRow func(dst []byte) []byte) {
	p.text = appendRow(p.text[:0])
	if len(p.text) > cap(row.Text) {
		row.Text = p.allocate(len(p.text))
	}
	row.Text, row.hash = append(row.Text[:0], p.text...), hash
}

// allocate leaves some room, so that the row that replaces this one mostly fits as well.
func (p *Picker) allocate(size int) []byte {
	size += size/8 + 4
	if size > len(p.spare) {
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
