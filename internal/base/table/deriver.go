package table

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/expr"
)

// A deriver filters the batches of one worker, and gives them their derived columns.
type deriver struct {
	feed    *Feed
	program *expr.Program
	// columns has nil for each of the input's own columns.
	columns []*derivedColumn
	// areLast says that a row only needs the derived columns appended.
	areLast bool

	// rows is the current batch, with the rows that the filter leaves out.
	rows selection
	// err is why the fold must stop.
	err error

	row, cell []byte
}

// newDeriver returns nil if the source has no expressions.
func newDeriver(feed *Feed, schema *Schema) *deriver {
	if schema.Binding == nil {
		return nil
	}
	d := &deriver{feed: feed, areLast: len(feed.schema.Columns) < len(schema.Columns) || len(schema.Rules.Derive) == 0}
	if d.program, d.err = schema.compile(schema.Binding); d.err != nil {
		d.program = &expr.Program{}
		return d
	}
	d.columns = make([]*derivedColumn, len(schema.Columns))
	for column := range d.columns {
		if i := schema.derivation(column); i >= 0 {
			d.columns[column] = &derivedColumn{deriver: d, index: i}
		}
	}
	for _, input := range d.program.Inputs {
		column := newInputColumn(schema, input)
		column.misfit = func(row int, text []byte) { d.noteMisfit(column, schema.Binding.IsGuess, row, text) }
		input.Load = func() { column.load(&d.rows) }
	}
	return d
}

// noteMisfit stops the fold at a cell that may give its column another type. Any other makes a bad row.
func (d *deriver) noteMisfit(column *inputColumn, isGuess bool, row int, text []byte) {
	if d.feed.batcher.dropped[row] {
		return
	}
	reason := column.parser.misfit(text)
	_, isNumber := number.Parse(text, '.')
	mayWiden := column.Type.Kind == value.Null || column.Type.Kind == value.Integer && isNumber
	if column.isInferred && (isGuess || mayWiden) {
		place := d.rows.frame.place(d.rows.from + row)
		d.err = cmp.Or(d.err, d.feed.ErrorAt(place.Offset, fault.New(fault.OtherType, "%s, which the rows before gave it", reason)))
		return
	}
	d.feed.batcher.drop(d.rows.from+row, flaw{reason, fault.Missing})
}

// start moves on to a batch.
func (d *deriver) start(rows selection) {
	d.rows, rows.frame.deriver = rows, d
	d.program.Start(rows.count)
}

// choose drops the rows for which an expression fails, and returns those that pass the filter.
func (d *deriver) choose(b *batcher) expr.RowSet {
	drop := func(row int) { b.drop(d.rows.from+row, flaw{d.program.Explain(row), fault.Expression}) }
	passing, failed := d.program.Filter()
	for row := range failed.Below(d.rows.count) {
		drop(row)
	}
	// A sparse fold repeats one in which nothing failed.
	if d.feed.Query().Sparse {
		return passing
	}
	for _, column := range d.columns {
		if column == nil {
			continue
		}
		for row := range column.vector().Failures.Below(d.rows.count) {
			if passing.Has(row) {
				drop(row)
			}
		}
	}
	return passing
}

// derived returns nil for a column of the input, and on a nil deriver.
func (d *deriver) derived(column int) *derivedColumn {
	if d == nil || column >= len(d.columns) {
		return nil
	}
	return d.columns[column]
}

// inputsOf returns, in rising order, the input's columns that decide the filter and some columns.
func (d *deriver) inputsOf(columns []int) (inputs []int) {
	var derivations []int
	for _, column := range columns {
		if derived := d.derived(column); derived != nil {
			derivations = append(derivations, derived.index)
		} else {
			inputs = append(inputs, column)
		}
	}
	if d != nil {
		for _, input := range d.program.Needs(derivations) {
			inputs = append(inputs, input.Index)
		}
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// Columns lists the columns that the fold asks chunks for, in order.
func (f *Feed) Columns() []int {
	q := f.Query()
	columns := slices.Concat(q.Text, q.Numbers, q.Typed, q.Key)
	for _, c := range q.checks {
		columns = append(columns, c.column)
	}
	if f.deriver != nil {
		for _, input := range f.deriver.program.Inputs {
			columns = append(columns, input.Index)
		}
	}
	return f.deriver.inputsOf(columns)
}

// Watched lists the columns of the input that decide the fold's filter, keys and numbers, in order.
func (f *Feed) Watched() []int {
	return f.deriver.inputsOf(slices.Concat(f.Query().Key, f.Query().Numbers))
}

// Exclude counts rows that were not read, since none of them can pass the filter.
func (f *Feed) Exclude(rows int64) { f.report.Excluded += rows }

// requireInputs refuses a derived column that is null wherever a file lacks one of its inputs.
func requireInputs(joined Joined, schema *Schema, column int) error {
	derivation := schema.derivation(column)
	if derivation < 0 {
		return nil
	}
	program, err := schema.compile(schema.Binding)
	if err != nil {
		return err
	}
	for _, input := range program.NullsFrom(derivation) {
		if err := joined.Require(schema.Columns[input.Index]); err != nil {
			return fmt.Errorf("%w, from which %q is derived; coalesce can give it a value there", err, schema.Columns[column])
		}
	}
	return nil
}
