package csvscan

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// scanInSplits reads text in pieces of the given size, as the file reader does once it knows
// where each starts. ok is false for a flawed row or an open quote.
func scanInSplits(kernel Kernel, text string, split int) (records [][]string, ok bool) {
	data := append(make([]byte, 0, len(text)+1+Padding), text+"\n"...)
	copy(data[len(data):cap(data)], strings.Repeat("\",\n", Padding)) // what lies beyond must not matter
	s := New(',')
	s.Kernel, ok = kernel, true
	for start := 0; start < len(data) && ok; {
		next := s.Scan(data[start:], min(split, len(data)-start))
		if next < 0 {
			return nil, false
		}
		before := len(records)
		s.Each(func(row Row) { records, ok = append(records, s.Fields(row)), ok && !row.Flawed })
		if ok && (s.rowCount != len(records)-before || !s.Quoted && bytes.Contains(data[start:][:next], []byte(`"`))) {
			panic("the count of rows, or the note of quotes, is wrong")
		}
		start += next
	}
	return records, ok
}

// Spaces around a quoted field are text or an error to encoding/csv.
var (
	spaceBeforeQuote = regexp.MustCompile(`(^|[,\n]) +"`)
	spaceAfterQuote  = regexp.MustCompile(`" +([,\n]|$)`)
)

// compare holds the scanner to encoding/csv, strict or, where only bare quotes offend, lazy.
func compare(t *testing.T, text string, split int) {
	text = strings.ReplaceAll(text, "\r", "") // encoding/csv does not end lines at CR
	text = spaceBeforeQuote.ReplaceAllString(spaceAfterQuote.ReplaceAllString(text, `"_$1`), `${1}_"`)
	read := func(lazy bool) ([][]string, error) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord, reader.LazyQuotes = -1, lazy
		return reader.ReadAll()
	}
	want, err := read(false)
	for _, kernel := range Kernels {
		got, ok := scanInSplits(kernel, text, split)
		switch {
		case err == nil && !ok:
			t.Fatalf("%s refuses %q", kernel.Name, text)
		case err != nil && ok:
			if !strings.Contains(err.Error(), "bare") {
				t.Fatalf("%s accepts %q: %v", kernel.Name, text, err)
			}
			want, _ = read(true)
		}
		if ok && !reflect.DeepEqual(got, want) {
			t.Fatalf("%s, split %d, %q:\n got %q\nwant %q", kernel.Name, split, text, got, want)
		}
	}
}

func TestAgreesWithEncodingCSV(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{`5" pipe`, ",", ",", "\n", "a", "é", `"x"`, `"a,b"`, "\"two\nlines\"", `"5"" pipe"`, `""`, strings.Repeat("long", 20)}
	for range 4000 {
		var text strings.Builder
		pieces := pieces[random.IntN(2):] // without bare quotes, the vector kernel does it all
		for range random.IntN(1 << random.IntN(11)) {
			text.WriteString(pieces[random.IntN(len(pieces))])
			if random.IntN(300) > 0 {
				text.WriteByte(",,,\n"[random.IntN(4)])
			}
		}
		compare(t, text.String(), 1+random.IntN(1<<random.IntN(15)))
	}
}

func FuzzScan(f *testing.F) {
	f.Add("a,\"b\"\"c\"\n5\" pipe,\"x\ny\"\n", uint16(3))
	f.Add(strings.Repeat("a", 62)+",\"\"\"\",\"a\"b", uint16(64))
	f.Fuzz(func(t *testing.T, text string, split uint16) { compare(t, text, int(split)+1) })
}

func TestLineEnds(t *testing.T) {
	want := [][]string{{"a", "b"}, {"c", "d\r\ne"}, {"f", ""}}
	for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		for split := 1; split < 20; split++ {
			if got, _ := scanInSplits(Kernels[0], "a,b"+end+"c,\"d\r\ne\""+end+"f,", split); !reflect.DeepEqual(got, want) {
				t.Errorf("%q, split %d: got %q", end, split, got)
			}
		}
	}
}

func TestValidatorAgreesWithStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var v Validator
	for range 20000 {
		var data []byte
		for range random.IntN(200) {
			data = append(data, []string{"a", "bc", "é", "€", "😎"}[random.IntN(5)]...)
		}
		if len(data) > 0 && random.IntN(2) == 0 {
			at := random.IntN(len(data))
			inserted := [][]byte{{byte(random.Uint32())}, bytes.Repeat([]byte("x"), 16*random.IntN(9))}[random.IntN(2)]
			data = bytes.Join([][]byte{data[:at], data[at:]}, inserted)
		}
		for _, kernel := range Kernels {
			if v.valid(data, kernel) != utf8.Valid(data) {
				t.Fatalf("%s: %q", kernel.Name, data)
			}
		}
	}
}
