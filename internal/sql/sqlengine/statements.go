//go:build cgo

package sqlengine

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// A Mode says how a query treats samples, and what its result is for.
type Mode struct {
	// Intervals adds the bounds of each estimate that the query selects.
	Intervals bool
	// NoEstimates refuses a sample's own name, for a client that may aggregate by itself.
	NoEstimates bool
	// Arrow says that the result is to be read as records, and not as text.
	Arrow bool
	// Snapshot, if set, has the inputs to read in place of the newest.
	Snapshot *Snapshot
	// TimeZone is the one in which days begin and times are written. It is UTC if empty.
	TimeZone string
	// Note, if set, is told why bounds are missing or an input is old, once the result is computed.
	Note func(text string)
}

// A creation is a statement CREATE TABLE or VIEW ... AS.
type creation struct {
	orReplace, kind, name, query string
}

var createAs = regexp.MustCompile(`(?is)^CREATE\s+(OR\s+REPLACE\s+)?(?:TEMP\s+|TEMPORARY\s+)?(TABLE|VIEW)\s+(\w+|"[^"]+")\s+AS\b\s*(.*)$`)

func parseCreation(statement string) (c creation, ok bool) {
	parts := createAs.FindStringSubmatch(statement)
	if parts == nil {
		return c, false
	}
	return creation{orReplace: parts[1], kind: parts[2], name: parts[3], query: parts[4]}, true
}

// HasResult is false for a statement that creates a table or a view.
func HasResult(statement string) bool { return !createAs.MatchString(statement) }

// Check parses a statement, with the SQL inside it, without needing any table. Once any statement
// has been checked, tables that are added get only the columns that those statements can see.
func (e *Engine) Check(ctx context.Context, statement string) error {
	if c, ok := parseCreation(statement); ok {
		statement = c.query
	}
	r := e.newRewriter(ctx, Mode{})
	defer r.finish()
	if _, err := r.rewrite(statement); err != nil {
		return err
	}
	tree, err := e.parse(ctx, statement)
	e.usage.add(tree)
	return err
}

// Run runs one statement. Unless the engine is serving, that may be CREATE TABLE or VIEW ... AS,
// which has a nil result.
func (e *Engine) Run(ctx context.Context, statement string, mode Mode) (*Result, error) {
	if c, ok := parseCreation(statement); ok && !e.options.Serving {
		return nil, e.create(ctx, c, mode)
	}
	r := e.newRewriter(ctx, mode)
	defer r.finish()
	query, err := r.rewrite(statement)
	if err != nil {
		return nil, err
	}
	result, err := e.openResult(query, mode)
	if err != nil {
		return nil, e.explain(ctx, statement, err)
	}
	if _, err = e.checkDoubts(ctx, query); err != nil {
		result.Close()
		return nil, err
	}
	if err := result.compute(ctx); err != nil {
		result.Close()
		return nil, e.explain(ctx, statement, err)
	}
	return result, nil
}

func (e *Engine) create(ctx context.Context, c creation, mode Mode) error {
	if strings.EqualFold(c.kind, "VIEW") {
		if isOurs, err := e.createView(ctx, c, mode); isOurs || err != nil {
			return err
		}
	}
	r := e.newRewriter(ctx, mode)
	defer r.finish()
	query, err := r.rewrite(c.query)
	if err != nil {
		return err
	}
	doubtful, err := e.checkDoubts(ctx, query)
	if err != nil {
		return err
	}
	if err := e.exec(ctx, "CREATE %s%s %s AS %s", c.orReplace, c.kind, c.name, query); err != nil {
		return e.explain(ctx, c.query, err)
	}
	name := strings.Trim(c.name, `"`)
	e.doubts.set(mainSchema, name, doubtful)
	delete(e.views, strings.ToLower(name))
	if in, _ := r.inputs.withTable(name); in != nil {
		clear(in.tables) // It may have other columns now.
	}
	return nil
}

// Describe returns a query's result without rows.
func (e *Engine) Describe(ctx context.Context, statement string, mode Mode) (*Result, error) {
	r := e.newRewriter(ctx, mode)
	defer r.finish()
	r.isDescribing = true
	query, err := r.rewrite(statement)
	if err != nil {
		return nil, err
	}
	result, err := e.openResult(query, mode)
	if err != nil {
		return nil, e.explain(ctx, statement, err)
	}
	return result, nil
}

// A Parameter has a type, which may be DuckDB's invalid one, or is a list of that.
type Parameter struct {
	Type   duckdb.Type
	IsList bool
}

func parameterOf(prepared mapping.PreparedStatement, number mapping.IdxT) Parameter {
	if kind := mapping.ParamType(prepared, number); kind != duckdb.TYPE_LIST {
		return Parameter{Type: kind}
	}
	list := mapping.ParamLogicalType(prepared, number)
	defer mapping.DestroyLogicalType(&list)
	item := mapping.ListTypeChildType(list)
	defer mapping.DestroyLogicalType(&item)
	return Parameter{mapping.GetTypeId(item), true}
}

// ParameterTypes returns the type that each of a query's parameters $1, $2... takes from its surroundings.
func (e *Engine) ParameterTypes(ctx context.Context, statement string) (types []Parameter, err error) {
	r := e.newRewriter(ctx, Mode{})
	defer r.finish()
	r.isDescribing = true
	query, err := r.rewrite(statement)
	if err != nil {
		return nil, err
	}
	err = e.withConnection(func(connection mapping.Connection) error {
		return withPrepared(connection, query, func(prepared mapping.PreparedStatement) {
			for n := range mapping.NParams(prepared) {
				types = append(types, parameterOf(prepared, n+1))
			}
		})
	})
	if err != nil {
		return nil, e.explain(ctx, statement, err)
	}
	return types, nil
}

func withPrepared(connection mapping.Connection, query string, inspect func(mapping.PreparedStatement)) error {
	var prepared mapping.PreparedStatement
	defer mapping.DestroyPrepare(&prepared)
	if mapping.Prepare(connection, query, &prepared) == mapping.StateError {
		return errors.New(mapping.PrepareError(prepared))
	}
	inspect(prepared)
	return nil
}

// explain drops DuckDB's quotation of the query, which is the rewritten one.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	message, _, _ := strings.Cut(err.Error(), "\n\nLINE ")
	message = strings.Replace(message, "database/sql/driver: API error: ", "", 1) // The driver puts that before our own errors.
	if strings.Contains(message, "bad_alloc") || strings.HasPrefix(message, "Out of Memory") {
		message = "the query needs more memory than -max-memory allows"
	}
	return errors.New(strings.Join(strings.Fields(message), " "))
}
