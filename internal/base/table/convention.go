package table

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/strata/internal/base/fault"
)

// A Convention is how one column writes its numbers.
type Convention struct {
	// Decimal is "." or ",".
	Decimal  string `json:"decimal"`
	Currency string `json:"currency,omitempty"`
}

// A DecimalHint is what an input's format and first rows suggest of the decimal mark. Another
// column never decides for a decimal comma or for thousands: 1,2 may be a list, and 01.02 a date.
type DecimalHint struct {
	// Likely is the mark to try first, which only saves time.
	Likely string `json:"likely,omitempty"`
	// Point says that 1.234 is a fraction here: this is comma-separated CSV, or other columns of
	// a file with tabs or pipes have decimal points, and no column has a decimal comma.
	Point bool `json:"point,omitempty"`
	// Typed says that the numbers come from JSON or Parquet, in which 1.234 is never thousands.
	Typed bool `json:"typed,omitempty"`
	// Disputed says that only some of several inputs have Point.
	Disputed bool `json:"disputed,omitempty"`
}

// TypedHint is the hint of JSON, and of the formats that declare their types.
var TypedHint = DecimalHint{Point: true, Typed: true}

// Merge returns the hint for two inputs read as one.
func (h DecimalHint) Merge(other DecimalHint) DecimalHint {
	return DecimalHint{h.Likely, h.Point && other.Point, h.Typed || other.Typed, h.Disputed || other.Disputed || h.Point != other.Point}
}

type clueKind int

const (
	provesMark clueKind = iota
	readsBothWays
	hasCurrency
	// A whole number beside one like 1.200 shows that the point groups thousands.
	isWhole
	endsInZero
)

type clue struct {
	Kind   clueKind
	Symbol string
}

// A witness is the first value that gave a clue.
type witness struct {
	Clue  clue
	Text  string
	Place Place
	// File tells apart the parts that may each have a convention of their own.
	File int
}

type evidence []witness

func (e evidence) find(c clue) *witness {
	for i := range e {
		if e[i].Clue == c {
			return &e[i]
		}
	}
	return nil
}

// distinct returns the first witness of each symbol of a kind.
func (e evidence) distinct(kind clueKind) (found evidence) {
	for _, w := range e {
		if w.Clue.Kind == kind && found.find(w.Clue) == nil {
			found = append(found, w)
		}
	}
	return found
}

// byFile cuts evidence, which is in input order, into that of each file.
func (e evidence) byFile() (files []evidence) {
	for _, w := range e {
		if len(files) == 0 || files[len(files)-1][0].File != w.File {
			files = append(files, nil)
		}
		files[len(files)-1] = append(files[len(files)-1], w)
	}
	return files
}

func (w witness) describe(source Source) string {
	return fmt.Sprintf("%s (%s)", fault.Excerpt(w.Text), source.Describe(w.Place))
}

// A conventionError says that a column's numbers are not written one way, or read two ways.
type conventionError struct {
	column string
	err    error
}

func (e *conventionError) Error() string { return fmt.Sprintf("column %q %v", e.column, e.err) }

func (e *conventionError) Unwrap() error { return e.err }

// settleConventions decides each number column's convention from all workers' evidence, and
// reports whether any value was read with the wrong mark.
func settleConventions(source Source, q Query, outcomes []*Outcome) (conventions []Convention, misread bool, err error) {
	if q.Conventions != nil {
		return q.Conventions, false, nil
	}
	for i := range q.Numbers {
		if source.Schema().declaresNumber(q.Numbers[i]) {
			conventions = append(conventions, Convention{Decimal: "."})
			continue
		}
		var all evidence
		for _, outcome := range outcomes {
			all = append(all, outcome.Evidence[i]...)
		}
		slices.SortStableFunc(all, func(a, b witness) int { return a.Place.compare(b.Place) })
		convention, err := all.decideAll(source)
		if err != nil {
			return nil, false, &conventionError{source.Schema().Names()[q.Numbers[i]], err}
		}
		misread = misread || convention.Decimal[0] != presumedMark(source.Schema()) && len(all.distinct(readsBothWays)) > 0
		conventions = append(conventions, convention)
	}
	return conventions, misread, nil
}

// decideAll has each file prove its own decimal mark, where that matters.
func (e evidence) decideAll(source Source) (Convention, error) {
	convention, err := e.decide(source)
	if err != nil {
		return convention, err
	}
	for _, file := range e.byFile() {
		if _, err := file.decide(source); err != nil {
			return convention, err
		}
	}
	// Messages that were loaded from files of several kinds no longer show which had what.
	schema, open := source.Schema(), e.distinct(readsBothWays)
	if schema.Delimiter != "" && schema.Hint.Disputed && schema.Rules.Decimal == "" && len(open) > 0 {
		return convention, open[0].ambiguity(source)
	}
	return convention, nil
}

func (w witness) ambiguity(source Source) error {
	return fault.New(fault.Decimal, "is ambiguous: %s may be a fraction or thousands", w.describe(source))
}

func (e evidence) decide(source Source) (Convention, error) {
	schema := source.Schema()
	show := func(w witness) string { return w.describe(source) }
	convention := Convention{Decimal: string(presumedMark(schema))}
	marks, open, currencies := e.distinct(provesMark), e.distinct(readsBothWays), e.distinct(hasCurrency)
	if len(currencies) > 1 {
		return convention, fmt.Errorf("mixes currencies: %s and %s", show(currencies[0]), show(currencies[1]))
	}
	if len(currencies) == 1 {
		convention.Currency = currencies[0].Clue.Symbol
	}
	openPoint := e.find(clue{readsBothWays, "."})
	whole, padded := e.find(clue{Kind: isWhole}), e.find(clue{Kind: endsInZero})
	switch hint := schema.Hint; {
	case len(marks) > 1:
		return convention, fault.New(fault.MixedDecimal, "mixes decimal marks: %s and %s", show(marks[0]), show(marks[1]))
	case schema.Rules.Decimal != "":
	case len(marks) == 1 && marks[0].Clue.Symbol == "," && openPoint != nil && (hint.Point || hint.Disputed):
		return convention, fault.New(fault.Decimal, "is ambiguous: %s looks like a fraction, but %s has a decimal comma", show(*openPoint), show(marks[0]))
	case len(marks) == 1:
		convention.Decimal = marks[0].Clue.Symbol
	case whole != nil && padded != nil && !hint.Typed:
		return convention, fault.New(fault.Decimal, "is ambiguous: beside %s, %s looks like thousands and not a fraction", show(*whole), show(*padded))
	case len(open) == 0 || hint.Point && e.find(clue{readsBothWays, ","}) == nil:
		convention.Decimal = "."
	default:
		return convention, open[0].ambiguity(source)
	}
	return convention, nil
}

func presumedMark(schema *Schema) byte {
	return cmp.Or(schema.Rules.Decimal, schema.Hint.Likely, ".")[0]
}
