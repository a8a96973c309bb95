package jsonscan

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/strata/internal/base/number"
)

// compare holds a walker, which keeps its predictions from line to line, to encoding/json.
func compare(t *testing.T, w *Walker, line string) {
	if strings.Contains(line, "NaN") || strings.Contains(line, "Infinity") || !utf8.ValidString(line) {
		return
	}
	data, out := []byte(line+"\n\"\"}}]]1234"), make([]number.Span, 2)
	err := w.Walk(data, 0, len(line), out)
	var object map[string]json.RawMessage
	valid := json.Unmarshal([]byte(line), &object) == nil && object != nil
	if err != nil && (strings.Contains(err.Error(), "twice") || strings.Contains(err.Error(), "deeply")) {
		return
	}
	if valid != (err == nil) {
		t.Fatalf("%q: valid is %v, but the error is %v", line, valid, err)
	}
	if got := string(data[out[0].Begin:out[0].End]); valid && got != string(object["a"]) {
		t.Fatalf("%q: a is %q, want %q", line, got, object["a"])
	}
}

func newWalker() *Walker { return NewWalker([]string{"a", "b.c"}, 100, 1<<20) }

func TestAgreesWithEncodingJSON(t *testing.T) {
	random, w := rand.New(rand.NewPCG(4, 4)), newWalker()
	seeds := []string{`{"a":-1.5e+3,"b":{"c":"x\"\u00e9\n"},"d":[1,{"e":null},[]]}`, ` { "b" : { } , "a" : true } `, `{"a":"a long string, beyond one word","z":0}`, `{}`}
	for range 50000 {
		line := []byte(seeds[random.IntN(len(seeds))])
		for range random.IntN(3) {
			const alphabet = "{}[]\",:\\ 0.e-a\t\x01"
			if at := random.IntN(len(line) + 1); at < len(line) && random.IntN(2) == 0 {
				line = append(line[:at], line[at+1:]...)
			} else {
				line = append(line[:at:at], append([]byte{alphabet[random.IntN(len(alphabet))]}, line[at:]...)...)
			}
		}
		compare(t, w, string(line))
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(`{"a":1,"b":{"c":[2]}}`, `{"a":"\ud83d\ude0e" ,"b":null}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		w := newWalker()
		compare(t, w, first)
		compare(t, w, second)
	})
}
