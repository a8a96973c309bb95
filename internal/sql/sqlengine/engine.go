//go:build cgo

// Package sqlengine answers SQL over tables, samples and sketches with an embedded DuckDB.
//
// Inputs are loaded once, by Strata's own reader, into DuckDB's tables. Each query is parsed by
// DuckDB, and its tree rewritten: within() and NAME_grouped become subqueries, and a sample's rows
// take their weights along, in hidden columns, to the SELECT that aggregates them. Each estimate in
// turn takes along the number of its figure in a ledger, from which the stats package gives bounds.
// A sample's own name is no table, so a query that the rewriting does not understand fails, and
// never gives unweighted numbers.
package sqlengine

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"unsafe"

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
	// parser and formatter turn text into a tree and back, several times for each query.
	parser, formatter *sql.Stmt

	shelf    shelf
	doubts   tableDoubts
	registry registry
	// spellings has the texts of expressions, by their trees.
	spellings memo
	// views has those that read samples, by their names in lower case.
	views map[string]*view
	usage usage
	// aggregates has the names of all functions that aggregate.
	aggregates func() (map[string]bool, error)
}

// New returns an engine without tables.
func New(ctx context.Context, options Options) (e *Engine, err error) {
	e = &Engine{options: options, views: map[string]*view{}, spellings: memo{most: 1000}}
	e.doubts.tables, e.shelf.statuses = map[string][]doubts{}, map[string]Status{}
	e.aggregates = sync.OnceValues(e.listAggregates)
	if err := e.openDatabase(); err != nil {
		return nil, err
	}
	if e.spill, err = os.MkdirTemp("", "strata-sql-"); err == nil {
		err = e.exec(ctx, "SET threads = %d; SET memory_limit = '%dB'; SET temp_directory = %s; CREATE SCHEMA strata",
			options.Workers, options.MemoryBytes, sqltext.Literal(e.spill))
	}
	if err == nil {
		// Otherwise the day of a zoned time would depend on the machine.
		err = e.exec(ctx, "SET GLOBAL TimeZone = 'UTC'")
	}
	if err == nil && options.Serving {
		err = e.prepareToServe(ctx)
	}
	if err == nil {
		err = e.registerFunctions(ctx)
	}
	if err == nil {
		err = e.exec(ctx, "%s", macros)
	}
	if err == nil {
		e.parser, err = e.db.PrepareContext(ctx, "SELECT json_serialize_sql(?::VARCHAR)::VARCHAR")
	}
	if err == nil {
		e.formatter, err = e.db.PrepareContext(ctx, "SELECT json_deserialize_sql(?::VARCHAR::JSON)")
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

// connect opens a connection of DuckDB's C interface, which has what the driver lacks: aggregate
// functions, all types of results, and Arrow data of the version that Strata uses.
func (e *Engine) connect() (connection mapping.Connection, err error) {
	if mapping.Connect(e.database, &connection) == mapping.StateError {
		err = errors.New("DuckDB refuses a connection")
	}
	return connection, err
}

func (e *Engine) withConnection(work func(mapping.Connection) error) error {
	connection, err := e.connect()
	if err != nil {
		return err
	}
	defer mapping.Disconnect(&connection)
	return work(connection)
}

// errorOf frees DuckDB's description of an error, which may be nil.
func errorOf(data unsafe.Pointer) error {
	if data == nil {
		return nil
	}
	described := mapping.ErrorData{Ptr: data}
	defer mapping.DestroyErrorData(&described)
	message := mapping.ErrorDataMessage(described)
	var wrapped struct {
		Message string `json:"exception_message"`
	}
	if json.Unmarshal([]byte(message), &wrapped) == nil && wrapped.Message != "" {
		message = wrapped.Message // Some of DuckDB's functions leave its message in JSON.
	}
	return errors.New(message)
}

func (e *Engine) exec(ctx context.Context, format string, args ...any) error {
	_, err := e.db.ExecContext(ctx, fmt.Sprintf(format, args...))
	return err
}

// Seal cuts the engine off from files and extensions, and fixes its settings.
func (e *Engine) Seal(ctx context.Context) error {
	return e.exec(ctx, "SET enable_external_access = false; SET allowed_configs = ['TimeZone']; SET lock_configuration = true")
}

// Close frees the database.
func (e *Engine) Close() {
	_ = e.db.Close()
	_ = os.RemoveAll(e.spill)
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
