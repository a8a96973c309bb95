package rows

import (
	"bytes"
	"fmt"
	"slices"

	"example.com/strata/rows/internal/number"
)

// A Convention is how one column writes its numbers.
type Convention struct {
	// Decimal is "." or ",".
	Decimal  string `json:"decimal"`
	Currency string `json:"currency,omitempty"`
}

// A DecimalHint is what the first rows of an input, in all its columns, show of the decimal
// mark. It decides for a column in which every value reads both ways.
type DecimalHint struct {
	// Mark is "." or "," if the columns that prove a mark agree.
	Mark string `json:"mark,omitempty"`
	// PointByFormat says that nothing proves a mark, but that the format is one in which
	// programs write 1.234 for a fraction: comma-separated CSV, JSON or Parquet.
	PointByFormat bool `json:"point_by_format,omitempty"`
}

// Merge returns the hint for two inputs read as one.
func (h DecimalHint) Merge(other DecimalHint) DecimalHint {
	switch {
	case h == other:
		return h
	case h.Mark == "." && other.PointByFormat, h.PointByFormat && other.Mark == ".":
		return DecimalHint{PointByFormat: true}
	}
	return DecimalHint{}
}

// hintFrom looks at the columns of records that hold nothing but numbers.
func hintFrom(records [][]string, pointByFormat bool) DecimalHint {
	proved := map[byte]bool{}
	for column := 0; len(records) > 0 && column < len(records[0]); column++ {
		var marks []byte
		for _, record := range records {
			text := []byte(cell(record, column))
			if reading, ok := number.Parse(text, '.'); ok {
				marks = append(marks, reading.Mark)
			} else if !isMissing(bytes.TrimSpace(text)) {
				marks = nil
				break
			}
		}
		for _, mark := range marks {
			proved[mark] = true
		}
	}
	switch {
	case proved['.'] && proved[',']:
		return DecimalHint{}
	case proved['.']:
		return DecimalHint{Mark: "."}
	case proved[','] && pointByFormat:
		return DecimalHint{} // "1,2" may be a list, and 10.100.200.250 an address
	case proved[',']:
		return DecimalHint{Mark: ","}
	}
	return DecimalHint{PointByFormat: pointByFormat}
}

func cell(record []string, column int) string {
	if column < len(record) {
		return record[column]
	}
	return ""
}

type clueKind int

const (
	provesMark clueKind = iota
	readsBothWays
	hasCurrency
)

type clue struct {
	kind   clueKind
	symbol rune
}

// A witness is the first value that gave a clue.
type witness struct {
	clue
	text  string
	place Place
}

type evidence []witness

func (e evidence) find(c clue) *witness {
	for i := range e {
		if e[i].clue == c {
			return &e[i]
		}
	}
	return nil
}

// distinct returns the first witness of each symbol of a kind.
func (e evidence) distinct(kind clueKind) (found evidence) {
	for _, w := range e {
		if w.kind == kind && found.find(w.clue) == nil {
			found = append(found, w)
		}
	}
	return found
}

// settleConventions decides each number column's convention from all workers' evidence, and
// reports whether any value was read with the wrong mark.
func settleConventions(source Source, q Query, sinks []*Sink) (conventions []Convention, misread bool, err error) {
	if q.Conventions != nil {
		return q.Conventions, false, nil
	}
	for i := range q.Numbers {
		var all evidence
		for _, sink := range sinks {
			all = append(all, sink.batcher.numbers[i].evidence...)
		}
		slices.SortStableFunc(all, func(a, b witness) int { return a.place.compare(b.place) })
		convention, err := all.decide(source)
		if err != nil {
			return nil, false, fmt.Errorf("column %q %w", sinks[0].batcher.numbers[i].name, err)
		}
		misread = misread || convention.Decimal[0] != presumedMark(source.Schema()) && len(all.distinct(readsBothWays)) > 0
		conventions = append(conventions, convention)
	}
	return conventions, misread, nil
}

func (e evidence) decide(source Source) (Convention, error) {
	schema := source.Schema()
	show := func(w witness) string { return fmt.Sprintf("%s (%s)", excerpt(w.text), source.Describe(w.place)) }
	convention := Convention{Decimal: string(presumedMark(schema))}
	marks, open, currencies := e.distinct(provesMark), e.distinct(readsBothWays), e.distinct(hasCurrency)
	if len(currencies) > 1 {
		return convention, fmt.Errorf("mixes currencies: %s and %s", show(currencies[0]), show(currencies[1]))
	}
	if len(currencies) == 1 {
		convention.Currency = string(currencies[0].symbol)
	}
	switch {
	case len(marks) > 1:
		return convention, fmt.Errorf("mixes decimal marks: %s and %s; correct the input, or choose one with -decimal and -bad-rows skip",
			show(marks[0]), show(marks[1]))
	case len(marks) == 1:
		convention.Decimal = string(marks[0].symbol)
	case len(open) == 0 || schema.Rules.Decimal != "" || schema.Hint.Mark != "":
	case schema.Hint.PointByFormat && e.find(clue{readsBothWays, ','}) == nil:
	default:
		return convention, fmt.Errorf("is ambiguous: %s may be a fraction or thousands; give the decimal mark with -decimal . or -decimal ,", show(open[0]))
	}
	return convention, nil
}
