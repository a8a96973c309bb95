//go:build cgo

package sqlengine

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/strata/internal/sql/sqltext"
)

const catalogueSchema = "strata_catalog"

var (
	//go:embed catalogue.sql
	catalogueScript string
	//go:embed postgres.sql
	functionsScript string

	catalogueTables    = namesIn(catalogueScript, "TABLE|VIEW")
	catalogueFunctions = namesIn(catalogueScript+functionsScript, "MACRO")
)

func namesIn(script, kinds string) (names []string) {
	for _, match := range regexp.MustCompile(`CREATE (?:`+kinds+`) (?:strata_catalog\.)?"?(\w+)`).FindAllStringSubmatch(script, -1) {
		names = append(names, match[1])
	}
	return names
}

func (e *Engine) prepareToServe(ctx context.Context) error {
	return e.exec(ctx, "SET GLOBAL integer_division = true; SET GLOBAL default_null_order = 'postgres'; %s %s", catalogueScript, functionsScript)
}

// catalogueView returns the name under which a table of PostgreSQL's catalogue is kept, or "".
func (r *rewriter) catalogueView(schema, name string) string {
	schema, name = strings.ToLower(schema), strings.ToLower(name)
	own, _ := r.inputs.withTable(name)
	switch {
	case !r.options.Serving || schema == "" && own != nil:
		return ""
	case schema == "information_schema":
		name = schema + "_" + name
	case schema != "pg_catalog" && schema != "":
		return ""
	case name == "pg_class" && r.mode.NoEstimates:
		name += "_without_estimates"
	}
	if slices.Contains(catalogueTables, name) && !strings.HasSuffix(name, "_") {
		return name
	}
	if schema != "" {
		r.fail("the catalogue has no table %s", name)
	}
	return ""
}

// listInputs brings the catalogue up to date.
func (e *Engine) listInputs(ctx context.Context) error {
	if !e.options.Serving {
		return nil
	}
	current := e.borrow(nil)
	defer e.giveBack(current...)
	var tables []string
	for _, in := range current {
		add := func(name, stored string, estimates bool, comment string) {
			tables = append(tables, fmt.Sprintf("(%s, '%s', %s, %t, nullif(%s, ''))", sqltext.Literal(name), in.schema, sqltext.Literal(stored), estimates, sqltext.Literal(comment)))
		}
		for name := range in.tables {
			if in.sample == nil {
				add(name, name, false, "")
			} else {
				add(name, name, false, "Only the rows of the sample: weigh them by _weight, or query "+in.name)
			}
		}
		if in.sample != nil {
			add(in.name, in.name+rowsSuffix, true, "A sample: its aggregates estimate those of the whole table")
		}
	}
	err := e.exec(ctx, `CREATE OR REPLACE TABLE strata_catalog.columns_ AS
		SELECT name AS table_, column_name AS name_, column_index::SMALLINT AS place_, data_type AS type_, estimates AS estimates_, remark AS comment_
		FROM (VALUES %s) v(name, place, stored, estimates, remark) JOIN duckdb_columns() ON schema_name = place AND table_name = stored`, strings.Join(tables, ", "))
	if err != nil {
		return err
	}
	return e.listStatuses(ctx)
}

func (e *Engine) listStatuses(ctx context.Context) error {
	current := e.borrow(nil)
	defer e.giveBack(current...)
	if !e.options.Serving || len(current) == 0 {
		return nil
	}
	var rows []string
	moment := func(t time.Time) string { return "TIMESTAMPTZ '" + t.UTC().Format(time.RFC3339Nano) + "'" }
	text := func(s string) string {
		return sqltext.Literal(strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "?"))
	}
	for _, in := range current {
		status := e.statusOf(in)
		rows = append(rows, fmt.Sprintf("(%s, %s, %s, %s, nullif(%s, ''))", text(in.name), text(status.Source), moment(status.Written), moment(in.loaded), text(status.Problem)))
	}
	return e.exec(ctx, "CREATE OR REPLACE TABLE strata_catalog.inputs_ AS FROM (VALUES %s) v(name, source, written, loaded, problem)", strings.Join(rows, ", "))
}

// A Snapshot keeps the inputs as they were for several statements, until it is closed.
type Snapshot struct {
	engine *Engine
	inputs inputs
}

// Snapshot returns one of the present inputs.
func (e *Engine) Snapshot() *Snapshot { return &Snapshot{e, e.borrow(nil)} }

// Close frees the snapshot, which may be nil.
func (s *Snapshot) Close() {
	if s != nil {
		s.engine.giveBack(s.inputs...)
	}
}
