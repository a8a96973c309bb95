package rows

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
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
		return 0, fmt.Errorf("no column %q: the input has no header, so name its %d columns with -all-attributes, or use %s",
			name, len(names), quoteList(names))
	}
	advice := ""
	if s.Format == CSV && s.Delimiter == "" {
		advice = "; if that is not the header, give the number of lines above it with -skip-rows"
	}
	return 0, fmt.Errorf("no column %q; did you mean %q? The columns are %s%s", name, nearest(name, names), quoteList(names), advice)
}

// Find looks up several columns of a source. If a name is not among the first JSON rows,
// it reads them all before it gives up.
func Find(ctx context.Context, source Source, names []string, workers int) ([]int, error) {
	schema, complete := source.Schema(), source.Schema().Format != JSONLines
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = schema.Find(name); err != nil && !complete {
			if _, err = Scan(ctx, source, Query{Workers: workers}); err != nil {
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
		return fmt.Errorf("-all-attributes names %d columns, but the input has %d: %s", len(columns), len(s.Columns), quoteList(s.Names()))
	case s.Unnamed:
		s.Columns, s.Unnamed = columns, false
	}
	for i, name := range columns {
		if !strings.EqualFold(name, s.Columns[i]) {
			return fmt.Errorf("-all-attributes contradicts the header: column %d is %q, not %q; leave the flag out to use the header", i+1, s.Columns[i], name)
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

func nearest(name string, names []string) string {
	best, bestScore := "", -1.0
	for _, candidate := range names {
		if score := smetrics.JaroWinkler(strings.ToLower(name), strings.ToLower(candidate), 0.7, 4); score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

func quoteList(names []string) string {
	const most = 100
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, excerpt(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// excerpt quotes the start of a user's text, with control characters escaped.
func excerpt[T string | []byte](text T) string {
	const most = 120
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(string(text[:most]), "")) + "…"
	}
	return strconv.Quote(string(text))
}
