package jsonl_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/rows/files"
	"example.com/strata/rows/jsonl"
)

// open also finds all columns.
func open(t *testing.T, text string, options table.Options) (*files.Table, []table.ColumnType) {
	t.Helper()
	source, err := files.Open(t.Context(), []string{testkit.File(t, "in", text)}, options, jsonl.Open)
	testkit.Check(t, err)
	t.Cleanup(source.Close)
	types, err := table.Types(t.Context(), source, table.Query{Infer: table.AllColumns})
	testkit.Check(t, err)
	return source, types
}

func TestRecordsAreWrittenWithTheirTypes(t *testing.T) {
	typed.ForSeeds(t, 30, func(t *testing.T, random *rand.Rand) {
		made := typed.RandomTable(t, random, 8, 50)
		lines := strings.Split(strings.TrimSuffix(string(jsonl.AppendRecord(nil, made.Record, made.Types)), "\n"), "\n")
		for row, texts := range made.Texts {
			var got map[string]json.RawMessage
			testkit.Check(t, json.Unmarshal([]byte(lines[row]), &got))
			for column, text := range texts {
				want := "null"
				if text != nil {
					want = typed.JSON(&made.Types[column].Type, *text)
				}
				if raw := string(got[made.ColumnName(column)]); raw != want {
					t.Fatalf("a %s is %s, want %s", made.Types[column], raw, want)
				}
			}
		}
	})
}

// randomObjects returns lines with a few of so many keys each, their paths in the order in which
// they come, and each row's text by path.
func randomObjects(random *rand.Rand, keys int) (text string, paths []string, objects []map[string]string) {
	raws := []string{`1`, `-2.50`, `true`, `null`, `""`, `"\u00e9,\n"`, `[1, {"a":2}]`}
	texts := []string{`1`, `-2.50`, `true`, ``, ``, "é,\n", `[1, {"a":2}]`}
	for range 600 {
		object, members := map[string]string{}, []string{}
		for _, key := range random.Perm(keys)[:random.IntN(4)] {
			choice, path := random.IntN(len(raws)), fmt.Sprint("k", key)
			member := fmt.Sprintf(`"%s":%s`, path, raws[choice])
			if key%3 == 0 {
				member, path = fmt.Sprintf(`"%s": {"in":%s}`, path, raws[choice]), path+".in"
			}
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
			object[path], members = texts[choice], append(members, member)
		}
		text += "{" + strings.Join(members, ",") + "}\n"
		objects = append(objects, object)
	}
	return text, paths, objects
}

func TestObjectsGiveTheirValuesWholeOrPacked(t *testing.T) {
	typed.ForSeeds(t, 12, func(t *testing.T, random *rand.Rand) {
		keys := []int{4, 100, 900}[random.IntN(3)]
		text, paths, objects := randomObjects(random, keys)
		source, _ := open(t, text, table.Options{SplitBytes: 100 + random.Int64N(9000)})
		typed.SameLines(t, source.Schema().Columns, paths)
		var want []string
		for _, object := range objects {
			var fields []string
			for _, path := range paths {
				fields = append(fields, object[path])
			}
			want = append(want, string(encode.Record(nil, fields)))
		}
		got, err := typed.Lines(t.Context(), source)
		testkit.Check(t, err)
		typed.SameLines(t, got, want)
		got, _, err = typed.Collect(t.Context(), source, table.Query{}, func(batch *table.Batch, row int) string {
			kept := batch.AppendKept(nil, row)
			if keys == 900 {
				kept = table.AppendUnpacked(nil, kept, len(paths))
			}
			return string(kept)
		})
		testkit.Check(t, err)
		typed.SameLines(t, got, want)
	})
}

func TestALateValueDecidesTheType(t *testing.T) {
	early := strings.Repeat(`{"a":1,"b":1,"c":true,"d":"2024-01-01","e":null}`+"\n", 3000)
	_, types := open(t, early+`{"a":2,"b":0.5,"c":"maybe","e":7,"f":false}`, table.Options{SplitBytes: 5000})
	if got := fmt.Sprint(types); got != "[integer float text date integer boolean]" {
		t.Errorf("the types are %s", got)
	}
}

func TestPythonsInfinityIsAValue(t *testing.T) {
	source, _ := open(t, `{"a":Infinity,"b":[-Infinity,NaN]}`+"\n"+`{"a":-Infinity}`, table.Options{})
	got, err := typed.Lines(t.Context(), source)
	testkit.Check(t, err)
	typed.SameLines(t, got, []string{`Infinity,"[-Infinity,NaN]"`, "-Infinity,"})
}

func TestOtherJSONIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		`[{"a":1}]`: "jq -c '.[]'", "{\n  \"a\": 1\n}": "jq -c . ", "// notes\n{}": `remove the line "// notes"`, "{\"a\":1}\r{\"a\":2}\r": "CR alone",
	} {
		source, err := files.Open(t.Context(), []string{testkit.File(t, "in.json", text)}, table.Options{}, jsonl.Open)
		if err == nil {
			_, err = typed.Lines(t.Context(), source)
			source.Close()
		}
		testkit.Fails(t, err, want)
	}
}
