package thin

import (
	"math/bits"
	"slices"
)

// How much an imbalance counts, beside that of a text's value. These were tuned on four real tables.
const (
	rangeWeight = 0.6
	// crossWeight is shared among the crossings that one column is in.
	crossWeight = 1.2
	// These are over a whole stratum: of its count, of a target, and of any other number.
	rootWeight, targetWeight, numberWeight = 4, 8, 1
	// The first target's total also counts so many times as much as a node of every slot. However
	// many columns there are, it then stays as close as drawing by its bands would keep it.
	firstTargetTimes = 6
)

const (
	// A column is cut into 4, 16 and 64 ranges.
	rangeBits = 6
	ranges    = 1 << rangeBits
	// A column of text with up to so many values has a node for each.
	maxValues = 128
	// Up to so many columns, every two are crossed. Beyond, that costs much and gains little.
	maxCrossed = 9
	// The cuts and the values are taken from so many members.
	probes = 512
)

// nodes are the sets of a stratum's members that filters are made of: values and ranges of one column,
// and quarters of two. Each member is in one node of each slot.
type nodes struct {
	// of has each member's node for each slot.
	of []uint16
	// weights says how much the imbalance of a slot's nodes counts.
	weights []float32
	count   int
}

// A slot gives the node of each member, counted from 0.
type slot struct {
	weight float32
	count  int
	node   func(member int) uint8
}

func newNodes(columns []Column, rows []int32) nodes {
	var slots []slot
	var quarters [][]uint8
	for _, column := range columns {
		probed := probe(column.Keys, rows)
		distinct := slices.Compact(slices.Clone(probed))
		var codes []uint8
		switch {
		case len(distinct) < 2:
			continue
		case column.IsText && len(distinct) <= maxValues || len(distinct) == 2:
			codes = codesOf(column.Keys, rows, distinct)
			slots = append(slots, slot{1, len(distinct) + 1, func(member int) uint8 { return codes[member] }})
			quarters = append(quarters, mapped(codes, func(code uint8) uint8 { return code % 4 }))
		default:
			codes = codesOf(column.Keys, rows, cutsOf(probed))
			for shift := 0; shift < rangeBits; shift += 2 {
				slots = append(slots, slot{rangeWeight, ranges>>shift + 1, func(member int) uint8 { return codes[member] >> shift }})
			}
			quarters = append(quarters, mapped(codes, func(code uint8) uint8 { return min(code/(ranges/4), 3) }))
		}
	}
	if len(quarters) <= maxCrossed {
		for i, a := range quarters {
			for _, b := range quarters[:i] {
				slots = append(slots, slot{crossWeight / float32(len(quarters)-1), 16, func(member int) uint8 { return a[member]*4 + b[member] }})
			}
		}
	}
	n := nodes{of: make([]uint16, len(rows)*len(slots))}
	for k, slot := range slots {
		for member := range rows {
			n.of[member*len(slots)+k] = uint16(n.count) + uint16(slot.node(member))
		}
		n.weights = append(n.weights, slot.weight)
		n.count += slot.count
	}
	return n
}

func mapped(codes []uint8, change func(uint8) uint8) []uint8 {
	changed := make([]uint8, len(codes))
	for i, code := range codes {
		changed[i] = change(code)
	}
	return changed
}

// probe returns the keys of some members, in order.
func probe(keys []uint64, rows []int32) []uint64 {
	probed := make([]uint64, min(len(rows), probes))
	for i := range probed {
		probed[i] = keys[rows[i*len(rows)/len(probed)]]
	}
	slices.Sort(probed)
	return probed
}

// cutsOf returns the last key of each range. Missing values come after all.
func cutsOf(probed []uint64) []uint64 {
	present, _ := slices.BinarySearch(probed, Missing)
	cuts := make([]uint64, ranges)
	for i := range cuts {
		cuts[i] = probed[max((i+1)*present/ranges-1, 0)]
	}
	cuts[ranges-1] = Missing - 1
	return cuts
}

// codesOf returns for each member the number of limits that are below its key.
func codesOf(keys []uint64, rows []int32, limits []uint64) []uint8 {
	codes := make([]uint8, len(rows))
	for member, row := range rows {
		// A binary search without branches, which would all be mispredicted.
		key, code := keys[row], 0
		for size := len(limits); size > 1; size -= size / 2 {
			_, isBelow := bits.Sub64(limits[code+size/2-1], key, 0)
			code += size / 2 & -int(isBelow)
		}
		_, isBelow := bits.Sub64(limits[code], key, 0)
		codes[member] = uint8(code + int(isBelow))
	}
	return codes
}

// allWeights returns how much an imbalance counts that is the same in one node of every slot.
func (n *nodes) allWeights() (sum float64) {
	for _, weight := range n.weights {
		sum += float64(weight)
	}
	return sum
}
