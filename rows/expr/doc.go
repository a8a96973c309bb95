// Package expr has the expressions of filters and derived columns: a subset of SQL with DuckDB's
// meaning, worked out for a batch of rows at a time. docs/expressions.md lists the subset.
//
// [Parse] checks the syntax. [Expressions.Compile] checks names and types, and gives a [Program],
// which asks for its columns as [Vector]s. [Expressions.MayMatch] judges rows by their bounds alone.
//
// Every part of an expression is worked out for every row. A row in which a part has no value, as
// after an overflow, is only marked as failed, and AND, OR, CASE and coalesce drop the mark where
// they do not need that part. So no result depends on the order of the work.
//
// To filter a source, set Filter and Derive in its rows.Options. This package knows no sources.
package expr
