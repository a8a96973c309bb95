package files

import (
	"slices"
	"strings"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/expr"
)

// A pathFilter tells from a file's path that none of its rows passes the filter.
type pathFilter struct {
	skipper *table.Skipper
	// types has the partition columns that the filter will read as the same type in any format.
	types map[string]value.Type
	// used has those that it has asked for.
	used map[string]bool
}

func newPathFilter(entries []Entry, rules table.Rules) *pathFilter {
	f := &pathFilter{skipper: table.NewSkipper(rules), types: map[string]value.Type{}, used: map[string]bool{}}
	if f.skipper == nil {
		return f
	}
	for name, texts := range partitionTexts(entries) {
		// What a point means in CSV depends on the rest of the file.
		if kind := verdictOn(texts, rules.IsMissing).Type; kind.Kind != value.Float {
			f.types[name] = kind
		}
	}
	return f
}

func (f *pathFilter) mayMatch(entry *Entry) bool {
	return f.skipper.MayMatch(func(column string) (expr.Bounds, bool) {
		at := slices.IndexFunc(entry.Partitions, func(p Partition) bool { return p.Name == column })
		if at < 0 {
			at = slices.IndexFunc(entry.Partitions, func(p Partition) bool { return strings.EqualFold(p.Name, column) })
		}
		if at < 0 {
			return expr.Bounds{}, false
		}
		p := entry.Partitions[at]
		f.used[p.Name] = true
		// Empty text is null in some formats.
		isClear := p.Type.Equal(f.types[p.Name]) && (p.IsNull || p.Value != "")
		return expr.Bounds{Type: p.Type, Min: p.Value, Max: p.Value, HasValues: !p.IsNull, HasNulls: p.IsNull, IsConstant: true}, isClear
	})
}

// sort returns the indexes of the entries to open, and of the others. It keeps one for its columns.
func (f *pathFilter) sort(entries []Entry) (wanted, others []int) {
	for i := range entries {
		if f.mayMatch(&entries[i]) {
			wanted = append(wanted, i)
		} else {
			others = append(others, i)
		}
	}
	if len(wanted) == 0 {
		return others[:1], others[1:]
	}
	return wanted, others
}

// isMisled reports that a file has a column of its own where the filter went by the paths. Those
// of the other files then prove nothing.
func (f *pathFilter) isMisled(members []member) bool {
	for name := range f.used {
		if slices.ContainsFunc(members, func(m member) bool { return m.stores(name) }) {
			return true
		}
	}
	return false
}

// Skipped counts the files that were not opened, since their paths show that the filter excludes them.
func (t *Table) Skipped() int { return len(t.skipped) }

// observeSkipped keeps the types of the paths' columns from depending on the filter.
func (r *reader) observeSkipped() {
	for name, texts := range partitionTexts(r.table.skipped) {
		for _, text := range texts {
			r.feed.ObserveConstant(name, []byte(text))
		}
	}
}
