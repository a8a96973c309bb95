package table

import "math/bits"

// A smallDictionary numbers the few integers that a derived key has in one run of rows.
type smallDictionary struct {
	run uint64
	// count is that of the values. Their indexes start at 1, since 0 is that of no value.
	count int32
	slots [4 * mostSmallValues]struct {
		value int64
		index int32
	}
	indexes [BatchRows]int32
}

const mostSmallValues = 256

// indexes is [Frame.indexes] for integers, dates and times.
func (c *derivedColumn) indexes(run uint64, count int) ([]int32, dictionary) {
	v := c.vector()
	if v.Integers == nil {
		return nil, dictionary{}
	}
	if c.small == nil || c.small.run != run {
		c.small = &smallDictionary{run: run}
	}
	indexes := c.small.indexes[:count]
	if !c.small.find(indexes, v.Integers) {
		return nil, dictionary{}
	}
	for row := range v.Nulls.Below(count) {
		indexes[row] = 0
	}
	for row := range v.Failures.Below(count) {
		indexes[row] = 0
	}
	// The size grows in steps, since each change empties the coder.
	return indexes, dictionary{run, 1 << bits.Len32(uint32(c.small.count))}
}

// find reports false once there are too many values.
func (d *smallDictionary) find(indexes []int32, values []int64) bool {
	for i, x := range values[:len(indexes)] {
		at := uint64(x) * 0x9e3779b97f4a7c15 >> 32
		slot := &d.slots[at%uint64(len(d.slots))]
		for slot.value != x || slot.index == 0 {
			if slot.index == 0 && d.count == mostSmallValues {
				return false
			}
			if slot.index == 0 {
				d.count++
				slot.value, slot.index = x, d.count
				break
			}
			at++
			slot = &d.slots[at%uint64(len(d.slots))]
		}
		indexes[i] = slot.index
	}
	return true
}
