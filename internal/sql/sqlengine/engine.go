//go:build cgo

// Package sqlengine answers SQL over tables, samples and sketches with an embedded DuckDB.
//
// Inputs are loaded once, by Strata's own reader, into DuckDB's tables. Each query is parsed by
// DuckDB, and its tree rewritten: aggregates over a sample become calls into the stats package,
// and within() and NAME_grouped become subqueries. A sample's own name is no table, so a query
// that the rewriting does not understand fails, and never gives unweighted numbers.
package sqlengine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/internal/sql/sqltext"
)

// Options say how an engine runs.
type Options struct {
	Workers int
	// MemoryBytes bounds DuckDB's memory, beyond which it spills to disk, and again that of sketches.
	MemoryBytes int64
	// Serving makes operators behave as PostgreSQL's do, and hides what is not the clients' business.
	Serving bool
}

// An Engine is one database. After [Engine.Seal] it is safe for concurrent use.
type Engine struct {
	options   Options
	connector *duckdb.Connector
	db        *sql.DB
	// database is the connector's, for the C interface.
	database mapping.Database
	spill    string

	// columns has the columns of each plain table, by its name in lower case.
	columns map[string][]string
	// doubts has those of each table and view, by its name in lower case.
	doubts  map[string]doubts
	samples []*sample
	usage   usage
	// aggregates has the names of all functions that aggregate.
	aggregates func() (map[string]bool, error)
}

// New returns an engine without tables.
func New(ctx context.Context, options Options) (e *Engine, err error) {
	e = &Engine{options: options, columns: map[string][]string{}, doubts: map[string]doubts{}}
	e.aggregates = sync.OnceValues(e.listAggregates)
	if err := e.openDatabase(); err != nil {
		return nil, err
	}
	if e.spill, err = os.MkdirTemp("", "strata-sql-"); err == nil {
		err = e.exec(ctx, "SET threads = %d; SET memory_limit = '%dB'; SET temp_directory = %s; CREATE SCHEMA strata",
			options.Workers, options.MemoryBytes, sqltext.Literal(e.spill))
	}
	if err == nil && options.Serving {
		err = e.exec(ctx, "SET GLOBAL integer_division = true; SET GLOBAL default_null_order = 'postgres'")
	}
	if err == nil {
		err = e.registerFunctions(ctx)
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Engine) openDatabase() (err error) {
	e.connector, err = duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false", nil)
	if err != nil {
		return err
	}
	// The driver shares only a database in a file, so the handle comes from its private field.
	// Reading that by name fails at once if a new version changes it.
	e.database.Ptr = reflect.ValueOf(e.connector).Elem().FieldByName("db").FieldByName("Ptr").UnsafePointer()
	e.db = sql.OpenDB(e.connector)
	return nil
}

func (e *Engine) exec(ctx context.Context, format string, args ...any) error {
	_, err := e.db.ExecContext(ctx, fmt.Sprintf(format, args...))
	return err
}

// Seal cuts the engine off from files and extensions, and fixes its settings.
func (e *Engine) Seal(ctx context.Context) error {
	return e.exec(ctx, "SET enable_external_access = false; SET lock_configuration = true")
}

// Close frees the database.
func (e *Engine) Close() {
	_ = e.db.Close()
	_ = os.RemoveAll(e.spill)
}

// A Result is the rows of a query, which are already computed.
type Result struct {
	Names []string
	// Types are DuckDB's names, such as BIGINT.
	Types []string

	rows driver.Rows
	conn driver.Conn
}

// Next fills row, and returns io.EOF after the last.
func (r *Result) Next(row []driver.Value) error { return r.rows.Next(row) }

// Close frees the result.
func (r *Result) Close() { _, _ = r.rows.Close(), r.conn.Close() }

// A Mode says how a query treats samples.
type Mode struct {
	// Intervals adds the bounds of each estimate that the query selects.
	Intervals bool
	// NoEstimates refuses a sample's own name, for a client that may aggregate by itself.
	NoEstimates bool
}

var createAs = regexp.MustCompile(`(?is)^CREATE\s+(OR\s+REPLACE\s+)?(?:TEMP\s+|TEMPORARY\s+)?(TABLE|VIEW)\s+(\w+|"[^"]+")\s+AS\s+(.*)$`)

// Check parses a statement, with the SQL inside it, without needing any table. Once any statement
// has been checked, tables that are added get only the columns that those statements can see.
func (e *Engine) Check(ctx context.Context, statement string) error {
	if parts := createAs.FindStringSubmatch(statement); parts != nil {
		statement = parts[4]
	}
	if _, err := e.rewrite(ctx, statement, Mode{}); err != nil {
		return err
	}
	tree, err := e.parse(ctx, statement)
	e.usage.add(tree)
	return err
}

// Run runs one statement. Unless the engine is serving, that may be CREATE TABLE or VIEW ... AS,
// which has a nil result.
func (e *Engine) Run(ctx context.Context, statement string, mode Mode) (*Result, error) {
	parts := createAs.FindStringSubmatch(statement)
	if parts == nil || e.options.Serving {
		return e.query(ctx, statement, mode, "%s")
	}
	query, err := e.rewrite(ctx, parts[4], mode)
	if err != nil {
		return nil, err
	}
	if err := e.exec(ctx, "CREATE %s%s %s AS %s", parts[1], parts[2], parts[3], query.text); err != nil {
		return nil, query.explain(ctx, err)
	}
	e.doubts[strings.ToLower(strings.Trim(parts[3], `"`))] = query.doubts
	return nil, nil
}

// Describe returns a query's result without rows.
func (e *Engine) Describe(ctx context.Context, query string, mode Mode) (*Result, error) {
	return e.query(ctx, query, mode, "SELECT * FROM (%s) LIMIT 0")
}

func (e *Engine) query(ctx context.Context, statement string, mode Mode, format string) (*Result, error) {
	query, err := e.rewrite(ctx, statement, mode)
	if err != nil {
		return nil, err
	}
	// The driver's own rows outlive ctx, as a cursor must; database/sql's would not.
	conn, err := e.connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, fmt.Sprintf(format, query.text), nil)
	if err != nil {
		_ = conn.Close()
		return nil, query.explain(ctx, err)
	}
	r := &Result{Names: rows.Columns(), rows: rows, conn: conn}
	for i := range r.Names {
		r.Types = append(r.Types, rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
	}
	return r, nil
}

// explain drops DuckDB's quotation of the query, which is the rewritten one.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	message, _, _ := strings.Cut(err.Error(), "\n\nLINE ")
	return errors.New(strings.Join(strings.Fields(message), " "))
}

// ParameterTypes returns the type that each of a query's parameters $1, $2... takes from its
// surroundings, or DuckDB's invalid type.
func (e *Engine) ParameterTypes(ctx context.Context, statement string) (types []duckdb.Type, err error) {
	query, err := e.rewrite(ctx, statement, Mode{})
	if err != nil {
		return nil, err
	}
	conn, err := e.connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	prepared, err := conn.Prepare(query.text)
	if err != nil {
		return nil, explain(ctx, err)
	}
	defer func() { _ = prepared.Close() }()
	for n := range prepared.NumInput() {
		kind, _ := prepared.(*duckdb.Stmt).ParamType(n + 1)
		types = append(types, kind)
	}
	return types, nil
}

// listAggregates includes the macros that call an aggregate.
func (e *Engine) listAggregates() (map[string]bool, error) {
	var list string
	err := e.db.QueryRow(`
		WITH functions AS MATERIALIZED (FROM duckdb_functions()),
		direct AS (SELECT DISTINCT function_name AS name FROM functions WHERE function_type = 'aggregate')
		SELECT string_agg(name, ' ') FROM (
			FROM direct UNION SELECT function_name FROM functions
			WHERE function_type = 'macro' AND macro_definition NOT ILIKE '%SELECT%'
			AND list_has_any(regexp_extract_all(macro_definition, '(\w+)"?\(', 1), (SELECT list(name) || ['geomean', 'weighted_avg'] FROM direct)))`).Scan(&list)
	names := map[string]bool{}
	for name := range strings.FieldsSeq(list) {
		names[name] = true
	}
	return names, err
}
