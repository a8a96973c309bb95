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
	// Note, if set, is told why bounds are NULL, once the result is computed.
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
	if _, _, err := e.rewrite(ctx, statement, Mode{}); err != nil {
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
	query, asked, err := e.rewrite(ctx, statement, mode)
	if err != nil {
		return nil, err
	}
	defer e.finish(asked, mode)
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
	query, asked, err := e.rewrite(ctx, c.query, mode)
	if err != nil {
		return err
	}
	if strings.EqualFold(c.kind, "VIEW") {
		e.viewQuestions, asked = append(e.viewQuestions, asked...), nil
	}
	defer e.finish(asked, mode)
	doubtful, err := e.checkDoubts(ctx, query)
	if err != nil {
		return err
	}
	if err := e.exec(ctx, "CREATE %s%s %s AS %s", c.orReplace, c.kind, c.name, query); err != nil {
		return e.explain(ctx, c.query, err)
	}
	e.setDoubts("main", strings.Trim(c.name, `"`), doubtful)
	return nil
}

// Describe returns a query's result without rows.
func (e *Engine) Describe(ctx context.Context, statement string, mode Mode) (*Result, error) {
	query, asked, err := e.rewrite(ctx, statement, mode)
	if err != nil {
		return nil, err
	}
	defer e.finish(asked, mode)
	result, err := e.openResult(query, mode)
	if err != nil {
		return nil, e.explain(ctx, statement, err)
	}
	return result, nil
}

// ParameterTypes returns the type that each of a query's parameters $1, $2... takes from its
// surroundings, or DuckDB's invalid type.
func (e *Engine) ParameterTypes(ctx context.Context, statement string) (types []duckdb.Type, err error) {
	query, asked, err := e.rewrite(ctx, statement, Mode{})
	if err != nil {
		return nil, err
	}
	defer e.finish(asked, Mode{})
	err = e.withConnection(func(connection mapping.Connection) error {
		return withPrepared(connection, query, func(prepared mapping.PreparedStatement) {
			for n := range mapping.NParams(prepared) {
				types = append(types, mapping.ParamType(prepared, n+1))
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
	return errors.New(strings.Join(strings.Fields(message), " "))
}
