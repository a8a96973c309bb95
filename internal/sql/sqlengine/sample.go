//go:build cgo

package sqlengine

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// rowsSuffix makes the name of a sample's plain table.
const rowsSuffix = "_rows"

// A sample is the rows and the strata of one design, or of several one after the other.
type sample struct {
	name, schema string
	// keys are the columns that have one value in each stratum.
	columns, keys, aggregates []string
	strata                    []*stratify.Stratum
	// stratumOf has the stratum of each row, and ends the number of strata up to the end of each member.
	stratumOf []int32
	ends      []int
	// population counts the rows that it was drawn from.
	population int64
	estimator  func() (*stats.Sample, error)

	memo memo
}

// isWhole reports that the sample has every row, and so is the table itself.
func (s *sample) isWhole() bool { return int64(len(s.stratumOf)) == s.population }

func (s *sample) memberOf(stratum int) int { return sort.SearchInts(s.ends, stratum+1) }

func poolOf(branches []branch) *sample {
	if len(branches) == 1 {
		return branches[0].sample
	}
	var members []*sample
	for _, b := range branches {
		members = append(members, b.sample)
	}
	return pooled(members)
}

func pooled(members []*sample) *sample {
	pool := &sample{name: members[0].name, memo: memo{most: 24}}
	for _, member := range members {
		for _, stratum := range member.stratumOf {
			pool.stratumOf = append(pool.stratumOf, int32(len(pool.strata))+stratum)
		}
		pool.strata = append(pool.strata, member.strata...)
		pool.ends = append(pool.ends, len(pool.strata))
		pool.population += member.population
	}
	pool.estimator = sync.OnceValues(func() (_ *stats.Sample, err error) {
		estimators := make([]*stats.Sample, len(members))
		for i, member := range members {
			if estimators[i], err = member.estimator(); err != nil {
				return nil, err
			}
		}
		return stats.Join(estimators...), nil
	})
	return pool
}

// A Part is one stored sample.
type Part struct {
	// Name is for messages.
	Name   string
	Source rows.Source
	Design *stratify.Design
}

// AddSample reads the samples of some disjoint inputs as one. Queries on name give estimates.
func (e *Engine) AddSample(ctx context.Context, name string, parts ...Part) error {
	return e.addInput(ctx, name, func(in *input) error {
		var members []*sample
		for i, part := range parts {
			member, err := e.loadPart(ctx, in, fmt.Sprint(name, " part ", i), part)
			if err == nil {
				err = checkBeside(parts[:i], part)
			}
			if err != nil && len(parts) > 1 {
				return fmt.Errorf("%s: %w", part.Name, err)
			} else if err != nil {
				return err
			}
			members = append(members, member)
		}
		return e.stackParts(ctx, in, members)
	})
}

func checkBeside(before []Part, part Part) error {
	own := part.Design
	for _, other := range before {
		if !slices.Equal(own.Spec.Keys, other.Design.Spec.Keys) || !slices.Equal(aggregatesOf(own), aggregatesOf(other.Design)) {
			return fmt.Errorf("it has other keys or aggregates than %s; give each its own -sample, and join them with UNION ALL", other.Name)
		}
		isAlike := func(a, b stratify.Stratum) bool { return a.Key == b.Key && a.Rows == b.Rows && a.Values == b.Values }
		if own.Report.Fingerprint == other.Design.Report.Fingerprint && slices.EqualFunc(own.Strata, other.Design.Strata, isAlike) {
			return fmt.Errorf("it was drawn from the same rows as %s, which would count twice", other.Name)
		}
	}
	return nil
}

func aggregatesOf(design *stratify.Design) (names []string) {
	for _, aggregate := range design.Spec.Aggregates {
		names = append(names, aggregate.Column)
	}
	return names
}

func (e *Engine) loadPart(ctx context.Context, in *input, name string, part Part) (*sample, error) {
	design := part.Design
	types, err := e.sampleTypes(ctx, part.Source, design)
	if err != nil {
		return nil, err
	}
	s := &sample{name: name, schema: in.privateSchema, columns: distinctNames(part.Source.Schema().Names())}
	if _, err := e.load(ctx, s.schema, name, part.Source, types, true); err != nil {
		return nil, err
	}
	// A name that was numbered must not be taken for the column that differs from it in case.
	placeOf := func(column string) int { return slices.Index(part.Source.Schema().Names(), column) }
	for _, column := range aggregatesOf(design) {
		s.aggregates = append(s.aggregates, s.columns[placeOf(column)])
	}
	s.keys = []string{"_stratum", "_stratum_rows"}
	for k, key := range design.Spec.Keys {
		column, kind := s.columns[placeOf(key)], types[placeOf(key)]
		if design.Spec.FoldKeys && kind.Kind == value.Text && !kind.Arrays {
			err = e.foldKey(ctx, s, design, k, column)
		}
		if err != nil {
			return nil, err
		}
		if !design.Spec.FoldKeys || survivesFolding(kind) {
			s.keys = append(s.keys, column)
		}
	}
	return s, e.readWeights(ctx, s, design)
}

// survivesFolding is false for a type whose texts may differ only in case for different values.
func survivesFolding(kind table.ColumnType) bool {
	return !kind.Arrays && !kind.IsNested() && kind.Kind != value.Binary && kind.Kind != value.JSON
}

// foldKey gives all rows of a stratum the spelling that the design has for it.
func (e *Engine) foldKey(ctx context.Context, s *sample, design *stratify.Design, k int, column string) error {
	var values []string
	for _, stratum := range design.Strata {
		values = append(values, stratum.Key.Values()[k])
	}
	spelling := "(?::VARCHAR[])[_stratum]"
	if !design.Schema.Declared {
		spelling = "nullif(" + spelling + ", '')"
	}
	_, err := e.db.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET %s = %s WHERE %[2]s IS NOT NULL", s.qualified(), sqltext.Name(column), spelling), values)
	return err
}

// readWeights reads the weights and the aggregates, and holds them to the design.
func (e *Engine) readWeights(ctx context.Context, s *sample, design *stratify.Design) error {
	selected := []string{"_stratum - 1", "_stratum_rows", "_weight", "0"}
	if design.Budget.Draw == stats.Balanced {
		selected[3] = stratify.HalvesColumn
	}
	for _, aggregate := range s.aggregates {
		selected = append(selected, sqltext.Name(aggregate))
	}
	columns, err := e.numbers(ctx, fmt.Sprintf("SELECT %s FROM %s", strings.Join(selected, ", "), s.qualified()), "")
	if err != nil {
		return explain(ctx, err)
	}
	strata, populations, weights, halves, values := columns[0], columns[1], columns[2], columns[3], columns[4:]
	drawn := make([]stats.Row, len(strata))
	for i, stratum := range strata {
		if !(stratum >= 0 && stratum < float64(len(design.Strata))) || populations[i] != float64(design.Strata[int(stratum)].Rows) {
			return stratify.ErrOtherSample
		}
		drawn[i] = stats.Row{Stratum: int(stratum), Weight: weights[i], Halves: uint16(halves[i])}
		if len(values) > 0 {
			drawn[i].Banded = values[0][i]
		}
		s.stratumOf = append(s.stratumOf, int32(stratum))
	}
	for i := range design.Strata {
		s.strata = append(s.strata, &design.Strata[i])
		s.population += design.Strata[i].Rows
	}
	s.estimator = sync.OnceValues(func() (*stats.Sample, error) { return design.EstimatorOf(drawn) })
	return design.CheckRows(drawn, values)
}

// stackParts makes one table of the parts, with the hidden columns, and numbers their strata through.
func (e *Engine) stackParts(ctx context.Context, in *input, members []*sample) error {
	s := pooled(members)
	s.name, s.schema, s.aggregates, s.ends = in.name, in.privateSchema, members[0].aggregates, nil
	s.keys = slices.Clone(members[0].keys)
	var queries, drops []string
	var doubtful []doubts
	firstStratum := 0
	for _, member := range members {
		queries = append(queries, fmt.Sprintf("SELECT * REPLACE (_stratum + %d AS _stratum) FROM %s", firstStratum, member.qualified()))
		drops = append(drops, "DROP TABLE "+member.qualified())
		firstStratum += len(member.strata)
		s.keys = slices.DeleteFunc(s.keys, func(key string) bool { return !slices.Contains(member.keys, key) })
		own := e.doubts.get()[tableKey(member.schema, member.name)]
		e.doubts.set(member.schema, member.name, nil)
		for i, column := range member.columns {
			place := slices.IndexFunc(s.columns, func(other string) bool { return strings.EqualFold(other, column) })
			if place < 0 {
				place, s.columns, doubtful = len(s.columns), append(s.columns, column), append(doubtful, nil)
			}
			doubtful[place] = union(doubtful[place], columnAt(own, i))
		}
	}
	e.doubts.set(s.schema, s.name, doubtful)
	in.sample = s
	err := e.exec(ctx, `CREATE TABLE %[1]s AS SELECT *, row_number() OVER () - 1 AS %[2]s, _weight AS %[3]s, false AS %[4]s FROM (%[5]s); %[6]s;
		UPDATE %[1]s SET %[4]s = true WHERE %[2]s IN (SELECT min(%[2]s) FROM %[1]s GROUP BY _stratum);
		CREATE VIEW %[7]s AS SELECT * EXCLUDE (%[2]s, %[3]s, %[4]s) FROM %[1]s`,
		s.qualified(), rowColumn, weightColumn, leadsColumn, strings.Join(queries, " UNION ALL BY NAME "), strings.Join(drops, ";"), in.qualified(s.name+rowsSuffix))
	if err == nil && e.options.Serving {
		_, err = s.estimator() // The first client is not to wait for it.
	}
	if err != nil {
		return err
	}
	return e.publish(ctx, in, s.name+rowsSuffix, s.columns)
}
