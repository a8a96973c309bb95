package files

import (
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
)

// joinAll reports the first of the members' errors, or of their disagreements.
func (t *Table) joinAll(errs []error) (_ *Table, err error) {
	defer func() {
		if err != nil {
			t.Close()
		}
	}()
	t.firstSplit = []int{0}
	for i := range t.members {
		m, splits := &t.members[i], 0
		if errs[i] == nil && m.part != nil {
			errs[i], splits = t.join(m), m.part.SplitCount()
		}
		if errs[i] != nil {
			return nil, fmt.Errorf("%s: %w", m.file.Name, errs[i])
		}
		t.firstSplit = append(t.firstSplit, t.firstSplit[i]+splits)
	}
	if t.schema.Format == "" {
		return nil, fmt.Errorf("%s: %w", t.members[0].file.Name, table.ErrNoRows)
	}
	if err := t.schema.Name(t.options.Columns); err != nil {
		return nil, err
	}
	if err := t.fillAll(t.addPathColumns()); err != nil {
		return nil, err
	}
	return t, t.options.CheckColumnCount(len(t.schema.Columns))
}

// join checks a file against those before it, and adds the columns that they lack.
func (t *Table) join(m *member) (err error) {
	own := m.part.Schema()
	if t.schema.Format == "" {
		t.schema, t.first = *own, m.file.Name
		t.schema.Columns, t.schema.Types = slices.Clone(own.Columns), slices.Clone(own.Types)
	}
	if own.Format != t.schema.Format {
		return fmt.Errorf("it is %s, but the files before it are %s", own.Format, t.schema.Format)
	}
	if own.MayGrow() {
		return nil
	}
	t.schema.Hint = t.schema.Hint.Merge(own.Hint)
	if m.order, err = table.MatchColumns(t.schema.Columns, own.Columns); err != nil {
		if m.order = t.unite(own); m.order == nil {
			return fmt.Errorf("its columns differ from those of %s: %w", t.first, err)
		}
	}
	for column := range t.schema.Types {
		if field := m.order[column]; field != Absent {
			if err := t.widen(column, own.Types[field].Type); err != nil {
				return err
			}
		}
	}
	return nil
}

// unite matches the columns of a file that has others than the table. It returns nil if none is
// shared, or if one that is not shared has no name of its own.
func (t *Table) unite(own *table.Schema) []int {
	order, isUsed := table.PlaceNames(t.schema.Columns, own.Columns, true), make([]bool, len(own.Columns))
	fields, columns := table.NewNameIndex(own.Columns), table.NewNameIndex(t.schema.Columns)
	for column, name := range t.schema.Columns {
		if order[column] != Absent {
			isUsed[order[column]] = true
		} else if !columns.IsDistinct(name) {
			return nil
		}
	}
	if !slices.Contains(isUsed, true) {
		return nil
	}
	for field, name := range own.Columns {
		if isUsed[field] {
			continue
		}
		if !fields.IsDistinct(name) {
			return nil
		}
		order = append(order, field)
		t.addColumn(name, value.Type{Kind: value.Null})
	}
	return order
}

func (t *Table) addColumn(name string, kind value.Type) {
	t.schema.Columns = append(t.schema.Columns, name)
	if t.schema.Types != nil {
		t.schema.Types = append(t.schema.Types, table.ColumnType{Type: kind})
	}
}

// widen makes room in a column for one more file's type. Only the user can settle a conflict.
func (t *Table) widen(column int, own value.Type) error {
	before := t.schema.Types[column].Type
	wide, ok := value.Widen(before, own)
	if !ok {
		if !table.HasGivenType(t.options.Types, t.schema.Columns[column]) {
			return fault.New(fault.Types, "its column %q is %s, but %s in the files before it", t.schema.Columns[column], own, before)
		}
		wide = value.TextType
	}
	t.schema.Types[column].Type = wide
	return nil
}

// addPathColumns puts the partitions last, unless files have them as columns of their own. It
// returns the column of each, by name.
func (t *Table) addPathColumns() map[string]int {
	byName, columns := map[string]int{}, table.NewNameIndex(t.schema.Columns)
	for _, m := range t.members {
		for _, p := range m.partitions {
			if _, isKnown := byName[p.Name]; isKnown {
				continue
			}
			if byName[p.Name] = columns.Find(p.Name, table.NameIndex{}, true); byName[p.Name] != Absent {
				continue
			}
			byName[p.Name] = len(t.schema.Columns)
			columns.Add(p.Name, byName[p.Name])
			if table.HasGivenType(t.options.Types, p.Name) {
				p.Type = value.TextType // The fold then holds the text to the given type.
			}
			t.addColumn(p.Name, p.Type)
			if t.schema.Declared {
				t.schema.PathColumns = append(t.schema.PathColumns, p.Name)
			}
		}
	}
	return byName
}

// fillAll gives the members values for the columns that they do not have.
func (t *Table) fillAll(pathColumns map[string]int) error {
	nulls := make([]*Constant, len(t.schema.Columns))
	for i := range t.members {
		m := &t.members[i]
		if m.part == nil {
			continue
		}
		for !t.schema.MayGrow() && len(m.order) < len(t.schema.Columns) {
			m.order = append(m.order, Absent)
		}
		if err := t.fillFromPath(m, pathColumns); err != nil {
			return fmt.Errorf("%s: %w", m.file.Name, err)
		}
		for column, field := range m.order {
			if field != Absent || m.constants != nil && m.constants[column] != nil {
				continue
			}
			if nulls[column] == nil {
				nulls[column], _ = newConstant(t.typeOf(column), "", true)
			}
			t.setConstant(m, column, nulls[column])
			t.noteGap(m, column)
		}
	}
	return nil
}

// fillFromPath lets a column that the file has itself count, rather than its path.
func (t *Table) fillFromPath(m *member, pathColumns map[string]int) error {
	for _, p := range m.partitions {
		column := pathColumns[p.Name]
		if m.stores(p.Name) {
			continue
		}
		constant, ok := newConstant(t.typeOf(column), p.Value, p.IsNull)
		if !ok {
			return fault.New(fault.Types, "its path gives column %q the value %q, but that is %s in other files", p.Name, p.Value, t.typeOf(column))
		}
		t.setConstant(m, column, constant)
	}
	return nil
}

// stores reports whether a file has a column of its own with that name.
func (m *member) stores(name string) bool {
	return m.part != nil && slices.ContainsFunc(m.part.Schema().Columns, func(own string) bool { return strings.EqualFold(own, name) })
}

func (t *Table) setConstant(m *member, column int, constant *Constant) {
	if m.constants == nil {
		m.constants = make([]*Constant, len(t.schema.Columns))
	}
	m.constants[column] = constant
}

// typeOf returns text for a column whose type is yet to be inferred.
func (t *Table) typeOf(column int) *value.Type {
	if t.schema.Types == nil {
		return &value.TextType
	}
	return &t.schema.Types[column].Type
}
