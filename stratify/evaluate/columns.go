package evaluate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"

	"github.com/apache/arrow/go/v17/arrow/array"

	"example.com/strata/rows"
)

// maxOtherColumns bounds the memory of the columns that queries are generated on.
const maxOtherColumns = 24

// A column is one that is neither a key nor an aggregate, for every row of a census.
type column struct {
	name string
	// ranks number the distinct values in their order, of which there are count.
	ranks []int32
	count int
	// counts has the number of rows of each.
	counts []int
	// values is nil unless the column has numbers.
	values []float64

	mutex  sync.Mutex
	codes  keys.Table
	finder keys.Finder
	spans  [table.BatchRows]table.Span
}

// otherColumns picks columns at even steps, if there are too many.
func (c *Census) otherColumns() (picked []int) {
	var others []int
	names := c.Schema.Names()
	for _, name := range c.OtherColumns() {
		if i := slices.Index(names, name); !c.Schema.Types[i].IsNested() {
			others = append(others, i)
		}
	}
	count := min(len(others), maxOtherColumns)
	for i := range count {
		picked = append(picked, others[i*len(others)/count])
	}
	return picked
}

func (c *Census) queryColumns(ctx context.Context) ([]*column, error) {
	if err := c.checkRoom(2 * min(len(c.OtherColumns()), maxOtherColumns)); err != nil {
		return nil, err
	}
	query := rows.Query{Text: c.otherColumns(), Types: slices.Clone(c.Schema.Types), Workers: c.workers, Borrows: true, KeysOnDemand: true}
	var columns []*column
	for _, i := range query.Text {
		col := &column{name: c.Schema.Names()[i], ranks: make([]int32, c.Report.Rows)}
		if kind := query.Types[i]; kind.IsNumber() {
			col.values = make([]float64, c.Report.Rows)
			query.Typed = append(query.Typed, i)
			query.Types[i] = kind.Rounded()
		}
		columns = append(columns, col)
	}
	err := c.Replay(ctx, c.source, query, func(func(*rows.Batch) ([]int32, error)) rows.State {
		return &columnReader{c, columns}
	})
	if err != nil {
		return nil, err
	}
	parallel.Each(columns, (*column).rankCodes)
	return columns, nil
}

type columnReader struct {
	*Census
	columns []*column
}

func (r *columnReader) Add(batch *rows.Batch) error {
	at, typed := make([]int32, batch.NumRows()), batch.Typed()
	for row, position := range batch.Positions() {
		at[row] = r.rowAt[position]
	}
	for i, col := range r.columns {
		offsets, data := batch.Text(i)
		large.Prefetch(col.ranks, at)
		col.mutex.Lock()
		for row, code := range col.finder.Find(&col.codes, table.SpansOf(col.spans[:], offsets), data, col.codes.Add) {
			col.ranks[at[row]] = code
		}
		col.mutex.Unlock()
		if col.values == nil {
			continue
		}
		numbers := typed[0].(*array.Float64)
		typed = typed[1:]
		large.Prefetch(col.values, at)
		for row := range at {
			x := math.NaN()
			if numbers.IsValid(row) && !math.IsInf(numbers.Value(row), 0) {
				x = numbers.Value(row)
			}
			col.values[at[row]] = x
		}
	}
	return nil
}

// rankCodes replaces the codes, which depend on the workers' timing, with ranks.
func (c *column) rankCodes() {
	type distinct struct {
		text   string
		number float64
		code   int32
	}
	all := make([]distinct, c.codes.Len())
	for code, text := range c.codes.AppendStrings(nil) {
		all[code] = distinct{text: text, code: int32(code)}
	}
	for row, x := range c.values {
		all[c.ranks[row]].number = x
	}
	slices.SortFunc(all, func(a, b distinct) int {
		return cmp.Or(cmp.Compare(a.number, b.number), strings.Compare(a.text, b.text))
	})
	rankOf := make([]int32, len(all))
	for rank, d := range all {
		rankOf[d.code] = int32(rank)
	}
	c.counts = make([]int, len(all))
	for row, code := range c.ranks {
		c.ranks[row] = rankOf[code]
		c.counts[rankOf[code]]++
	}
	c.count, c.codes = len(all), keys.Table{}
}
