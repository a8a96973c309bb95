package reservoir

import "math/bits"

// A cell keeps its lowest hashes in a heap with the greatest on top.
type cell struct {
	// bound is the greatest hash that the cell may have. Once it is full, that is the top of the heap.
	bound                         uint64
	weight                        float64
	first, quota, filled, stratum uint32
}

func (r *Reservoir) heapOf(c *cell) []uint64 { return r.heaps[c.first:][:c.quota] }

// insert takes a hash that is within the bound.
func (c *cell) insert(heap []uint64, hash uint64) {
	if c.filled == c.quota {
		siftDown(heap, 0, hash)
		c.bound = heap[0]
		return
	}
	heap[c.filled] = hash
	c.filled++
	if c.filled == c.quota {
		for i := len(heap)/2 - 1; i >= 0; i-- {
			siftDown(heap, i, heap[i])
		}
		c.bound = heap[0]
	}
}

// siftDown puts a hash in the place of another. The choice of the child has no branch, since that
// cannot be predicted.
func siftDown(heap []uint64, at int, hash uint64) {
	for child := 2*at + 1; child < len(heap); child = 2*at + 1 {
		_, isRightGreater := bits.Sub64(heap[child], heap[min(child+1, len(heap)-1)], 0)
		child += int(isRightGreater)
		if hash > heap[child] {
			break
		}
		heap[at] = heap[child]
		at = child
	}
	heap[at] = hash
}
