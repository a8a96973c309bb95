//go:build cgo

package sql

import (
	"bufio"
	"database/sql/driver"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	arrowformat "example.com/strata/rows/arrow"
)

var printers = map[string]func(io.Writer, *sqlengine.Result) error{"table": printTable, "csv": printCSV, "json": printJSON}

func eachRow(result *sqlengine.Result, visit func(row []driver.Value) error) error {
	row := make([]driver.Value, len(result.Names))
	for {
		err := result.Next(row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
}

func texts(result *sqlengine.Result, row []driver.Value, null string) []string {
	cells := make([]string, len(row))
	for i, value := range row {
		if cells[i] = null; value != nil {
			cells[i] = sqlengine.Text(value, result.Types[i])
		}
	}
	return cells
}

func printTable(w io.Writer, result *sqlengine.Result) error {
	var lines [][]string
	err := eachRow(result, func(row []driver.Value) error {
		lines = append(lines, texts(result, row, "NULL"))
		return nil
	})
	if err != nil {
		return err
	}
	labels := slices.IndexFunc(append(slices.Clone(result.Types), ""), func(kind string) bool { return kind != "VARCHAR" })
	return term.NewTable(result.Names, labels, lines).Write(w)
}

func printLines(w io.Writer, result *sqlengine.Result, first []byte, appendRow func(dst []byte, row []driver.Value) []byte) error {
	out := bufio.NewWriter(w)
	guarded, line := io.Writer(out), first
	if term.IsTerminal(w) {
		guarded = term.Guard(w)
	}
	_, _ = guarded.Write(line) // a failure comes back with the next write
	err := eachRow(result, func(row []driver.Value) error {
		line = append(appendRow(line[:0], row), '\n')
		_, err := guarded.Write(line)
		return err
	})
	return errors.Join(err, out.Flush())
}

func printCSV(w io.Writer, result *sqlengine.Result) error {
	return printLines(w, result, append(encode.Record(nil, result.Names), '\n'), func(dst []byte, row []driver.Value) []byte {
		return encode.Record(dst, texts(result, row, ""))
	})
}

func printJSON(w io.Writer, result *sqlengine.Result) error {
	names := (&rows.Schema{Columns: result.Names}).Names()
	return printLines(w, result, nil, func(dst []byte, row []driver.Value) []byte {
		opener := byte('{')
		for i, value := range row {
			dst = append(append(encode.JSONString(append(dst, opener), names[i]), ':'), sqlengine.JSON(value, result.Types[i])...)
			opener = ','
		}
		return append(dst, '}')
	})
}

const arrowFormat = "arrow"

// answer runs one statement, and prints its result if it has one.
func answer(job *cli.Job, engine *sqlengine.Engine, statement string) error {
	mode := sqlengine.Mode{Intervals: job.Bool("intervals")}
	if job.String("format") == arrowFormat {
		return answerInArrow(job, engine, statement, mode)
	}
	result, err := engine.Run(job.Ctx(), statement, mode)
	if result == nil {
		return err
	}
	defer result.Close()
	return printers[job.String("format")](job.App.Writer, result)
}

func answerInArrow(job *cli.Job, engine *sqlengine.Engine, statement string, mode sqlengine.Mode) error {
	var writer arrowformat.Writer
	err := engine.RunArrow(job.Ctx(), statement, mode, func(schema *arrow.Schema) func(arrow.Record) error {
		writer = arrowformat.NewStreamWriter(job.App.Writer, schema)
		return writer.Write
	})
	if err != nil || writer == nil {
		return err
	}
	return writer.Close()
}
