package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/base/value"
)

// A Derivation is a new column. Its Expression may use those that are derived before it.
type Derivation struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
}

// Expressions are a filter and derivations whose syntax is right. They are safe for concurrent use.
type Expressions struct {
	filter  *term // nil if there is none
	names   []string
	derived []*term
}

// Parse checks the syntax of a filter, which may be empty, and of derivations. The filter may use
// all derived columns.
func Parse(filter string, derivations []Derivation) (_ *Expressions, err error) {
	defer catch(&err)
	e := &Expressions{}
	for _, d := range derivations {
		if d.Name == "" || d.Name != strings.TrimSpace(d.Name) {
			return nil, errors.New("a derived column needs a name without spaces around it")
		}
		if e.find(d.Name) >= 0 {
			return nil, fmt.Errorf("the column %q is derived twice", d.Name)
		}
		e.names = append(e.names, d.Name)
		e.derived = append(e.derived, parse(fmt.Sprintf("the derived column %q", d.Name), d.Expression))
	}
	if filter != "" {
		e.filter = parse("the filter", filter)
	}
	return e, nil
}

// find returns the index of a derived column, or -1.
func (e *Expressions) find(name string) int {
	return slices.IndexFunc(e.names, func(derived string) bool { return strings.EqualFold(derived, name) })
}

// EachColumn passes every mention of an input column to visit, and shows an error at its place.
// isText says that it stands where text is expected; see [Column.IsWritten].
func (e *Expressions) EachColumn(visit func(name string, isText bool) error) (err error) {
	defer catch(&err)
	seen := map[*term]bool{nil: true}
	var walk func(t *term, isText bool)
	walk = func(t *term, isText bool) {
		if seen[t] {
			return
		}
		seen[t] = true
		if t.op == columnTerm && e.find(t.value) < 0 {
			if err := visit(t.value, isText); err != nil {
				t.refuseColumn(err)
			}
		}
		for i, arg := range t.args {
			walk(arg, i < t.function().texts)
		}
	}
	for _, t := range append(slices.Clone(e.derived), e.filter) {
		walk(t, false)
	}
	return nil
}

func (t *term) refuseColumn(err error) {
	if strings.HasPrefix(t.String(), `"`) {
		t.refuse("double quotes hold a name, and text goes in 'single quotes'; there is %w", err)
	}
	t.refuse("%w", err)
}

// A Column describes a column of the input.
type Column struct {
	// Index is the caller's own number for it.
	Index int
	Type  value.Type
	// IsWritten says that its values are text as people wrote it, which is what LIKE and the text
	// functions then get, whatever the type.
	IsWritten bool
	// Doubt, if set, is told to whoever uses the column, which is text, as what it only looks like.
	Doubt error
}

// An Input is a column that a program reads.
type Input struct {
	Index int
	// AsWritten says that the text is wanted whatever the column's type.
	AsWritten bool
	// Vector has the type to read the column as, which holds all values of its own type.
	*Vector
	// Load is for the caller to set. It fills the vector for the current batch; its slice has the
	// right length, and it has no nulls yet.
	Load func()
}

// A Program works out expressions for one batch after another. One goroutine uses it at a time.
type Program struct {
	Inputs []*Input

	filter  *node
	derived []*node
	batch   int64
	count   int
	// keepsFractions is false if a result would change were an integer column a float.
	keepsFractions bool
}

// Compile checks names and types. Its errors are of the type [Error].
func (e *Expressions) Compile(describe func(name string) (Column, error)) (_ *Program, err error) {
	defer catch(&err)
	p := &Program{}
	type use struct {
		index     int
		asWritten bool
	}
	inputs := map[use]*node{}
	c := newCompiler(e, func(t *term, wantsText bool) *node {
		column, err := describe(t.value)
		if err != nil {
			t.refuseColumn(err)
		}
		key := use{column.Index, wantsText && column.IsWritten}
		if inputs[key] == nil {
			inputs[key] = p.addInput(t.place, column, key.asWritten)
		}
		return inputs[key]
	})
	for i := range e.derived {
		p.derived = append(p.derived, c.derivation(i))
	}
	if e.filter != nil {
		p.filter = c.condition(e.filter)
	}
	p.keepsFractions = !c.tellsIntegersApart
	return p, nil
}

func (p *Program) addInput(at place, column Column, asWritten bool) *node {
	n := &node{Vector: Vector{Type: workingType(column.Type)}, place: at, doubt: column.Doubt}
	if asWritten {
		n.Type, n.doubt = value.TextType, nil
	}
	input := &Input{Index: column.Index, AsWritten: asWritten, Vector: &n.Vector}
	n.run = func() { input.Load() }
	p.Inputs = append(p.Inputs, input)
	return n
}

// TakesFloatsForIntegers reports that no result would differ, within the digits of a float, if
// the integer columns were floats.
func (p *Program) TakesFloatsForIntegers() bool { return p.keepsFractions }

// Type returns that of the i-th derived column.
func (p *Program) Type(i int) value.Type { return p.derived[i].Type }

// Needs lists the inputs that decide the filter and some derived columns.
func (p *Program) Needs(derived []int) []*Input {
	roots := []*node{p.filter}
	for _, i := range derived {
		roots = append(roots, p.derived[i])
	}
	return p.inputsUnder(roots, nil)
}

// NullsFrom lists the inputs whose null makes the i-th derived column null, whatever the others are.
func (p *Program) NullsFrom(i int) []*Input {
	return p.inputsUnder(p.derived[i:i+1], []string{"if", "and", "or", "is null", "is distinct from"})
}

// inputsUnder does not look beneath the operators that stop it.
func (p *Program) inputsUnder(roots []*node, stops []string) []*Input {
	reached := map[*Vector]bool{}
	var walk func(nodes []*node)
	walk = func(nodes []*node) {
		for _, n := range nodes {
			if n != nil && !reached[&n.Vector] && !slices.Contains(stops, n.op) {
				reached[&n.Vector] = true
				walk(n.args)
			}
		}
	}
	walk(roots)
	return slices.DeleteFunc(slices.Clone(p.Inputs), func(input *Input) bool { return !reached[input.Vector] })
}

// Start begins a batch of up to [MaxRows] rows. Nothing is worked out until it is asked for.
func (p *Program) Start(count int) {
	p.batch++
	p.count = count
}

// Filter returns the rows that pass, and those for which the filter fails.
func (p *Program) Filter() (passing, failed RowSet) {
	if p.filter == nil {
		return RowSet{}.not(), RowSet{}
	}
	p.filter.evaluate(p.batch, p.count)
	return p.filter.rowsWith(1), p.filter.Failures
}

// Derived returns the i-th derived column, which lasts until the next batch. It may have more
// values than the batch has rows.
func (p *Program) Derived(i int) *Vector {
	p.derived[i].evaluate(p.batch, p.count)
	return &p.derived[i].Vector
}

// Explain says why the filter, or else a derived column that has been asked for, fails in a row.
func (p *Program) Explain(row int) string {
	for _, n := range append([]*node{p.filter}, p.derived...) {
		if n != nil && n.batch == p.batch && n.Failures.Has(row) {
			culprit := n.culprit(row)
			return fmt.Sprintf("in %s, %s", culprit.subject, culprit.explain(row))
		}
	}
	return ""
}
