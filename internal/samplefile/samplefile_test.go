package samplefile

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/sampletest"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

func TestANameOrAFlagChoosesTheFormat(t *testing.T) {
	for given, want := range map[[2]string]Format{
		{"", ""}: CSV, {"s.txt", ""}: CSV, {"s.CSV.gz", "csv"}: CSV, {"s.ndjson.zst", ""}: JSONLines, {"-", "jsonl"}: JSONLines,
		{"s.parquet", ""}: Parquet, {"s.bin", "parquet"}: Parquet, {"s.arrow", "arrow"}: ArrowFile, {"s.arrows", ""}: ArrowStream, {"", "arrow"}: ArrowStream,
	} {
		if got, err := FormatOf(given[0], given[1]); got != want || err != nil {
			t.Errorf("%q: got %d and %v, want %d", given, got, err, want)
		}
	}
	for given, want := range map[[2]string]string{
		{"s.xlsx", ""}: "cannot write .xlsx", {"s.tsv.gz", ""}: "cannot write .tsv", {"", "xml"}: `not "xml"`,
		{"s.csv", "parquet"}: "cannot have the format", {"s.parquet.gz", ""}: "compressed already", {"s.zst", "parquet"}: "compressed already",
	} {
		_, err := FormatOf(given[0], given[1])
		testkit.Fails(t, err, want)
	}
}

func drawAll(t *testing.T, data string) *stratify.Sample {
	return sampletest.Draw(t, data, sampletest.Spec("v"), stratify.Budget{Share: 1})
}

func randomSample(t *testing.T, count int) *stratify.Sample {
	random, text := rand.New(rand.NewPCG(1, 1)), []byte("k,v,id,day,flag,note\n")
	for i := range count {
		note := []string{"plain", `"a,""b"""`, "é", "\"two\nlines\""}[random.IntN(4)]
		text = fmt.Appendf(text, "k%d,%d.5,%d,2024-02-%02d,%t,%s\n", random.IntN(4), random.IntN(100), i, 1+random.IntN(29), i%3 == 0, note)
	}
	return drawAll(t, string(text))
}

// A lines state gathers the rows of a source as CSV.
type lines struct{ text []byte }

func (l *lines) Add(batch *rows.Batch) error {
	for row := range int(batch.NumRows()) {
		l.text = append(batch.AppendRow(l.text, row), '\n')
	}
	return nil
}

var formats = []Format{CSV, JSONLines, Parquet, ArrowFile, ArrowStream}

func TestEveryFormatReadsBackInOrder(t *testing.T) {
	sample := randomSample(t, 20_000)
	var csv strings.Builder
	testkit.Check(t, sample.WriteCSV(&csv))
	header, want, _ := strings.Cut(csv.String(), "\n")
	for _, format := range formats {
		var data bytes.Buffer
		testkit.Check(t, Write(t.Context(), &data, sample, format))
		source, err := rows.Read(t.Context(), &data, rows.Options{})
		testkit.Check(t, err)
		states, _, err := rows.Fold(t.Context(), source, rows.Query{Workers: 1}, func() *lines { return &lines{} })
		testkit.Check(t, err)
		if string(states[0].text) != want || strings.Join(source.Schema().Columns, ",") != header {
			t.Errorf("format %d: got %.200q, want %.200q", format, states[0].text, want)
		}
		if source.Schema().Declared != format.IsBinary() {
			t.Errorf("format %d declares types: %t", format, source.Schema().Declared)
		}
		source.Close()
	}
}

func TestJSONHasTheColumnsTypes(t *testing.T) {
	var out strings.Builder
	testkit.Check(t, Write(t.Context(), &out, drawAll(t, "k,v,flag,version\n007,2,true,3.1\n007,NA,false,3.10\n"), JSONLines))
	testkit.Contains(t, out.String(), `{"k":"007","v":2,"flag":true,"version":"3.1",`, `{"k":"007","v":null,"flag":false,"version":"3.10",`)
}

var errFull = errors.New("the disk is full")

// A smallDisk takes only so many bytes.
type smallDisk struct{ room int }

func (d *smallDisk) Write(p []byte) (int, error) {
	if len(p) > d.room {
		return 0, errFull
	}
	d.room -= len(p)
	return len(p), nil
}

func TestAFailedWriteIsAnErrorWhereverItHappens(t *testing.T) {
	sample := randomSample(t, 3000)
	for _, format := range formats {
		var whole bytes.Buffer
		testkit.Check(t, Write(t.Context(), &whole, sample, format))
		for _, room := range []int{0, whole.Len() / 2, whole.Len() - 1} {
			testkit.Fails(t, Write(t.Context(), &smallDisk{room}, sample, format), errFull.Error())
		}
	}
}
