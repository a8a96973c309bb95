// Package thinning thins the reserve of a balanced draw to its sample.
package thinning

import (
	"encoding/binary"
	"math"
	"slices"

	"example.com/strata/internal/base/large"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/stats"
	"example.com/strata/thin"
)

// Columns has what balancing needs of some rows.
type Columns struct {
	// Aggregates has each aggregate's values.
	Aggregates [][]float64
	Others     []thin.Column
}

// A Reader fills columns from the batches of a fold. Workers may share one.
type Reader struct {
	Columns
	// rowAt gives the row that a position stands for.
	rowAt func(position int64) int
	// typed and texts say which of the others are read in which way.
	typed, texts []int
}

// NewReader adds some columns of the given types to a query that has the aggregates as its numbers.
func NewReader(query *table.Query, columns []int, types []table.ColumnType, aggregates, rows int, rowAt func(position int64) int) *Reader {
	r := &Reader{rowAt: rowAt}
	for range aggregates {
		r.Aggregates = append(r.Aggregates, make([]float64, rows))
	}
	query.Types, query.Borrows = slices.Clone(types), true
	for i, column := range columns {
		other, kind := thin.Column{Keys: make([]uint64, rows)}, &query.Types[column]
		if kind.IsNumber() {
			other.Numbers = make([]float64, rows)
			*kind = kind.Rounded()
		}
		if kind.IsNumber() || kind.Kind == value.Date || kind.Kind == value.Timestamp {
			query.Typed, r.typed = append(query.Typed, column), append(r.typed, i)
		} else {
			other.IsText = true
			query.Text, r.texts = append(query.Text, column), append(r.texts, i)
		}
		r.Others = append(r.Others, other)
	}
	return r
}

// Add implements [table.State].
func (r *Reader) Add(batch *table.Batch) error {
	at := make([]int32, batch.NumRows())
	for i, position := range batch.Positions() {
		at[i] = int32(r.rowAt(position))
	}
	for j, values := range r.Aggregates {
		for i, x := range batch.Numbers(j) {
			values[at[i]] = x
		}
	}
	for k, other := range r.texts {
		offsets, data := batch.Text(k)
		keys := r.Others[other].Keys
		large.Prefetch(keys, at)
		for i, row := range at {
			keys[row] = textKey(data[offsets[i]:offsets[i+1]])
		}
	}
	for k, values := range batch.Typed() {
		column := &r.Others[r.typed[k]]
		large.Prefetch(column.Keys, at)
		large.Prefetch(column.Numbers, at)
		for i, row := range at {
			x := numberAt(values, i)
			column.Keys[row] = stats.BandOf(x, 0)
			if column.Numbers != nil {
				column.Numbers[row] = x
			}
		}
	}
	return nil
}

func numberAt(values arrow.Array, i int) float64 {
	if values.IsNull(i) {
		return math.NaN()
	}
	switch typed := values.(type) {
	case *array.Float64:
		return typed.Value(i)
	case *array.Date32:
		return float64(typed.Value(i))
	case *array.Timestamp:
		return float64(typed.Value(i))
	}
	return math.NaN()
}

// textKey orders texts by their first six bytes. A hash tells apart those that go on.
func textKey(text []byte) uint64 {
	const ordered = 6
	if len(text) == 0 {
		return thin.Missing
	}
	// A batch's text has room for a whole word after each value.
	key := binary.BigEndian.Uint64(text[:8]) &^ (math.MaxUint64 >> (8 * min(len(text), ordered)))
	if len(text) > ordered {
		key |= uint64(uint16(xxh3.Hash(text[ordered:])))
	}
	return key
}

// Take returns the columns of some rows.
func (c *Columns) Take(rows []int) *Columns {
	taken := &Columns{}
	for _, values := range c.Aggregates {
		taken.Aggregates = append(taken.Aggregates, take(values, rows))
	}
	for _, other := range c.Others {
		taken.Others = append(taken.Others, thin.Column{Keys: take(other.Keys, rows), IsText: other.IsText, Numbers: take(other.Numbers, rows)})
	}
	return taken
}

func take[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = values[row]
	}
	return taken
}
