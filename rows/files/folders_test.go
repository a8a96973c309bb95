package files_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	arrowformat "example.com/strata/rows/arrow"
	"example.com/strata/rows/csv"
	"example.com/strata/rows/files"
	"example.com/strata/rows/jsonl"
	"example.com/strata/rows/parquet"
)

// enterFolder makes a new folder with some files the working directory.
func enterFolder(t *testing.T, contents map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range contents {
		testkit.Check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		testkit.Check(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func openAny(t *testing.T, options table.Options, paths ...string) (*files.Table, error) {
	source, err := files.Open(t.Context(), paths, options, parquet.Open, arrowformat.Open, jsonl.Open, csv.Open)
	if err == nil {
		t.Cleanup(source.Close)
	}
	return source, err
}

func TestWhatFoldersAndGlobsList(t *testing.T) {
	contents := map[string]string{}
	for _, name := range strings.Fields("t/a.csv t/_b.csv t/.c.csv t/_SUCCESS t/_metadata t/_temporary/d.csv t/_k=1/e.csv t/x/y/f.csv t/x/g.txt t/[h].csv") {
		contents[name] = ""
	}
	enterFolder(t, contents)
	for paths, want := range map[string]string{
		"t":                           "t/[h].csv t/_k=1/e.csv t/a.csv t/x/g.txt t/x/y/f.csv",
		"t/*.csv":                     "t/[h].csv t/_b.csv t/a.csv",
		"t/*/*.csv":                   "t/_k=1/e.csv",
		"t/x*":                        "t/x/g.txt t/x/y/f.csv",
		"**/?.csv":                    "t/_k=1/e.csv t/a.csv t/x/y/f.csv",
		"t/x/** t/.*":                 "t/x/g.txt t/x/y/f.csv t/.c.csv",
		"t/[h].csv":                   "t/[h].csv",
		"t/_SUCCESS t/_b.csv t/a.csv": "t/_b.csv t/a.csv",
	} {
		got, err := files.Expand(strings.Fields(paths))
		if filepath.ToSlash(strings.Join(got, " ")) != want {
			t.Errorf("%s gives %q, %v", paths, got, err)
		}
	}
	testkit.Check(t, os.Symlink("..", "t/x/up"))
	_, err := files.Expand([]string{"t"})
	testkit.Fails(t, err, "leads back")
}

func TestPartitionsHaveTypes(t *testing.T) {
	for values, want := range map[string]string{
		"1 -20 __HIVE_DEFAULT_PARTITION__": "integer 1|-20|null",
		"01 10":                            "text 01|10",
		"1.5 1.50":                         "text 1.5|1.50",
		"2026-01-31 NULL ":                 "date 2026-01-31|null|null",
		"2026-01-31%2010%3A00%3A00":        "timestamp 2026-01-31 10:00:00",
		"true false":                       "boolean true|false",
		"NA a%2Fb+%C3%A9 100% a=b ":        "text NA|a/b+é|100%|a=b|",
	} {
		var paths, got []string
		contents := map[string]string{}
		for text := range strings.SplitSeq(values, " ") {
			paths = append(paths, "k=outer/k="+text+"/a=b.csv")
			contents[paths[len(paths)-1]] = ""
		}
		enterFolder(t, contents)
		entries, err := files.List(t.Context(), paths, table.Options{})
		testkit.Check(t, err)
		for _, entry := range entries {
			for _, p := range entry.Partitions {
				got = append(got, map[bool]string{true: "null", false: p.Value}[p.IsNull])
			}
		}
		if text := entries[0].Partitions[0].Type.String() + " " + strings.Join(got, "|"); text != want {
			t.Errorf("%s gives %s", values, text)
		}
	}
}

// write returns a file of one row, whose columns hold the lengths of their names.
func write(t *testing.T, format string, columns []string) string {
	var fields []arrow.Field
	var texts, members []string
	for _, name := range columns {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int32})
		texts, members = append(texts, fmt.Sprint(len(name))), append(members, fmt.Sprintf("%q:%d", name, len(name)))
	}
	object := "{" + strings.Join(members, ",") + "}\n"
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader("["+object+"]"))
	testkit.Check(t, err)
	var data bytes.Buffer
	var writer arrowformat.Writer
	switch format {
	case "csv":
		return strings.Join(columns, ",") + "\n" + strings.Join(texts, ",") + "\n"
	case "jsonl":
		return object
	case "arrow":
		writer, err = arrowformat.NewFileWriter(&data, record.Schema())
	default:
		writer, err = parquet.NewWriter(&data, record.Schema())
	}
	testkit.Check(t, errors.Join(err, writer.Write(record), writer.Close()))
	return data.String()
}

func TestFilesAreJoinedByName(t *testing.T) {
	typed.ForSeeds(t, 40, func(t *testing.T, random *rand.Rand) {
		format := []string{"csv", "jsonl", "arrow", "parquet"}[random.IntN(4)]
		contents, cells := map[string]string{}, []map[string]string{}
		for file := range 4 {
			columns := append([]string{"a"}, slices.DeleteFunc([]string{"bb", "ccc", "dddd"}, func(string) bool { return random.IntN(3) == 0 })...)
			random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
			contents[fmt.Sprintf("t/day=2026-01-0%d/city=x,y/part", file+1)] = write(t, format, columns)
			cells = append(cells, map[string]string{"day": fmt.Sprint("2026-01-0", file+1), "city": `"x,y"`})
			for _, name := range columns {
				cells[file][name] = fmt.Sprint(len(name))
			}
		}
		enterFolder(t, contents)
		source, err := openAny(t, table.Options{}, "t")
		testkit.Check(t, err)
		types, err := table.Types(t.Context(), source, table.Query{Infer: table.AllColumns})
		testkit.Check(t, err)
		names := source.Schema().Columns
		var want []string
		for _, row := range cells {
			var fields []string
			for _, name := range names {
				fields = append(fields, row[name])
				delete(row, name)
			}
			want = append(want, strings.Join(fields, ",")+strings.Repeat(" and more", len(row)))
		}
		checkLines(t, source, want)
		day := slices.Index(names, "day")
		keys, _, err := typed.Collect(t.Context(), source, table.Query{Key: []int{day}}, func(batch *table.Batch, _ int) string {
			_, key := batch.Keys()
			return string(key)
		})
		if err != nil || keys[3] != "2026-01-04" || types[day].String() != "date" {
			t.Errorf("%s: the days are %q, of type %s, %v", format, keys, types[day], err)
		}
	})
}

func TestAKeyThatAFileLacksNamesTheFile(t *testing.T) {
	enterFolder(t, map[string]string{"t/a.csv": "k,v\na,1\n", "t/b.csv": "K,w\nb,2\n", "t/c.csv": "k\n"})
	source, err := openAny(t, table.Options{}, "t")
	testkit.Check(t, err)
	checkLines(t, source, []string{"a,1,", "b,,2"})
	if gaps := fmt.Sprint(source.Gaps()); gaps != "[{v 1 t/b.csv} {w 1 t/a.csv}]" {
		t.Errorf("the gaps are %s", gaps)
	}
	_, err = table.FindInAll(t.Context(), source, []string{"k", "v"}, 1)
	testkit.Fails(t, err, `t/b.csv: it lacks the column "v"`)
	_, err = table.FindInAll(t.Context(), open(t, "t/b.csv"), []string{"v"}, 1)
	testkit.Fails(t, err, `t/b.csv: no column "v"`)
}

func TestAFilesOwnColumnCountsBeforeItsPath(t *testing.T) {
	enterFolder(t, map[string]string{"bb=7/1": write(t, "parquet", []string{"bb", "a"}), "bb=8/2": write(t, "parquet", []string{"a"}), "bb=x/3": write(t, "parquet", []string{"a"})})
	source, err := openAny(t, table.Options{}, "bb=7", "bb=8")
	testkit.Check(t, err)
	checkLines(t, source, []string{"2,1", "8,1"})
	_, err = openAny(t, table.Options{}, ".")
	testkit.Fails(t, err, "bb=x/3", `"x", but that is integer`)
	source, err = openAny(t, table.Options{NoPathColumns: true}, "bb=8")
	testkit.Check(t, err)
	checkLines(t, source, []string{"1"})
}

func TestRenamingAPartitionChangesTheFingerprint(t *testing.T) {
	enterFolder(t, map[string]string{"day=1/a.csv": "k,v\na,1\n"})
	before, err := table.Scan(t.Context(), open(t, "."), table.Query{})
	testkit.Check(t, errors.Join(err, os.Rename("day=1", "day=2")))
	if after, err := table.Scan(t.Context(), open(t, "."), table.Query{}); err != nil || after.Fingerprint == before.Fingerprint {
		t.Errorf("the fingerprint stays, %v", err)
	}
}

func TestManagedTablesAreRefused(t *testing.T) {
	data := write(t, "parquet", []string{"a"})
	for sign, want := range map[string]string{"_delta_log/0.json": "Delta", "metadata/v1.metadata.json": "Iceberg", ".hoodie/hoodie.properties": "Hudi"} {
		enterFolder(t, map[string]string{"t/" + sign: "{}", "t/data/a.parquet": data, "t/data/b.parquet": data})
		for _, paths := range []string{".", "t", "t/data", "t/*/*.parquet", "**/a.parquet", "t/data/a.parquet t/data/b.parquet"} {
			_, err := openAny(t, table.Options{LiveFiles: !strings.Contains(paths, " ")}, strings.Fields(paths)...)
			testkit.Fails(t, err, want+" table", "-live-files")
		}
		source, err := openAny(t, table.Options{LiveFiles: true}, "t/data/b.parquet")
		testkit.Check(t, err)
		checkLines(t, source, []string{"1"})
	}
}

func TestAnEntryIsOneVersionOfItsFile(t *testing.T) {
	path := testkit.File(t, "a.csv", "k,v\na,1\n")
	entries, err := files.List(t.Context(), []string{path}, table.Options{})
	testkit.Check(t, err)
	raw, err := entries[0].Open(t.Context())
	testkit.Check(t, err)
	defer func() { testkit.Check(t, raw.Close()) }()
	buffer := make([]byte, 3)
	testkit.Check(t, entries[0].ReadAt(t.Context(), buffer, 4))
	testkit.Contains(t, string(buffer), "a,1")
	testkit.Check(t, os.WriteFile(path, []byte("k,v\na,12\n"), 0o600))
	_, whileRead := io.ReadAll(raw)
	_, whenOpened := files.OpenEntries(t.Context(), entries, table.Options{}, csv.Open)
	for _, err := range []error{whileRead, whenOpened, entries[0].ReadAt(t.Context(), buffer, 0)} {
		if !errors.Is(err, table.ErrChanged) {
			t.Errorf("the error is %v", err)
		}
	}
}
