package table

import (
	"slices"
	"sort"
	"strings"

	"example.com/strata/internal/base/infer"
	"example.com/strata/internal/base/jsonscan"
)

// A profiler looks at every cell that one worker reads, until its column is known to be text.
type profiler struct {
	rules  infer.Rules
	query  *Query
	schema *Schema
	names  []string
	byName map[string]*columnProfile
	// columns follows the schema or, for sparse chunks, their paths. It has nil for those not wanted.
	columns []*columnProfile
	sparse  SparseChunk
	spans   []Span
	probes  []int
}

type columnProfile struct {
	infer.Profile
	column int
}

func inferenceRules(schema *Schema) infer.Rules {
	rules := infer.Rules{Mark: presumedMark(schema), IsMissing: schema.Rules.IsMissing}
	for _, marker := range schema.Rules.Missing {
		rules.MissingNumbers = rules.MissingNumbers || strings.ContainsAny(marker, "0123456789")
	}
	return rules
}

func newProfiler(schema *Schema, query *Query) *profiler {
	isGuess := schema.Binding != nil && schema.Binding.IsGuess
	if query.Infer == nil && !isGuess || schema.Types != nil {
		return nil
	}
	return &profiler{
		rules: inferenceRules(schema), query: query, schema: schema, names: schema.Names(),
		byName: map[string]*columnProfile{}, spans: make([]Span, BatchRows),
	}
}

// extend gives columns an entry for each of names.
func (p *profiler) extend(names []string) {
	for column := len(p.columns); column < len(names); column++ {
		p.columns = append(p.columns, p.profileOf(names[column], column))
	}
}

// profileOf returns nil for a column whose type is not wanted.
func (p *profiler) profileOf(name string, column int) *columnProfile {
	isKnown := slices.ContainsFunc(p.query.Numbers, func(i int) bool { return p.names[i] == name && p.query.isOnlyNumbers(i) })
	isAsked := p.query.Infer != nil && p.query.Infer(name) && !isKnown && !p.schema.isDerived(name)
	if p.byName[name] == nil && (isAsked || p.schema.isGuessed(name)) {
		p.byName[name] = &columnProfile{column: column}
	}
	return p.byName[name]
}

func (p *profiler) profiles() map[string]*infer.Profile {
	profiles := map[string]*infer.Profile{}
	for name, column := range p.byName {
		profiles[name] = &column.Profile
	}
	return profiles
}

func (p *profiler) observe(rows *selection) {
	if sparse, ok := rows.frame.Chunk.(SparseChunk); ok {
		p.observeCells(sparse, rows)
		return
	}
	p.extend(p.names)
	p.findProbes(rows)
	integers, _ := rows.frame.Chunk.(IntegerChunk)
	watched := 0
	for _, c := range p.columns {
		if c == nil {
			continue
		}
		for _, row := range p.probes {
			data, _ := rows.frame.Fields(c.column, row, p.spans[:1])
			c.Probe(data[p.spans[0].Begin:p.spans[0].End], &p.rules)
		}
		if c.IsText() {
			continue
		}
		if integers != nil && c.ExpectsIntegers(&p.rules) {
			watched++
			if integers.HasOnlyIntegers(c.column) {
				continue
			}
		}
		data, spans, _ := rows.fields(c.column, p.spans)
		c.AddAll(data, spans, &p.rules, func(i int) (int, int64) {
			place := rows.frame.place(rows.frameRow(i))
			return place.Part, place.Offset
		})
	}
	if integers != nil {
		integers.WatchIntegers(watched)
	}
}

// findProbes sets p.probes to rows of the frame.
func (p *profiler) findProbes(rows *selection) {
	p.probes = p.probes[:0]
	position := func(i int) int64 { return rows.frame.position(rows.frameRow(i)) }
	for i := 0; i < rows.len(); {
		if infer.IsProbe(position(i)) {
			p.probes = append(p.probes, rows.frameRow(i))
		}
		next := infer.NextProbe(position(i) + 1)
		i += sort.Search(rows.len()-i, func(ahead int) bool { return position(i+ahead) >= next })
	}
}

func (p *profiler) observeCells(chunk SparseChunk, rows *selection) {
	if chunk != p.sparse {
		p.sparse, p.columns = chunk, p.columns[:0]
	}
	p.extend(chunk.Paths())
	cells, data := chunk.Cells(rows.from, rows.from+rows.count)
	for _, cell := range cells {
		if rows.kept == nil || slices.Contains(rows.kept, cell.Row-int32(rows.from)) {
			p.observeCell(cell, data, rows.frame)
		}
	}
	p.findProbes(rows)
	for _, row := range p.probes {
		for _, cell := range chunk.AllCells(row) {
			if c := p.columns[cell.Column]; c != nil {
				c.Probe(jsonscan.Text(data[cell.Begin:cell.End]), &p.rules)
			}
		}
	}
}

// observeCell also tells the chunk which of the column's values it need not list again.
func (p *profiler) observeCell(cell jsonscan.Cell, data []byte, frame *Frame) {
	c := p.columns[cell.Column]
	if c == nil || c.IsText() {
		p.sparse.Ignore(cell.Column, jsonscan.Any)
		return
	}
	p.spans[0] = cell.Span
	if cell.Class == jsonscan.Other && c.Known(data, p.spans[:1], &p.rules) == 1 {
		return
	}
	c.Add(jsonscan.Text(data[cell.Begin:cell.End]), &p.rules, func() (int, int64) {
		place := frame.place(int(cell.Row))
		return place.Part, place.Offset
	})
	if cell.Class == jsonscan.Null || cell.Class == jsonscan.Integer && c.ExpectsIntegers(&p.rules) || cell.Class == jsonscan.Boolean && c.ExpectsBooleans() {
		p.sparse.Ignore(cell.Column, cell.Class)
	}
}
