package sketch

import (
	"fmt"
	"math"
	"slices"

	"example.com/strata/internal/base/table"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/rows"
)

// A state is one worker's sketches.
type state struct {
	*plan
	groups
}

func (p *plan) newState() *state {
	return &state{plan: p, groups: groups{keyCount: len(p.Keys), columns: p.Columns}}
}

// bytesAt returns about how much memory a group has after so many rows.
func (p *plan) bytesAt(count int64) (total int64) {
	for _, c := range p.Columns {
		switch total += 400; c.Kind {
		case KindBloom:
			total += int64(bloomBytes(c.Size))
		case KindHLL:
			total += min(8*count, 1<<c.LgK) + min(8*count, waitingBytes)
		case KindKLL:
			total += int64(8*c.K) + 8*min(count, int64(3*c.K)) + 8*min(count, waitingValues)
		case KindTDigest:
			total += 8 * min(2*count, int64(max(digestedAtOnce, c.K)))
			if count >= int64(c.K) {
				total += int64(100 * c.K)
			}
		case KindTheta:
			total += min(64*count, 16<<c.LgK)
		case KindTuple:
			total += min(128*count, 32<<c.LgK)
		}
	}
	return total
}

func (s *state) reserve(bytes int64) error {
	if s.used.Add(bytes) > s.MaxBytes {
		return fmt.Errorf("the sketches of %d groups need more than %d MiB; use coarser keys, smaller sketches or a lower -p, or raise -max-memory", len(s.list), s.MaxBytes>>20)
	}
	return nil
}

func (s *state) Add(batch *rows.Batch) (err error) {
	groups := table.FindKeys(batch, &s.index, func(key []byte) (id int32) {
		if err == nil {
			err = s.reserve(s.bytesAt(0))
		}
		if err == nil {
			id, err = s.find(key)
		}
		return id
	})
	for i := 0; i < len(groups) && err == nil; i++ {
		group := &s.list[groups[i]]
		if group.Rows++; group.Rows&(group.Rows-1) == 0 {
			err = s.reserve(s.bytesAt(group.Rows) - s.bytesAt(group.Rows/2))
		}
	}
	for i := 0; i < len(s.Columns) && err == nil; i++ {
		if s.Columns[i].Kind.takesNumbers() {
			err = s.addNumbers(batch, groups, i)
		} else {
			err = s.addIDs(batch, groups, i)
		}
	}
	return err
}

func (s *state) errorAt(batch *rows.Batch, row int, column string, err error) error {
	return fmt.Errorf("%s: column %q: %w", s.source.Describe(batch.Place(row)), column, err)
}

func (s *state) addNumbers(batch *rows.Batch, groups []int32, column int) error {
	for row, x := range batch.Numbers(s.numbers[column]) {
		if err := s.list[groups[row]].Sketches[column].(Quantiles).Add(x); err != nil {
			return s.errorAt(batch, row, s.Columns[column].Of, err)
		}
	}
	return nil
}

func (s *state) addIDs(batch *rows.Batch, groups []int32, column int) error {
	c, missing := s.Columns[column], s.source.Schema().Rules.Missing
	offsets, data := batch.Text(s.ids[column])
	var values []float64
	if c.Kind == KindTuple {
		values = batch.Numbers(s.numbers[column])
	}
	for row, group := range groups {
		id := data[offsets[row]:offsets[row+1]]
		if len(id) == 0 || len(missing) > 0 && slices.Contains(missing, string(id)) {
			continue
		}
		item, ok := c.Hash.Item(id)
		if !ok && s.source.Schema().Rules.IsMissing(id) {
			continue // among integers, NA is no country
		}
		if !ok {
			return &cluster.TaggedError{Tag: c.Of, Message: s.errorAt(batch, row, c.Of, fmt.Errorf("%.100q is not a plain 64-bit integer; use -hash text", id)).Error()}
		}
		switch sketch := s.list[group].Sketches[column].(type) {
		case *HLL:
			sketch.Add(item)
		case *Tuple:
			value, err := s.wholeNumber(values[row])
			if err == nil {
				err = sketch.Add(item, value)
			}
			if err != nil {
				return s.errorAt(batch, row, c.Value, err)
			}
		case Set:
			sketch.Add(item)
		}
	}
	return nil
}

func (s *state) wholeNumber(x float64) (int64, error) {
	if x != x {
		return 0, nil
	}
	if x != math.Trunc(x) || math.Abs(x) >= 1<<53 {
		return 0, fmt.Errorf("a tuple sketch sums whole numbers below 2^53, as BigQuery's does, not %v; give money in cents", x)
	}
	return int64(x), nil
}
