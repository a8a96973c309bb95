package rows_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/rows"
)

func collect(source rows.Source, query rows.Query, show func(*rows.Batch, int) string) ([]string, *rows.Report, error) {
	return typed.Collect(context.Background(), source, query, show)
}

var wholeRow = typed.WholeRow

// pairs reads the columns k and v as "k=v k=v ...".
func pairs(options rows.Options, paths ...string) (string, *rows.Report, error) {
	files, err := rows.Open(context.Background(), paths, options)
	if err != nil {
		return "", nil, err
	}
	defer files.Close()
	columns, err := rows.Find(context.Background(), files, []string{"k", "v"}, 3)
	if err != nil {
		return "", nil, err
	}
	seen, report, err := collect(files, rows.Query{Text: columns[:1], Numbers: columns[1:], Workers: 3}, func(batch *rows.Batch, row int) string {
		return fmt.Sprintf("%s=%v", batch.Column(0).ValueStr(row), batch.Numbers(0)[row])
	})
	return strings.Join(seen, " "), report, err
}

func encoded(text string, _ error) string { return text }

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestFilesAsTheyAreSavedReadAlike(t *testing.T) {
	const clean = "k,v,note\né,1234.5,x\nb,-2,y\nc,0.25,z\n"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	zstdWriter, _ := zstd.NewWriter(nil)
	for name, text := range map[string]string{
		"clean": clean, "semicolon": replace(",", ";"), "tab": replace(",", "\t"), "pipe": replace(",", "|"),
		"CRLF": replace("\n", "\r\n"), "CR": replace("\n", "\r"), "no last newline": strings.TrimSpace(clean), "BOM": "\ufeff" + clean,
		"sep line":      "sep=:\r\n" + replace(",", ":"),
		"blank lines":   "\n" + replace("\n", "\n\n,,\n  \n"),
		"titles":        "Sales report\nSource:,the ledger\n\n" + clean,
		"padded title":  "Sales report,,\n,,\n" + clean,
		"comments":      "# made on Monday, by hand, twice\n# units: none\n" + clean,
		"trailing":      replace("\n", ",\n"),
		"rows trailing": replace("x\n", "x,\n", "y\n", "y,\n", "z\n", "z,\n"),
		"head trailing": replace("note\n", "note,\n"),
		"spaces":        replace("k,v,", " k , v ,", ",-2,", ", -2 ,"),
		"quotes":        replace("b,-2,y", `"b","-2","a ""long""`+"\nnote\"", "x", `5" pipe`),
		"joined by cat": replace("b,-2", "k,v,note\nb,-2", "c,0", "\ufeffk,v,note\nc,0"),
		"other names":   replace("note", ",a,a", "x", "x,,", "y", "y,,", "z", "z,,"),
		"thousands":     replace("1234.5", `"£1,234.50"`, "-2", "(2)"),
		"decimal comma": replace(",", ";", "1234.5", "1.234,5", "0.25", "0,25"),
		"UTF-16LE":      encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"UTF-16BE":      encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"gzip":          gzipped(clean[:20]) + gzipped(clean[20:]),
		"zstd":          string(zstdWriter.EncodeAll([]byte(clean), nil)),
		"JSON Lines":    `{"k":"\u00e9","v":1234.5}` + "\r\n\n" + `{"x":{"y":[1]},"v":"-2","k":"b"}` + "\n" + `{"k": "c", "v": 25e-2}`,
	} {
		for _, split := range []int64{0, 1, 7} {
			got, _, err := pairs(rows.Options{SplitBytes: split}, testkit.File(t, "in", text))
			if want := "é=1234.5 b=-2 c=0.25"; got != want {
				t.Errorf("%s, split %d: got %q, %v", name, split, got, err)
			}
		}
	}
}

func TestOptionsAndConventions(t *testing.T) {
	late := strings.Repeat("a;1.234\n", 300)
	for name, c := range map[string]struct {
		text    string
		options rows.Options
		want    string
	}{
		"missing":            {"k,v\na,\nb,NA\nc,N/A\nd,null\ne,NaN\n,1\n", rows.Options{}, "a=NaN b=NaN c=NaN d=NaN e=NaN =1"},
		"more missing":       {"k,v\na,-9999\nb,-9999.0\nc,?\nd,1\n", rows.Options{Rules: rows.Rules{Missing: []string{"-9999", "?"}}}, "a=NaN b=NaN c=NaN d=1"},
		"given comma":        {"k;v\na;1,234\n", rows.Options{Rules: rows.Rules{Decimal: ","}}, "a=1.234"},
		"given point":        {"k;v\na;1,234\n", rows.Options{Rules: rows.Rules{Decimal: "."}}, "a=1234"},
		"plain CSV":          {"k,v\na,1.234\n", rows.Options{}, "a=1.234"},
		"other column":       {"k\tv\tw\na\t1.234\t0.5\n", rows.Options{}, "a=1.234"},
		"markers at the top": {"k,v,\na,-,x\n\nb,none,x\nc,1,y\nd,2,y\ne,3,y\n", rows.Options{Rules: rows.Rules{Missing: []string{"-", "none"}}}, "a=NaN b=NaN c=1 d=2 e=3"},
		"names alone":        {"a,1\nb,2\n", rows.Options{Columns: []string{"k", "v"}}, "a=1 b=2"},
		"late evidence":      {"k;v\n" + late + "b;0,5\n", rows.Options{SplitBytes: 100}, strings.Repeat("a=1234 ", 300) + "b=0.5"},
		"no header":          {"a,1\nb,2\n", rows.Options{Header: new(false), Columns: []string{"k", "v"}}, "a=1 b=2"},
		"skip rows":          {"\"open\nx,y\nk,v\na,1\n", rows.Options{SkipRows: new(2)}, "a=1"},
		"skip footer":        {"k,v,w\na,1,x\nTotal,1,\n\nSource: us\n\n", rows.Options{SkipFooter: new(2)}, "a=1"},
		"keep total":         {"k,v,w\na,1,x\nTotal,1,\n", rows.Options{SkipFooter: new(0)}, "a=1 Total=1"},
		"encoding":           {encoded(charmap.Windows1252.NewEncoder().String("k,v\né€,£1\n")), rows.Options{Encoding: "windows-1252"}, "é€=1"},
		"case":               {"K,V\na,1\n", rows.Options{}, "a=1"},
		"exact case first":   {"K,k,v\nx,a,1\n", rows.Options{}, "a=1"},
		"skip bad":           {"k,v\na,1\nb\nc,x\n\"d\"d,1\ne,2\nf,3\n", rows.Options{Rules: rows.Rules{SkipBad: true}}, "a=1 e=2 f=3"},
		"late JSON key":      {strings.Repeat(`{"k":"a"}`+"\n", 250) + `{"k":"b","v":1}`, rows.Options{}, strings.Repeat("a=NaN ", 250) + "b=1"},
		"very long row":      {"k,v,w\na,1,\"" + strings.Repeat("line\n", 200_000) + "\"\nb,2,\n", rows.Options{}, "a=1 b=2"},
		"years name things":  {"Title\nk,2019,v\na,5,1\nb,6,2\n", rows.Options{}, "a=1 b=2"},
	} {
		if got, _, err := pairs(c.options, testkit.File(t, "in", c.text)); got != c.want {
			t.Errorf("%s: got %.200q, %v", name, got, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	small := rows.Rules{MaxRowBytes: 5000, MaxColumns: 4, MaxDepth: 2}
	good := "k,v\n" + strings.Repeat("a,1\n", 2000)
	for text, want := range map[string][]string{
		"":                                     {"no rows"},
		"k,v\na,1\nb,2,3\nc,4\n":               {"in, line 3", "expected 2 fields but found 3", `"b,2,3"`},
		"k,v\r\n\"a\r\nb\",1\r\nc,x\r\n":       {"line 4", `column "v"`, `"x" is not a number`},
		"k,v\na,Inf\n":                         {"line 2", `"Inf" is not a number`},
		"k,v\na,1\nb,\"2\n":                    {"line 3", "never closed"},
		"k,v\n\"a\"b,1\n":                      {"line 2", "closing quote"},
		good + "b,x\n" + good:                  {"line 2002", `"x"`},
		good + "\"" + good + good:              {"line 2002", "never closed"},
		good + "\"" + strings.Repeat(good, 40): {"line 2002", "-max-row-bytes"},
		good + "\xe9,1\n":                      {"line 2002", "-encoding"},
		"k\x00,\x00v\x00\n\x00":                {"-encoding utf-16le"},
		"k;v\na;1,234\nb;5\n":                  {`"1,234"`, "line 2", "-decimal"},
		"k\tv\na\t1.234\n":                     {"ambiguous", "-decimal"},
		"k;v\na;1,5\nb;2.5\n":                  {"mixes decimal marks", "line 2", "line 3"},
		"k\tids\tv\na\t1,2\t1.234\n":           {"ambiguous", "-decimal"},
		"k;day;v\na;01.02;1.234\n":             {"ambiguous", "-decimal"},
		`{"k":1,"v":1.234}` + "\n" + `{"k":1,"v":"2,5"}`: {"looks like a fraction", "line 2"},
		"k,v\na,£1\nb,$2\n":                              {"mixes currencies"},
		"k,value\na,1\n":                                 {`no column "v"`, `did you mean "value"`, `"k", "value"`},
		"k,v,v\na,1,2\n":                                 {"v_1", "v_2"},
		"a,1.5\nb,2.5\n":                                 {"looks like data", "-header-exists 0"},
		"k,v,w\na,1,x\n,1,Total\n":                       {"looks like a total", "-totals skip"},
		"k,v;w\na,b;c\n":                                 {"-delimiter"},
		"k,v,a,b,c\na,1,2,3,4\n":                         {"-max-columns"},
		"PK\x03\x04....":                                 {"Excel"},
		gzipped(good)[:40]:                               {"cut short"},
		`{"k":1,"v":2}` + "\n{\"k\":1,}":                 {"line 2", "invalid JSON"},
		`{"k":1,"v":2,"v":3}`:                            {"twice"},
		`{"k":1,"v":2}` + "\n" + `{"k":[[[1]]]}`:         {"line 2", "-max-depth"},
		`{"k":1,"v":2}` + "\n" + `{"a":1,"b":1,"c":1}`:   {"-max-columns"},
	} {
		for _, split := range []int64{0, 50} {
			_, _, err := pairs(rows.Options{Rules: small, SplitBytes: split}, testkit.File(t, "in", text))
			t.Run(want[0], func(t *testing.T) { testkit.Fails(t, err, want...) })
		}
	}
}

func TestSeveralFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.csv": "k,v\na,1\n", "b.csv": "v;k\n2;b\n", "c.csv": "", "d.txt": "j,w\nd,4\n"} {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if got, _, err := pairs(rows.Options{}, filepath.Join(dir, "*.csv")); got != "a=1 b=2" {
		t.Errorf("got %q, %v", got, err)
	}
	_, _, err := pairs(rows.Options{}, filepath.Join(dir, "*"))
	testkit.Fails(t, err, "d.txt", `lacks the column "k"`)
	testkit.Check(t, os.Symlink(filepath.Join(dir, "a.csv"), filepath.Join(dir, "soft")))
	testkit.Check(t, os.Link(filepath.Join(dir, "b.csv"), filepath.Join(dir, "hard")))
	if got, _, err := pairs(rows.Options{}, filepath.Join(dir, "a.csv"), filepath.Join(dir, "*.csv"), filepath.Join(dir, "soft"), filepath.Join(dir, "hard")); got != "a=1 b=2" {
		t.Errorf("files that are named twice give %q, %v", got, err)
	}
	_, _, err = pairs(rows.Options{}, testkit.File(t, "de", "k;v\na;2,5\n"), testkit.File(t, "en", "k,v\nb,1.234\n"))
	testkit.Fails(t, err, "ambiguous")
}

func TestAnySplitsAndWorkersGiveTheRowsThatWereWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	pieces := []string{"a", "é", ",", "\n", "\r\n", `"`, "1,2,3\n", strings.Repeat("x", 70)}
	for range 150 {
		var file bytes.Buffer
		var want []string
		w := csv.NewWriter(&file)
		_ = w.Write([]string{"a", "b", "c"})
		for row := range 1 + random.IntN(300) {
			record := []string{"r", "", ""}
			for range random.IntN(6) {
				record[random.IntN(3)] += pieces[random.IntN(len(pieces))]
			}
			_ = w.Write(record)
			want = append(want, fmt.Sprintf("%d %s %s", row, record[1], encode.Record(nil, record)))
		}
		w.Flush()
		options := rows.Options{SplitBytes: 1 + random.Int64N(1<<random.IntN(12)), SkipRows: new(0), Delimiter: ','}
		files, err := rows.Open(t.Context(), []string{testkit.File(t, "in", file.String())}, options)
		testkit.Check(t, err)
		got, _, err := collect(files, rows.Query{Text: []int{1}, Workers: 1 + random.IntN(5)}, func(batch *rows.Batch, row int) string {
			return fmt.Sprintf("%d %s %s", batch.Positions()[row], batch.Column(0).ValueStr(row), wholeRow(batch, row))
		})
		if files.Close(); !reflect.DeepEqual(got, want) {
			t.Fatalf("splits of %d: %v\n got %q\nwant %q", options.SplitBytes, err, got, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add("Title\n\nk;v\n\"a\n\";1,5\n;\nb;2;\n", uint8(3))
	f.Add(`{"k":{"a":1},"v":"\n"}`+"\n{}", uint8(1))
	f.Fuzz(func(t *testing.T, text string, split uint8) {
		path := testkit.File(t, "in", text)
		skip := rows.Rules{SkipBad: true}
		want, wantReport, wantErr := pairs(rows.Options{Rules: skip}, path)
		got, report, err := pairs(rows.Options{Rules: skip, SplitBytes: int64(split) + 1}, path)
		if got != want || (err == nil) != (wantErr == nil) || err == nil && (report.Blank != wantReport.Blank || report.Bad != wantReport.Bad) {
			t.Fatalf("in splits %q, %+v, %v; whole %q, %+v, %v", got, report, err, want, wantReport, wantErr)
		}
	})
}

func TestSkippedRowsAreCountedAndKeptInOrder(t *testing.T) {
	path := testkit.File(t, "in", "k,v\n"+strings.Repeat("a,1\n\nb\n,\nc,x\n", 100))
	files, err := rows.Open(t.Context(), []string{path}, rows.Options{SplitBytes: 30, Rules: rows.Rules{SkipBad: true, MaxBadShare: 0.7}})
	testkit.Check(t, err)
	defer files.Close()
	var got, want []string
	report, err := rows.Scan(t.Context(), files, rows.Query{Numbers: []int{1}, Workers: 4, Reject: func(bad *rows.RowError) error {
		got = append(got, bad.Where+" "+bad.Row)
		return nil
	}})
	testkit.Check(t, err)
	for i := range 100 {
		want = append(want, fmt.Sprintf("%s, line %d b", path, 4+5*i), fmt.Sprintf("%s, line %d c,x", path, 6+5*i))
	}
	if report.Rows != 100 || report.Blank != 200 || report.Bad != 200 || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v\n%q", report, got)
	}
}

func TestOneMessageCannotSpoilTheNext(t *testing.T) {
	sent := []string{"a,1\r\n", `"open,2`, `b",3`, "", "c,4\nd,5", "\xff,6", "\"e\ne\",7", "f"}
	schema := &rows.Schema{Format: table.CSV, Columns: []string{"k", "v"}, Rules: rows.Rules{SkipBad: true, MaxBadShare: 1}}
	source := messages.NewMemory(schema, len(sent), func(dst []byte, i int) []byte { return append(dst, sent[i]...) })
	got, report, err := collect(source, rows.Query{}, func(batch *rows.Batch, row int) string {
		return fmt.Sprint(batch.Positions()[row], " ", wholeRow(batch, row))
	})
	if want := []string{"0 a,1", `2 "b""",3`, "6 \"e\ne\",7"}; !reflect.DeepEqual(got, want) || report.Bad != 4 || report.Blank != 1 {
		t.Errorf("got %q, %+v, %v", got, report, err)
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	const count = 200_000
	files, err := rows.Open(t.Context(), []string{testkit.File(t, "in", "k,v\n"+strings.Repeat("\"a \"\"b\"\"\",1.5\nc,NA\n", count/2))}, rows.Options{})
	testkit.Check(t, err)
	defer files.Close()
	allocations := testing.AllocsPerRun(1, func() {
		_, err := rows.Scan(t.Context(), files, rows.Query{Text: []int{0}, Numbers: []int{1}, Workers: 1})
		testkit.Check(t, err)
	})
	if allocations > count/50 {
		t.Errorf("%v allocations for %d rows", allocations, count)
	}
}

func TestConformanceSets(t *testing.T) {
	// The documented departures: blank lines are not rows, and a bare quote is text.
	departs := map[string]bool{"all-empty": true, "empty-one-column": true, "bad-unescaped-quote": true,
		"bad-header-wrong-header": true} // and that one is wrong only for a reader that expects certain names
	paths, _ := filepath.Glob(filepath.Join(testkit.Outside(t, "conformance"), "*", "csv*", "*.csv"))
	if len(paths) < 30 {
		t.Fatalf("only %d cases", len(paths))
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".csv")
		if departs[name] {
			continue
		}
		var got []string
		files, err := rows.Open(t.Context(), []string{path}, rows.Options{})
		if err == nil {
			got, _, err = collect(files, rows.Query{}, wholeRow)
			files.Close()
		}
		if strings.HasPrefix(name, "bad-") || err != nil {
			if strings.HasPrefix(name, "bad-") == (err == nil) {
				t.Errorf("%s: the error is %v", name, err)
			}
			continue
		}
		var expected []any
		testkit.ReadJSON(t, filepath.Join(filepath.Dir(path), "..", "json", name+".json"), &expected)
		want := []string{}
		for _, record := range expected {
			var fields []string
			for i, column := range files.Schema().Columns {
				if object, ok := record.(map[string]any); ok {
					fields = append(fields, object[column].(string))
				} else {
					fields = append(fields, record.([]any)[i].(string))
				}
			}
			if line := string(encode.Record(nil, fields)); line != strings.Join(files.Schema().Columns, ",") {
				want = append(want, line)
			}
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
