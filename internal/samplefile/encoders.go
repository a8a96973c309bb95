package samplefile

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"example.com/strata/rows"
)

// An encoder takes records for one worker. Flushes come one at a time, in the order of the rows.
type encoder interface {
	add(arrow.RecordBatch)
	flush() error
}

type parquetEncoder struct {
	writer  *pqarrow.FileWriter
	records []arrow.RecordBatch
}

func (e *parquetEncoder) add(record arrow.RecordBatch) { e.records = append(e.records, record) }

func (e *parquetEncoder) flush() (err error) {
	for i := 0; i < len(e.records) && err == nil; i++ {
		err = e.writer.WriteBuffered(e.records[i])
	}
	e.records = nil
	return err
}

type jsonEncoder struct {
	w           io.Writer
	lines, text []byte
}

func (e *jsonEncoder) add(record arrow.RecordBatch) {
	openers, isBare := make([][]byte, record.NumCols()), make([]bool, record.NumCols())
	for i, column := range record.Columns() {
		id := column.DataType().ID()
		openers[i] = append(rows.AppendJSONString([]byte{"{,"[min(i, 1)]}, record.ColumnName(i)), ':')
		isBare[i] = id == arrow.BOOL || arrow.IsInteger(id) || arrow.IsDecimal(id) || arrow.IsFloating(id)
	}
	for row := range int(record.NumRows()) {
		for i, column := range record.Columns() {
			e.lines, e.text = append(e.lines, openers[i]...), rows.AppendValue(e.text[:0], column, row)
			switch {
			case len(e.text) == 0: // empty text is null too
				e.lines = append(e.lines, "null"...)
			case isBare[i] && isJSON(e.text):
				e.lines = append(e.lines, e.text...)
			default:
				e.lines = rows.AppendJSONString(e.lines, e.text)
			}
		}
		e.lines = append(e.lines, "}\n"...)
	}
}

func (e *jsonEncoder) flush() error {
	_, err := e.w.Write(e.lines)
	e.lines = e.lines[:0]
	return err
}

// isJSON tells a number or a boolean from NaN and Inf, which JSON lacks.
func isJSON(value []byte) bool { return value[len(value)-1] <= '9' || value[len(value)-1] == 'e' }
