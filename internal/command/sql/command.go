//go:build cgo

// Package sql is strata-sql.
package sql

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/sql/pgwire"
	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/internal/ui/term"
)

const (
	serveCategory    = "Serving"
	passwordVariable = "STRATA_SQL_PASSWORD"
)

// Command is strata-sql.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "strata-sql", Usage: "SQL over samples, sketches, files and topics",
		UsageText: "strata-sql [-table NAME=FILE] [-topic NAME=TOPIC] [-sample NAME=FILE_OR_TOPIC] ['SQL' | -listen ADDRESS]",
		Description: `Without SQL, it reads a script from standard input. On a sample, aggregates estimate those of the
whole population; NAME_rows has its plain rows. A server loads an input again when it is replaced.

Examples:
  strata sample testdata/population.csv -keys District.Name -aggr Number -M 1000 -out sample.csv
  strata-sql -sample s=sample.csv -intervals 'SELECT "District.Name", avg(Number) FROM s GROUP BY 1 ORDER BY 1'`,
		Flags: slices.Concat(cli.FileFormFlags(), cli.KafkaFlags(), []urfave.Flag{
			&urfave.StringSliceFlag{Name: "table", Usage: "read a file, a glob or saved sketches as a table: `NAME=FILE`"},
			&urfave.StringSliceFlag{Name: "topic", Usage: "read a topic, up to its present end, as a table: `NAME=TOPIC`"},
			&urfave.StringSliceFlag{Name: "sample", Usage: "estimate from what strata sample or pass2 wrote, or a glob of samples of disjoint data: `NAME=FILE_OR_TOPIC`"},
			&urfave.BoolFlag{Name: "intervals", Usage: "add the 95% bounds of each estimate selected", DisableDefaultText: true},
			&urfave.StringFlag{Name: "format", Value: "table", Usage: "print a `table`, csv or json, or write an arrow stream"},
			&urfave.IntFlag{Name: "max-memory", Value: 4096, Usage: "use about `MIB` mebibytes for tables and queries, and as much for sketches"},
			&urfave.StringFlag{Name: "listen", Category: serveCategory, Usage: "speak the PostgreSQL protocol at `ADDRESS`; :PORT is loopback, and any other needs TLS and $" + passwordVariable},
			&urfave.StringFlag{Name: "listen-cert", Category: serveCategory, Usage: "the server's certificate, a PEM `FILE`"},
			&urfave.StringFlag{Name: "listen-key", Category: serveCategory, Usage: "the server's private key, a PEM `FILE`"},
			&urfave.DurationFlag{Name: "timeout", Category: serveCategory, Value: 5 * time.Minute, Usage: "cancel a client's query after this `TIME`"},
			cli.WorkersFlag(),
		}),
		Action: cli.Action(run),
	}
}

func run(job *cli.Job) error {
	serving, format := job.IsSet("listen"), job.String("format")
	if printers[format] == nil {
		job.Refuse("-format takes table, csv, json or arrow")
	}
	if format == arrowFormat && term.IsTerminal(job.App.Writer) {
		job.Refuse("-format arrow is not for a terminal; give it a file or a pipe")
	}
	if job.NArg() > 1 || serving && job.NArg() > 0 {
		job.Refuse("give one argument of SQL, in quotes, or -listen")
	}
	if job.IsSet("rejects") {
		job.Refuse("-rejects is for the commands that read one input; use -bad-rows skip")
	}
	inputs, memory := readInputs(job), int64(job.Positive("max-memory"))<<20
	if err := job.Err(); err != nil {
		return err
	}
	engine, err := sqlengine.New(job.Ctx(), sqlengine.Options{Workers: job.Workers(), MemoryBytes: memory, Serving: serving})
	if err != nil {
		return err
	}
	job.Defer(engine.Close)
	if serving {
		return serve(job, engine, inputs)
	}
	statements, err := readScript(job, engine)
	if err != nil {
		return err
	}
	if err := load(job, engine, inputs); err != nil {
		return err
	}
	for _, statement := range statements {
		if err := answer(job, engine, statement); err != nil {
			return err
		}
	}
	return nil
}

// readScript parses every statement before any input is read.
func readScript(job *cli.Job, engine *sqlengine.Engine) ([]string, error) {
	script := job.Args().First()
	if job.NArg() == 0 {
		text, err := io.ReadAll(job.App.Reader)
		if err != nil {
			return nil, err
		}
		script = strings.TrimPrefix(string(text), "\ufeff")
	}
	statements := sqltext.Statements(script)
	if len(statements) == 0 {
		return nil, cli.Usagef("there is no SQL to run")
	}
	results := 0
	for _, statement := range statements {
		if err := engine.Check(job.Ctx(), statement); err != nil {
			return nil, err
		}
		if sqlengine.HasResult(statement) {
			results++
		}
	}
	if results > 1 && job.String("format") == arrowFormat {
		return nil, cli.Usagef("-format arrow takes one query, since readers stop at the end of the first stream")
	}
	return statements, nil
}

func serve(job *cli.Job, engine *sqlengine.Engine, inputs []*watched) error {
	server := &pgwire.Server{Engine: engine, Password: os.Getenv(passwordVariable), Timeout: job.Duration("timeout"), Intervals: job.Bool("intervals")}
	if job.IsSet("listen-cert") || job.IsSet("listen-key") {
		certificate, err := tls.LoadX509KeyPair(job.String("listen-cert"), job.String("listen-key"))
		if err != nil {
			return err
		}
		server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	address, err := cli.ListenAddress(job.String("listen"))
	if err != nil {
		return err
	}
	if !address.IP.IsLoopback() && (server.TLS == nil || server.Password == "") {
		return cli.Usagef("%s is not loopback, so it needs -listen-cert, -listen-key, and a password in $%s", address, passwordVariable)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	job.Defer(func() { _ = listener.Close() })
	if err := load(job, engine, inputs); err != nil {
		return err
	}
	// DuckDB has its own limit, and the sketches as much again.
	lift, err := engine.LimitProcess(2 * int64(job.Int("max-memory")) << 20)
	if err != nil {
		return err
	}
	job.Defer(lift)
	job.Notes.Printf("Serving the PostgreSQL protocol on %s.", listener.Addr())
	ctx, stop := context.WithCancel(job.Ctx())
	var watcher sync.WaitGroup
	watcher.Go(func() { watch(ctx, job, engine, inputs) })
	defer watcher.Wait()
	defer stop()
	return server.Serve(ctx, listener)
}
