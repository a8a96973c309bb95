//go:build cgo

package sql

import (
	"bufio"
	"errors"
	"io"

	"github.com/duckdb/duckdb-go/v2"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
)

const arrowFormat = "arrow"

var printers = map[string]func(*sqlengine.Result, io.Writer) error{
	"table": printTable, "csv": printCSV, "json": printJSON, arrowFormat: (*sqlengine.Result).WriteArrow,
}

// answer runs one statement, and prints its result if it has one.
func answer(job *cli.Job, engine *sqlengine.Engine, statement string) error {
	format := job.String("format")
	mode := sqlengine.Mode{Intervals: job.Bool("intervals"), Arrow: format == arrowFormat}
	mode.Note = func(text string) { job.Notes.Printf("Note: %s.", text) }
	result, err := engine.Run(job.Ctx(), statement, mode)
	if result == nil {
		return err
	}
	defer result.Close()
	return printers[format](result, job.App.Writer)
}

func eachRow(result *sqlengine.Result, visit func() error) error {
	for {
		err := result.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit()
		}
		if err != nil {
			return err
		}
	}
}

func printTable(result *sqlengine.Result, w io.Writer) error {
	var lines [][]string
	err := eachRow(result, func() error {
		cells := make([]string, len(result.Columns))
		for i := range cells {
			cells[i] = "NULL"
			if !result.IsNull(i) {
				cells[i] = string(result.AppendText(nil, i))
			}
		}
		lines = append(lines, cells)
		return nil
	})
	if err != nil {
		return err
	}
	labels := 0
	for labels < len(result.Columns) && result.Columns[labels].Type == duckdb.TYPE_VARCHAR {
		labels++
	}
	return term.NewTable(result.Names(), labels, lines).Write(w)
}

func printLines(result *sqlengine.Result, w io.Writer, header []byte, appendRow func(dst []byte) []byte) error {
	buffered := bufio.NewWriter(w)
	var out io.Writer = buffered
	if term.IsTerminal(w) {
		out = term.Guard(w)
	}
	_, _ = out.Write(header) // A failure comes back with the next write.
	var line []byte
	err := eachRow(result, func() error {
		line = append(appendRow(line[:0]), '\n')
		_, err := out.Write(line)
		return err
	})
	return errors.Join(err, buffered.Flush())
}

func printCSV(result *sqlengine.Result, w io.Writer) error {
	header := append(encode.Record(nil, result.Names()), '\n')
	var text []byte
	return printLines(result, w, header, func(dst []byte) []byte {
		for i := range result.Columns {
			text = result.AppendText(text[:0], i)
			if len(text) == 0 && !result.IsNull(i) {
				dst = append(dst, encode.EmptyText...)
			}
			dst = append(encode.Field(dst, text), ',')
		}
		return encode.EndRecord(dst, 0)
	})
}

func printJSON(result *sqlengine.Result, w io.Writer) error {
	names := (&rows.Schema{Columns: result.Names()}).Names()
	return printLines(result, w, nil, func(dst []byte) []byte {
		dst = append(dst, '{')
		for i, name := range names {
			dst = encode.JSONKey(dst, i, name)
			dst = result.AppendJSON(dst, i)
		}
		return append(dst, '}')
	})
}
