package shortlist

import (
	"slices"

	"example.com/strata/internal/base/table"
)

type rowList struct {
	ids    []int32
	values []float64
	hashes []uint64
}

// take appends some rows, given in rising order, of a list that may lie further on in its own memory.
func (list *rowList) take(from rowList, rows []int32) {
	length := len(list.ids)
	list.grow(len(rows))
	*list = list.slice(0, length+len(rows))
	ids, values, hashes := list.ids[length:], list.values[length:], list.hashes[length:]
	for i, row := range rows {
		ids[i], values[i], hashes[i] = from.ids[row], from.values[row], from.hashes[row]
	}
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
