package sketch

import (
	"math/bits"
	"slices"
	"sync"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/radix"
	"example.com/strata/stats"
)

type sortMemory struct {
	items, spare []radix.Item
	values       []float64
}

var sortMemories = sync.Pool{New: func() any { return new(sortMemory) }}

// sortFloats sorts values that are not NaN: by the first three bytes in which they differ, and then
// the few that agree in those.
func sortFloats(values []float64) {
	m := sortMemories.Get().(*sortMemory)
	defer sortMemories.Put(m)
	m.items, m.spare = large.Extend(m.items, len(values)), large.Extend(m.spare, len(values))
	m.values = append(m.values[:0], values...)
	items := m.items[:len(values)]
	var varying uint64
	for i, x := range values {
		items[i] = radix.Item{Word: stats.BandOf(x, 0), ID: int32(i)}
		varying |= items[i].Word ^ items[0].Word
	}
	dropped := max(bits.Len64(varying)-24, 0)
	for i := range items {
		items[i].Word >>= dropped & 63
	}
	radix.Sort(items, m.spare)
	for i, item := range items {
		values[i] = m.values[item.ID]
	}
	for i := 1; i < len(values); i++ {
		if values[i] >= values[i-1] {
			continue
		}
		from, to := i, i
		for from > 0 && items[from-1].Word == items[i].Word {
			from--
		}
		for to < len(items) && items[to].Word == items[i].Word {
			to++
		}
		slices.Sort(values[from:to])
		i = to
	}
}
