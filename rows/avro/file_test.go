package avro_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hamba/avro/v2/ocf"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/internal/testkit/wiretest"
	"example.com/strata/rows"
)

// written returns a file of so many rows from another library, and the rows as CSV.
func written(t testing.TB, count int, options ...ocf.EncoderFunc) (file []byte, lines []string) {
	var buffer bytes.Buffer
	encoder, err := ocf.NewEncoder(record("R", "id 'long'", "note 'string'"), &buffer, options...)
	testkit.Check(t, err)
	for id := range count {
		note := strings.Repeat("\x01", id%40) + "x"
		testkit.Check(t, encoder.Encode(map[string]any{"id": int64(id), "note": note}))
		lines = append(lines, fmt.Sprint(id, ",", note))
	}
	testkit.Check(t, encoder.Close())
	return buffer.Bytes(), lines
}

func read(t testing.TB, file []byte, splitBytes int64) ([]string, error) {
	source, err := rows.Read(t.Context(), bytes.NewReader(file), rows.Options{SplitBytes: splitBytes})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return typed.Lines(t.Context(), source)
}

func TestCodecsBlocksAndSplits(t *testing.T) {
	// The rows hold this marker too.
	marker := ocf.WithSyncBlock([16]byte(bytes.Repeat([]byte{1}, 16)))
	for _, codec := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		for _, blockRows := range []int{7, 2500} {
			file, want := written(t, 3000, ocf.WithCodec(codec), ocf.WithBlockLength(blockRows), marker)
			for _, splitBytes := range []int64{0, 97, 5000} {
				got, err := read(t, file, splitBytes)
				testkit.Check(t, err)
				typed.SameLines(t, got, want)
			}
		}
	}
}

func TestSingleRowsAreFetched(t *testing.T) {
	file, lines := written(t, 5000, ocf.WithCodec(ocf.Snappy), ocf.WithBlockLength(1500))
	source, err := rows.Read(t.Context(), bytes.NewReader(file), rows.Options{SplitBytes: 20_000})
	testkit.Check(t, err)
	defer source.Close()
	var query table.Query
	index := table.NewIndex(source, &query)
	_, err = table.Scan(t.Context(), source, query)
	testkit.Check(t, err)
	positions := []int64{4999, 0, 1023, 1024, 1499, 1500, 3000}
	got, err := index.Fetch(t.Context(), positions, table.Query{})
	testkit.Check(t, err)
	for i, position := range positions {
		wiretest.Equal(t, string(got[i]), lines[position])
	}
}

func TestAFileThatIsCutIsRefusedUnlessABlockEndsThere(t *testing.T) {
	file, _ := written(t, 20, ocf.WithBlockLength(10))
	var counts []int
	for size := len("Obj\x01"); size <= len(file); size++ {
		if lines, err := read(t, file[:size], 50); err == nil {
			counts = append(counts, len(lines))
		} else {
			testkit.Fails(t, err, "Avro file")
		}
	}
	wiretest.Equal(t, fmt.Sprint(counts), "[0 10 20]")
	file, _ = written(t, 20, ocf.WithCodec(ocf.Snappy))
	file[len(file)-17] ^= 1
	_, err := read(t, file, 0)
	testkit.Fails(t, err, "block at byte", "checksum")
	_, err = read(t, bytes.Replace(file, []byte("snappy"), []byte("brotli"), 1), 0)
	testkit.Fails(t, err, `the Avro codec "brotli" cannot be read`)
}

func TestFilesOfAFolderAreJoinedByName(t *testing.T) {
	folder := t.TempDir()
	write := func(path, schema string, row map[string]any) {
		var buffer bytes.Buffer
		encoder, err := ocf.NewEncoder(schema, &buffer)
		testkit.Check(t, err)
		testkit.Check(t, encoder.Encode(row))
		testkit.Check(t, encoder.Close())
		testkit.Check(t, os.MkdirAll(filepath.Join(folder, path), 0o700))
		testkit.Check(t, os.WriteFile(filepath.Join(folder, path, "part.avro"), buffer.Bytes(), 0o600))
	}
	write("day=1", record("R", "a 'int'", "b 'string'"), map[string]any{"a": 1, "b": ""})
	write("day=2", record("R", "c 'boolean'", "a 'double'"), map[string]any{"a": 2.5, "c": true})
	source, err := rows.Open(t.Context(), []string{folder}, rows.Options{})
	testkit.Check(t, err)
	defer source.Close()
	got, err := typed.Lines(t.Context(), source)
	testkit.Check(t, err)
	wiretest.Equal(t, fmt.Sprint(source.Schema().Columns, got), `[a b c day] [1,"",,1 2.5,,true,2]`)
}

// A damaged file gives an error or rows, and the same however it is split.
func FuzzFile(f *testing.F) {
	for _, codec := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		file, _ := written(f, 9, ocf.WithCodec(codec), ocf.WithBlockLength(4))
		f.Add(file[len("Obj\x01"):])
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		file = append([]byte("Obj\x01"), file...)
		whole, err := read(t, file, 0)
		parts, partsErr := read(t, file, 23)
		if (err == nil) != (partsErr == nil) {
			t.Fatalf("whole: %v; in parts: %v", err, partsErr)
		}
		if err == nil {
			typed.SameLines(t, parts, whole)
		}
	})
}
