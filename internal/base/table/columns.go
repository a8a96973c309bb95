package table

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/base/fault"
)

// Names returns a distinct name for every column: an empty third name becomes column3, and
// two columns named a become a_1 and a_2.
func (s *Schema) Names() []string { return uniqueNames(s.Columns) }

func uniqueNames(columns []string) []string {
	uses, seen := map[string]int{}, map[string]int{}
	for _, name := range columns {
		uses[name]++
	}
	names := slices.Clone(columns)
	for i, name := range columns {
		seen[name]++
		switch {
		case name == "":
			names[i] = "column" + strconv.Itoa(i+1)
		case uses[name] > 1:
			names[i] = name + "_" + strconv.Itoa(seen[name])
		default:
			continue
		}
		for uses[names[i]] > 0 {
			names[i] += "_"
		}
		uses[names[i]]++
	}
	return names
}

// Find returns the index of the column with that name: an exact match, or else the only
// match that ignores case.
func (s *Schema) Find(name string) (int, error) {
	names := s.Names()
	name = strings.TrimSpace(name)
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	var matches []string
	found := -1
	for i := range names {
		if strings.EqualFold(names[i], name) || name != "" && strings.EqualFold(s.Columns[i], name) {
			matches, found = append(matches, names[i]), i
		}
	}
	switch {
	case len(matches) == 1:
		return found, nil
	case len(matches) > 1:
		return 0, fmt.Errorf("several columns are named %q: choose one of %s", name, quoteList(matches))
	case s.Unnamed:
		return 0, fault.New(fault.NameColumns, "no column %q: the input has no header, so its %d columns are %s", name, len(names), quoteList(names))
	}
	if near := nearest(name, names); near != "" {
		return 0, fmt.Errorf("no column %q; did you mean %q? The columns are %s", name, near, quoteList(names))
	}
	err := fmt.Errorf("no column %q. The columns are %s", name, quoteList(names))
	if s.Format == CSV && s.Delimiter == "" {
		return 0, &fault.Error{Err: err, Cure: fault.SkipRows}
	}
	return 0, err
}

// Find looks up several columns of a source. If a name is not among the first JSON rows,
// it reads them all before it gives up.
func Find(ctx context.Context, source Source, names []string, workers int) ([]int, error) {
	if err := Bind(ctx, source, workers); err != nil {
		return nil, err
	}
	schema, complete := source.Schema(), !source.Schema().MayGrow()
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = schema.Find(name); err != nil && !complete {
			if _, err = Scan(ctx, source, Query{Workers: workers, checks: []check{}}); err != nil {
				return nil, err
			}
			complete = true
			columns[i], err = schema.Find(name)
		}
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// Name applies column names that the user gave. They replace the names of an input that has
// none, and must otherwise agree with them, ignoring case.
func (s *Schema) Name(columns []string) error {
	switch {
	case len(columns) == 0:
		return nil
	case len(columns) != len(s.Columns):
		return fault.New(fault.NameColumns, "%d names are given, but the input has %d columns: %s", len(columns), len(s.Columns), quoteList(s.Names()))
	case s.Unnamed:
		s.Columns, s.Unnamed = columns, false
	}
	for i, name := range columns {
		if !strings.EqualFold(name, s.Columns[i]) {
			return fault.New(fault.OmitColumns, "a given name contradicts the header: column %d is %q, not %q", i+1, s.Columns[i], name)
		}
	}
	return nil
}

// MatchColumns returns, for each of want, the index of the column with that name in have.
func MatchColumns(want, have []string) ([]int, error) {
	want, have = uniqueNames(want), uniqueNames(have)
	unused := make(map[string]int, len(have))
	for i, name := range have {
		unused[name] = i
	}
	order := make([]int, len(want))
	for i, name := range want {
		at, ok := unused[name]
		if !ok {
			return nil, fmt.Errorf("it lacks the column %q", name)
		}
		order[i] = at
		delete(unused, name)
	}
	for _, name := range have {
		if _, ok := unused[name]; ok {
			return nil, fmt.Errorf("it has the extra column %q", name)
		}
	}
	return order, nil
}

func quoteList(names []string) string {
	const most = 100
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fault.Excerpt(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// MayGrow reports whether a fold may still find more columns.
func (s *Schema) MayGrow() bool { return s.Format == JSONLines && s.Types == nil }

// A FoundColumn is a JSON path, and where one worker first saw it.
type FoundColumn struct {
	Name  string
	Place Place
}

func addFoundColumns(schema *Schema, outcomes []*Outcome) error {
	var found []FoundColumn
	for _, outcome := range outcomes {
		found = append(found, outcome.Columns...)
	}
	slices.SortStableFunc(found, func(a, b FoundColumn) int { return a.Place.compare(b.Place) })
	known := map[string]bool{}
	for _, name := range schema.Columns {
		known[name] = true
	}
	for _, column := range found {
		if schema.Binding != nil && schema.isDerived(column.Name) {
			return derivedTwice(column.Name)
		}
		if !known[column.Name] {
			known[column.Name] = true
			schema.Columns = append(schema.Columns, column.Name)
		}
	}
	return schema.Rules.CheckColumnCount(len(schema.Columns))
}
