package shortlist

import (
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/stratify/internal/lottery"
)

type rowList struct {
	ids    []int32
	values []float64
	hashes []uint64
}

// withinLimits copies the rows that are within their strata's limits, and counts them.
func withinLimits(to, from rowList, limits []uint32) (count int) {
	for i, id := range from.ids {
		hash := from.hashes[i]
		to.ids[count], to.values[count], to.hashes[count] = id, from.values[i], hash
		count += lottery.Below(hash, limits[id])
	}
	return count
}

func (list *rowList) grow(more int) {
	*list = rowList{slices.Grow(list.ids, more), slices.Grow(list.values, more), slices.Grow(list.hashes, more)}
}

func (list rowList) slice(from, to int) rowList {
	return rowList{list.ids[from:to], list.values[from:to], list.hashes[from:to]}
}

func (list rowList) eachBatch(visit func(rowList)) {
	for from := 0; from < len(list.ids); from += table.BatchRows {
		visit(list.slice(from, min(from+table.BatchRows, len(list.ids))))
	}
}

// limitShift is for the assembly.
const limitShift = lottery.LimitShift //nolint:unused // The linter does not read assembly.
