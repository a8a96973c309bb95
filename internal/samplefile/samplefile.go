// Package samplefile writes a sample in the format that its file name asks for.
package samplefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"example.com/strata/internal/base/parallel"
	arrowformat "example.com/strata/rows/arrow"
	"example.com/strata/rows/jsonl"
	"example.com/strata/rows/parquet"
	"example.com/strata/stratify"
)

// DesignName returns the name of the file that holds a sample file's design.
func DesignName(name string) string { return name + ".design.json" }

// A Format is a way to write a sample.
type Format int

// The formats.
const (
	CSV Format = iota
	JSONLines
	Parquet
	ArrowFile
	ArrowStream
)

// IsBinary reports whether the format is anything but text.
func (f Format) IsBinary() bool { return f != CSV && f != JSONLines }

var (
	byName      = map[string]Format{"csv": CSV, "jsonl": JSONLines, "json": JSONLines, "parquet": Parquet, "arrow": ArrowStream}
	byExtension = map[string]Format{
		".csv": CSV, ".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSONLines, ".parquet": Parquet,
		".arrow": ArrowFile, ".feather": ArrowFile, ".arrows": ArrowStream,
	}
	unwritable = []string{".tsv", ".xlsx", ".xls", ".avro", ".orc", ".zip", ".bz2", ".xz"}
)

// IsFileName reports whether a name has the extension of a sample's file.
func IsFileName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	_, isKnown := byExtension[extension]
	return isKnown || extension == ".gz" || extension == ".zst"
}

// FormatOf returns the format that a file's name stands for, or else the one that is asked for by
// its own name. CSV is the default.
func FormatOf(file, asked string) (Format, error) {
	plain := strings.TrimSuffix(strings.TrimSuffix(file, ".gz"), ".zst")
	extension := strings.ToLower(filepath.Ext(plain))
	format, isNamed := byExtension[extension]
	wanted, isKnown := byName[asked]
	switch {
	case asked != "" && !isKnown:
		return 0, fmt.Errorf("the formats are csv, jsonl, parquet and arrow, not %q", asked)
	case slices.Contains(unwritable, extension):
		return 0, fmt.Errorf("cannot write %s files; name the sample .csv, .jsonl, .parquet or .arrow, with .gz or .zst to compress text", extension)
	case !isNamed:
		format = wanted
	case isKnown && wanted != format && (wanted != ArrowStream || format != ArrowFile):
		return 0, fmt.Errorf("a file named %s cannot have the format %s", extension, asked)
	}
	if format == Parquet && plain != file {
		return 0, errors.New("a Parquet file is compressed already; name the sample .parquet")
	}
	return format, nil
}

// Write writes a sample. CSV keeps all text as it was, and the other formats have the columns' types.
func Write(ctx context.Context, w io.Writer, sample *stratify.Sample, format Format) error {
	if format == CSV {
		return sample.WriteCSV(w)
	}
	if sample.Schema.IsSparse() && sample.Schema.Types != nil {
		return writeSparse(w, sample, format)
	}
	records, err := sample.Records(ctx)
	if err != nil {
		return err
	}
	if format == JSONLines {
		return writeJSON(w, records, sample)
	}
	return writeRecords(w, records[0].Schema(), slices.Values(records), format)
}

func writeRecords(w io.Writer, schema *arrow.Schema, records iter.Seq[arrow.Record], format Format) error {
	writer, err := newWriter(w, schema, format)
	if err != nil {
		return err
	}
	for record := range records {
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	return writer.Close()
}

func newWriter(w io.Writer, schema *arrow.Schema, format Format) (arrowformat.Writer, error) {
	switch format {
	case Parquet:
		return parquet.NewWriter(w, schema)
	case ArrowFile:
		return arrowformat.NewFileWriter(w, schema)
	}
	return arrowformat.NewStreamWriter(w, schema), nil
}

func writeJSON(w io.Writer, records []arrow.Record, sample *stratify.Sample) error {
	types := sample.SampleSchema().Types
	for column := range types {
		types[column] = types[column].Lossless()
	}
	for some := range slices.Chunk(records, 4*runtime.GOMAXPROCS(0)) {
		texts := make([][]byte, len(some))
		_ = parallel.ForEach(len(some), func(i int) error {
			texts[i] = jsonl.AppendRecord(nil, some[i], types)
			return nil
		})
		for _, text := range texts {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}
