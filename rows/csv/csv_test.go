package csv_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows/csv"
	"example.com/strata/rows/files"
)

// A lister keeps each row as standard CSV, and checks that its fields say the same.
type lister struct {
	t    *testing.T
	rows []string
}

func (l *lister) Add(batch *table.Batch) error {
	for row := range int(batch.NumRows()) {
		var fields []string
		for _, column := range batch.Columns() {
			fields = append(fields, column.ValueStr(row))
		}
		whole := string(batch.AppendRow(nil, row))
		if fromFields := string(encode.Record(nil, fields)); whole != fromFields {
			l.t.Errorf("the row %q has the fields %q", whole, fields)
		}
		l.rows = append(l.rows, whole)
	}
	return nil
}

func list(t *testing.T, source table.Source) ([]string, error) {
	query := table.Query{Workers: 1}
	for column := range source.Schema().Columns {
		query.Text = append(query.Text, column)
	}
	states, _, err := table.Fold(t.Context(), source, query, func() *lister { return &lister{t: t} })
	if err != nil {
		return nil, err
	}
	return states[0].rows, nil
}

func read(t *testing.T, text string, options table.Options) ([]string, error) {
	source, err := files.Read(t.Context(), strings.NewReader(text), options, csv.Open)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return list(t, source)
}

// A writer is how some program writes a field.
type writer struct {
	name    string
	quoting table.Quoting
	write   func(field string) string
}

var writers = []writer{
	{"Spark", table.Quoting{Escape: '\\'}, func(field string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(field) + `"`
	}},
	{"MySQL", table.Quoting{Quote: table.NoQuote, Escape: '\\'}, strings.NewReplacer(`\`, `\\`, ",", `\,`, "\n", "\\\n", "\r", "\\\r").Replace},
	{"Python", table.Quoting{Escape: '\\'}, strings.NewReplacer(`\`, `\\`, ",", `\,`, `"`, `\"`, "\n", "\\\n", "\r", "\\\r").Replace},
	{"no quoting", table.Quoting{Quote: table.NoQuote}, func(field string) string { return field }},
	{"padded", table.Quoting{}, func(field string) string { return `  "` + strings.ReplaceAll(field, `"`, `""`) + `" ` }},
}

// roundTrip writes records of an id and two texts, and expects them back.
func (w writer) roundTrip(t *testing.T, texts []string, split int64) {
	written, want := []string{}, []string{}
	for _, pair := range slices.Collect(slices.Chunk(texts[:len(texts)/2*2], 2)) {
		isBroken := strings.ContainsAny(pair[0]+pair[1], "\r\n")
		// Only the first rows can show that a padded quote may span lines.
		if w.name == "no quoting" && (isBroken || strings.Contains(pair[0]+pair[1], ",")) || w.name == "padded" && isBroken && len(want) < 200 {
			continue
		}
		written = append(written, "r,"+w.write(pair[0])+","+w.write(pair[1]))
		want = append(want, string(encode.Record(nil, []string{"r", pair[0], pair[1]})))
	}
	options := table.Options{Delimiter: ',', Quoting: w.quoting, SkipRows: new(0), SplitBytes: split, Totals: table.KeepTotals}
	options.Types = map[string]value.Type{"b": value.TextType, "c": value.TextType}
	got, err := read(t, "a,b,c\r\n"+strings.Join(written, "\r\n")+"\r\n", options)
	if !slices.Equal(got, want) {
		t.Fatalf("%s, splits of %d: %v\n got %q\nwant %q", w.name, split, err, got, want)
	}
	if w.name == "padded" || len(written) == 0 || strings.ContainsAny(strings.Join(texts, ""), "\r\n") {
		return
	}
	schema, err := csv.DescribeMessages([][]byte{[]byte(written[0])}, options)
	testkit.Check(t, err)
	schema.Rules.Types = nil
	got, err = list(t, messages.NewMemory(schema, len(written), func(dst []byte, i int) []byte { return append(dst, written[i]...) }))
	if !slices.Equal(got, want) {
		t.Fatalf("%s as messages: %v\n got %q\nwant %q", w.name, err, got, want)
	}
}

func TestDialectsGiveBackWhatWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	pieces := []string{"\n", "\r\n", "a", "é", " ", ",", `"`, `\`, strings.Repeat("x", 61)}
	for range 60 {
		texts, pieces := make([]string, random.IntN(2<<random.IntN(10))), pieces[2*random.IntN(2):]
		for i := range texts {
			for range random.IntN(5) {
				texts[i] += pieces[random.IntN(len(pieces))]
			}
		}
		for _, w := range writers {
			w.roundTrip(t, texts, 1+random.Int64N(1<<random.IntN(16)))
		}
	}
}

func FuzzDialects(f *testing.F) {
	f.Add(`say "hi"`, `C:\dir\`, "two\nlines", " , ", uint8(5))
	f.Fuzz(func(t *testing.T, a, b, c, d string, split uint8) {
		texts := []string{a, b, c, d}
		for i := range texts {
			texts[i] = strings.ReplaceAll(strings.ToValidUTF8(texts[i], "?"), "\x00", "?")
		}
		for _, w := range writers {
			w.roundTrip(t, texts, int64(split)+1)
		}
	})
}

// FuzzAnyText holds that no text and no setting makes the rows depend on the splits.
func FuzzAnyText(f *testing.F) {
	f.Add("g,v\nkg,m\na,12\nb,7\nc,31\nd,4\ne,18\nf,9\nx,81\nnote,\n", uint8(3), uint8(4))
	f.Add("g\tv\t\n1\t \"a\\\"\" \t\n2\t\"\n3\t\"\tx\n", uint8(1), uint8(17))
	f.Fuzz(readsAlikeInSplits)
}

func readsAlikeInSplits(t *testing.T, text string, split, settings uint8) {
	options := table.Options{Rules: table.Rules{SkipBad: true}}
	for bit, set := range []func(){
		func() { options.Quoting.Escape = '\\' },
		func() { options.Quoting.Quote = table.NoQuote },
		func() { options.Totals = table.SkipTotals },
		func() { options.SkipLines = []table.LineRange{{First: 2, Last: 3}} },
		func() { options.RowNames = new(settings >= 128) },
		func() { options.SkipFooter = new(1) },
	} {
		if settings>>bit&1 != 0 {
			set()
		}
	}
	want, wantErr := read(t, text, options)
	options.SplitBytes = int64(split) + 1
	if got, err := read(t, text, options); !slices.Equal(got, want) || (err == nil) != (wantErr == nil) {
		t.Fatalf("in splits %q, %v; whole %q, %v", got, err, want, wantErr)
	}
}

func TestAnyTextReadsAlikeInSplits(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	pieces := []string{"a", "7", "81", "Total", "kg", "-", " ", `"`, `"x"`, `\`, "\n", "\r\n", "\r", "@", "@", "\na@12\n", "\nb@7@\n"}
	for range 2000 {
		text := []string{"", "g@v\n", "g@v@\n"}[random.IntN(3)]
		for range random.IntN(40) {
			text += pieces[random.IntN(len(pieces))]
		}
		text = strings.ReplaceAll(text, "@", []string{",", "\t"}[random.IntN(2)])
		t.Run("", func(t *testing.T) {
			if readsAlikeInSplits(t, text, uint8(random.IntN(9)), uint8(random.Uint32())); t.Failed() {
				t.Logf("%q", text)
			}
		})
	}
}

func TestAQuoteThatOpensNothingIsText(t *testing.T) {
	got, err := read(t, "g,note\na, \"open\nb, \"Blue\" moon\nc,5\" \"x\"\nd, \"x, y\"\n", table.Options{})
	if want := []string{`a," ""open"`, `b," ""Blue"" moon"`, `c,"5"" ""x"""`, `d,"x, y"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnUnnamedLastColumnIsKeptOnlyIfItIsUsed(t *testing.T) {
	text := "g,v,\n" + strings.Repeat("a,1,\n", 100_000)
	for last, want := range map[string]string{"b,2,\n": "b,2", "b,2,check\n": "b,2,check"} {
		got, err := read(t, text+last, table.Options{})
		if testkit.Check(t, err); got[len(got)-1] != want {
			t.Errorf("the last row is %q, want %q", got[len(got)-1], want)
		}
	}
}

func TestAFirstRowWithWordsIsDataIfTheOptionsSaySo(t *testing.T) {
	const text = "g,code\na,X\nb,1\nc,2\n"
	_, err := read(t, text, table.Options{})
	testkit.Fails(t, err, "line 2", "units")
	for _, options := range []table.Options{{SkipLines: []table.LineRange{}}, {Rules: table.Rules{Types: map[string]value.Type{"Code": value.TextType}}}} {
		if got, err := read(t, text, options); len(got) != 3 {
			t.Errorf("%+v: got %q, %v", options, got, err)
		}
	}
}

func TestEncodingsByTheNamesThatPeopleUse(t *testing.T) {
	for name, c := range map[string][2]string{
		"cp932": {"\x93\x8c", "東"}, "Shift-JIS": {"\x93\x8c", "東"}, "euc_jp": {"\xc5\xec", "東"}, "CP936": {"\xb6\xab", "东"},
		"cp949": {"\xb0\xa1", "가"}, "cp950": {"\xaa\x46", "東"}, "latin-1": {"\xe9", "é"}, "ISO_8859_15": {"\xa4", "€"},
		"1252": {"\x80", "€"}, "WIN1251": {"\xe4", "д"}, "cp850": {"\x82", "é"}, "cp437": {"\x82", "é"}, "mac_roman": {"\x8e", "é"}, "utf-8-sig": {"é", "é"},
	} {
		if got, err := read(t, "g,v\n"+c[0]+",1\n", table.Options{Encoding: name}); !slices.Equal(got, []string{c[1] + ",1"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	_, err := read(t, "g,v\na,1\n", table.Options{Encoding: "klingon"})
	testkit.Fails(t, err, "unknown encoding", "-encoding")
}

func TestReadingAheadHeedsTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := files.Open(ctx, []string{testkit.File(t, "in", "g,v,\na,1,\n")}, table.Options{}, csv.Open)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
