package files

import "fmt"

// A Gap is a column that some files lack, so that it is null in their rows.
type Gap struct {
	Column string
	// Files counts them, and First names one.
	Files int
	First string
}

func (t *Table) noteGap(m *member, column int) {
	if m.part.SplitCount() == 0 {
		return
	}
	name := t.schema.Columns[column]
	if t.gaps == nil {
		t.gaps = map[string]Gap{}
	}
	gap, isKnown := t.gaps[name]
	if !isKnown {
		gap = Gap{Column: name, First: m.file.Name}
	}
	gap.Files++
	t.gaps[name] = gap
}

// Gaps lists the columns that some files lack.
func (t *Table) Gaps() (gaps []Gap) {
	for _, name := range t.schema.Columns {
		if gap, ok := t.gaps[name]; ok {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// Require refuses a column that some file lacks.
func (t *Table) Require(column string) error {
	gap, ok := t.gaps[column]
	switch {
	case !ok:
		return nil
	case gap.Files > 1:
		return fmt.Errorf("%s: it lacks the column %q, as do %d more of the files", gap.First, column, gap.Files-1)
	}
	return fmt.Errorf("%s: it lacks the column %q", gap.First, column)
}
