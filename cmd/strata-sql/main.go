//go:build cgo

// Command strata-sql answers SQL over samples, sketches, files and topics, and serves it to
// PostgreSQL clients. It embeds DuckDB, and so is the only command that needs cgo.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/command/sql"
)

func main() { cli.Main(sql.Command()) }
