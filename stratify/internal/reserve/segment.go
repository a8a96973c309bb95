package reserve

import (
	"slices"

	"example.com/strata/internal/base/parallel"
)

// Rows are the segments of a reserve, in the order of the input. A segment never changes, so
// reserves can share it.
type Rows []*Segment

// A Segment is some rows, column by column.
type Segment struct {
	strata       []int32
	luck, chance []float32
	// values has a column for each aggregate.
	values [][]float64
	// ends says where each row's text ends.
	ends []int64
	text []byte
}

func newSegment(aggregates, rows, textBytes int) *Segment {
	s := &Segment{
		strata: make([]int32, 0, rows), luck: make([]float32, 0, rows), chance: make([]float32, 0, rows),
		ends: make([]int64, 0, rows), text: make([]byte, 0, textBytes),
	}
	for range aggregates {
		s.values = append(s.values, make([]float64, 0, rows))
	}
	return s
}

// add appends a row whose text has been appended.
func (s *Segment) add(stratum int32, luck, chance float32, values [][]float64, row int) {
	s.strata = append(s.strata, stratum)
	s.luck = append(s.luck, luck)
	s.chance = append(s.chance, chance)
	s.ends = append(s.ends, int64(len(s.text)))
	for j := range s.values {
		s.values[j] = append(s.values[j], values[j][row])
	}
}

func (s *Segment) textOf(row int) []byte {
	if row == 0 {
		return s.text[:s.ends[0]:s.ends[0]]
	}
	return s.text[s.ends[row-1]:s.ends[row]:s.ends[row]]
}

// Len returns the number of rows.
func (r Rows) Len() (count int) {
	for _, s := range r {
		count += len(s.strata)
	}
	return count
}

// Renumber returns the rows with each stratum in a new place.
func (r Rows) Renumber(places []int32) Rows {
	return r.change(func(s *Segment) {
		s.strata = slices.Clone(s.strata)
		s.renumber(places)
	})
}

func (s *Segment) renumber(places []int32) {
	for i, stratum := range s.strata {
		s.strata[i] = places[stratum]
	}
}

// Rewrite returns the rows with another text for each. It calls appendText concurrently.
func (r Rows) Rewrite(appendText func(dst, old []byte) []byte) Rows {
	return r.change(func(s *Segment) {
		text, ends := make([]byte, 0, len(s.text)), make([]int64, len(s.ends))
		for row := range ends {
			text = appendText(text, s.textOf(row))
			ends[row] = int64(len(text))
		}
		s.text, s.ends = text, ends
	})
}

// change gives a copy of each segment to a function that replaces some of its columns.
func (r Rows) change(replace func(*Segment)) Rows {
	changed := make(Rows, len(r))
	_ = parallel.ForEach(len(r), func(i int) error {
		changed[i] = new(*r[i])
		replace(changed[i])
		return nil
	})
	return changed
}

// segmentRows is about the most rows that are lowered together, and so end in one segment.
const segmentRows = 1 << 15

// Lower returns the rows that are left when no chance is above the rules'.
func (r Rows) Lower(rules *Rules) Rows {
	var runs []Rows
	for from, to, rows := 0, 0, 0; to < len(r); {
		rows += len(r[to].strata)
		to++
		if rows >= segmentRows || to == len(r) {
			runs, from, rows = append(runs, r[from:to]), to, 0
		}
	}
	lowered := make(Rows, len(runs))
	_ = parallel.ForEach(len(runs), func(i int) error {
		lowered[i] = runs[i].lowerIntoOne(rules)
		return nil
	})
	return slices.DeleteFunc(lowered, func(s *Segment) bool { return len(s.strata) == 0 })
}

func (r Rows) lowerIntoOne(rules *Rules) *Segment {
	type survivor struct {
		row    int32
		chance float32
	}
	// Listing them first tells how much memory they need.
	survivors, counts, textBytes := make([]survivor, r.Len()), make([]int, len(r)), 0
	count := 0
	for i, s := range r {
		first := count
		for row, luck := range s.luck {
			chance := min(s.chance[row], rules.chance(s, row))
			survivors[count] = survivor{int32(row), chance}
			count += isBelow(luck, chance)
		}
		counts[i] = count - first
		for _, kept := range survivors[first:count] {
			textBytes += len(s.textOf(int(kept.row)))
		}
	}
	joined := newSegment(rules.aggregates, count, textBytes)
	for i, s := range r {
		for _, kept := range survivors[:counts[i]] {
			row := int(kept.row)
			joined.text = append(joined.text, s.textOf(row)...)
			joined.add(s.strata[row], s.luck[row], kept.chance, s.values, row)
		}
		survivors = survivors[counts[i]:]
	}
	return joined
}

// isBelow lets a loop count without a branch.
func isBelow[T float32 | float64](a, b T) int {
	if a < b {
		return 1
	}
	return 0
}
