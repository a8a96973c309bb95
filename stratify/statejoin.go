package stratify

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/infer"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// join returns one holding with all rows of several.
func join(parts ...*holding) (*holding, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	columns, err := joinColumns(parts)
	if err != nil {
		return nil, err
	}
	sums := &Statistics{Spec: parts[0].sums.Spec, Schema: columns.schema, Report: rows.Report{Conventions: columns.conventions}}
	var strata [][]Stratum
	for _, part := range parts {
		sums.Report.Add(&part.sums.Report)
		strata = append(strata, part.sums.Strata)
	}
	var places [][]int32
	if sums.Strata, places, err = sums.Spec.mergeParts(stats.MaxBands, strata...); err != nil {
		return nil, err
	}
	joined := &holding{time: parts[0].time, sums: sums, forms: columns.forms}
	for i, part := range parts {
		own := part.rows.Renumber(places[i])
		if order := columns.orders[i]; len(order) != len(sums.Schema.Columns) || !slices.IsSorted(order) {
			own = own.Rewrite(func(dst, row []byte) []byte { return appendRearranged(dst, row, order, columns.defaults) })
		}
		joined.rows = append(joined.rows, own...)
	}
	return joined, nil
}

// appendRearranged moves each field of a row of standard CSV to its place in a row of defaults.
func appendRearranged(dst, row []byte, places []int, defaults [][]byte) []byte {
	var few [32][]byte
	fields := append(few[:0], defaults...)
	for _, place := range places {
		fields[place], row = encode.CutField(row)
	}
	return append(dst, bytes.Join(fields, []byte{','})...)
}

// jointColumns are the columns of several holdings, matched by name.
type jointColumns struct {
	spec        *Spec
	schema      rows.Schema
	forms       []infer.Forms
	conventions []table.Convention
	// isProven says of each aggregate that its convention is more than a default.
	isProven []bool
	// orders has, for each holding, the place of each of its columns.
	orders [][]int
	// defaults has each column's field for the rows of holdings that lack it.
	defaults [][]byte
}

func joinColumns(parts []*holding) (*jointColumns, error) {
	first := parts[0].sums
	j := &jointColumns{spec: &first.Spec, schema: first.Schema, conventions: slices.Clone(first.Report.Conventions)}
	j.schema.Columns, j.schema.Types, j.isProven = nil, nil, make([]bool, len(j.conventions))
	for _, part := range parts {
		if err := cmp.Or(j.checkRules(&part.sums.Schema), j.addConventions(part.sums), j.add(part)); err != nil {
			return nil, err
		}
	}
	names := j.schema.Names()
	for i, aggregate := range j.spec.Aggregates {
		if kind := &j.schema.Types[slices.Index(names, aggregate.Column)]; kind.Mark != "" {
			kind.Mark = j.conventions[i].Decimal
		}
	}
	return j, j.schema.Rules.CheckColumnCount(len(names))
}

func (j *jointColumns) checkRules(own *rows.Schema) error {
	sorted := func(markers []string) []string { return slices.Compact(slices.Sorted(slices.Values(markers))) }
	switch before := &j.schema; {
	case own.Declared != before.Declared || !own.Declared && own.Format != before.Format:
		return fmt.Errorf("the rows are %s, but the state has rows of %s, which are read by other rules", own.Format, before.Format)
	case !own.SameExpressions(before):
		return table.ErrOtherExpressions
	case !slices.Equal(sorted(own.Rules.Missing), sorted(before.Rules.Missing)):
		return fmt.Errorf("the markers of a missing number are %q, but the state has rows for which they were %q", own.Rules.Missing, before.Rules.Missing)
	}
	return nil
}

func (j *jointColumns) addConventions(own *Statistics) error {
	for i, convention := range own.Report.Conventions {
		before, name := &j.conventions[i], j.spec.Aggregates[i].Column
		if before.Currency != "" && convention.Currency != "" && before.Currency != convention.Currency {
			return fmt.Errorf("column %q mixes currencies: %s, and %s in the state", name, convention.Currency, before.Currency)
		}
		before.Currency = cmp.Or(before.Currency, convention.Currency)
		if !own.provesConvention(i) {
			continue
		}
		if j.isProven[i] && before.Decimal != convention.Decimal {
			return fault.New(fault.MixedDecimal, "column %q mixes decimal marks: '%s', and '%s' in the state", name, convention.Decimal, before.Decimal)
		}
		before.Decimal, j.isProven[i] = convention.Decimal, true
	}
	return nil
}

func (j *jointColumns) add(part *holding) error {
	before, own := j.schema, &part.sums.Schema
	columns, types, known := slices.Clone(before.Columns), slices.Clone(before.Types), before.Names()
	order := table.PlaceNames(own.Names(), known, own.Format != table.JSONLines)
	for column, name := range own.Names() {
		if order[column] < 0 {
			order[column] = len(columns)
			if len(known) == 0 {
				name = own.Columns[column]
			}
			columns, types, j.forms = append(columns, name), append(types, own.Types[column]), append(j.forms, part.forms[column])
			continue
		}
		at := order[column]
		joined, err := j.joinType(known[at], own, table.Inferred{ColumnType: types[at], Forms: j.forms[at]}, table.Inferred{ColumnType: own.Types[column], Forms: part.forms[column]})
		if err != nil {
			return err
		}
		types[at], j.forms[at] = joined.ColumnType, joined.Forms
	}
	j.schema = *own
	j.schema.Columns, j.schema.Types, j.schema.Hint = columns, types, before.Hint.Merge(own.Hint)
	j.schema.PathColumns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.PathColumns, own.PathColumns))))
	j.schema.Unnamed = before.Unnamed && own.Unnamed
	if len(before.Rules.Types) > 0 {
		j.schema.Rules.Types = maps.Clone(before.Rules.Types)
		maps.Copy(j.schema.Rules.Types, own.Rules.Types)
	}
	j.orders = append(j.orders, order)
	j.addDefaults(own.Framing, order)
	if err := cmp.Or(before.CheckWidening(&j.schema), own.CheckWidening(&j.schema)); err != nil {
		return err
	}
	return j.schema.JoinInputs(&before)
}

// addDefaults notes those of a holding whose columns have these places. The joint schema gets them by
// its own columns, since it may be joined again.
func (j *jointColumns) addDefaults(own *table.Framing, order []int) {
	j.defaults = append(j.defaults, make([][]byte, len(j.schema.Columns)-len(j.defaults))...)
	if own == nil {
		return
	}
	for column, place := range order {
		if field, hasDefault := own.Defaults[column]; hasDefault {
			j.defaults[place] = []byte(field)
		}
	}
	j.schema.Framing = new(*own)
	j.schema.Framing.Defaults = map[int]string{}
	for place, field := range j.defaults {
		if field != nil {
			j.schema.Framing.Defaults[place] = string(field)
		}
	}
}

// joinType returns the type of a column that the holdings so far and one more have.
func (j *jointColumns) joinType(name string, own *rows.Schema, a, b table.Inferred) (table.Inferred, error) {
	joined := table.JoinTypes(a, b)
	isKey, isAggregate := slices.Contains(j.spec.Keys, name), slices.Contains(j.spec.aggregateNames(), name)
	isGiven := table.HasGivenType(j.schema.Rules.Types, name) || table.HasGivenType(own.Rules.Types, name)
	isFromPath := !isAggregate && slices.Contains(j.schema.PathColumns, name) && slices.Contains(own.PathColumns, name)
	_, isDerived := own.Derived[name]
	wide, canWiden := value.Widen(a.Type, b.Type)
	conflict := fmt.Errorf("its column %q is %s, but %s in the state", name, b.Type, a.Type)
	switch {
	case isGiven && b.Kind == value.Text && table.HasGivenType(own.Rules.Types, name) && !isKey:
		joined.ColumnType = b.ColumnType
	case isGiven && !a.Equal(b.Type):
		return joined, conflict
	case isGiven && !isAggregate && a.Forms.HasFractions() && b.Forms.HasFractions() && a.Mark != b.Mark:
		return joined, fault.New(fault.MixedDecimal, "column %q mixes decimal marks: '%s', and '%s' in the state", name, b.Mark, a.Mark)
	case isGiven:
		joined.ColumnType = b.ColumnType
		if a.Forms.HasFractions() {
			joined.Mark = a.Mark
		}
	case !own.Declared && !isAggregate && !a.Exact && !b.Exact:
	case isFromPath && (!canWiden || isKey && !hasOneText(a.Type, b.Type)):
		// Each listing has inferred a type of its own, as for month=09 and month=10.
		joined.ColumnType = table.ColumnType{Type: value.TextType}
	case isDerived && !canWiden && (a.Kind == value.Text || b.Kind == value.Text):
		// An expression of an empty column is text. Joining the inputs settles its type.
	case !canWiden && !isKey:
		return joined, &fault.Error{Err: conflict, Cure: fault.Types}
	case !canWiden || isKey && own.Declared && !hasOneText(a.Type, b.Type):
		return joined, conflict
	default:
		joined.ColumnType = table.ColumnType{Type: wide, Mark: cmp.Or(a.Mark, b.Mark), Exact: a.Exact && b.Exact, Merges: cmp.Or(a.Merges, b.Merges)}
	}
	return joined, nil
}

// hasOneText reports that both types write a value the same way, as the types of a key must.
func hasOneText(a, b value.Type) bool {
	switch {
	case a.Kind == value.Null || b.Kind == value.Null || a.TakesAnyText() && b.TakesAnyText():
		return true
	case a.Kind == value.Integer || a.Kind == value.Timestamp:
		return a.Kind == b.Kind
	case a.Kind == value.Decimal:
		return a.Kind == b.Kind && a.Scale == b.Scale
	}
	return a.Equal(b)
}
