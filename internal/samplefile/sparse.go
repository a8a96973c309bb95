package samplefile

import (
	"io"
	"strconv"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows/jsonl"
	"example.com/strata/rows/parquet"
	"example.com/strata/stratify"
)

// writeSparse writes a sample of JSON with many keys in a typed format, without holding its nulls.
func writeSparse(w io.Writer, sample *stratify.Sample, format Format) error {
	first := len(sample.Schema.Columns)
	sparse, err := table.NewSparse(sample.SampleSchema(), len(sample.Rows), func(dst []byte, i int) []byte {
		row := &sample.Rows[i]
		dst = append(dst, row.Text...)
		dst = table.AppendCell(dst, first, strconv.AppendInt(nil, int64(row.Stratum)+1, 10))
		dst = table.AppendCell(dst, first+1, strconv.AppendInt(nil, sample.Strata[row.Stratum].Rows, 10))
		return table.AppendCell(dst, first+2, encode.Float(nil, row.Weight, 64))
	})
	switch {
	case err != nil:
		return err
	case format == Parquet:
		return parquet.WriteSparse(w, sparse)
	case format == JSONLines:
		return parallel.Write(w, sparse.Len(), func(dst []byte, from, to int) []byte { return jsonl.AppendSparse(dst, sparse, from, to) })
	}
	return writeRecords(w, sparse.Schema, sparse.Records(), format)
}
