// Package differential has only tests, which hold expressions to DuckDB. They stand apart so that
// the other tests of expr need no C compiler.
package differential
