package term

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"example.com/strata/internal/testkit"
)

func TestNumbersForPeople(t *testing.T) {
	for _, c := range [][2]string{
		{Count(999), "999"}, {Count(-123456), "-123,456"}, {Count(math.MinInt64), "-9,223,372,036,854,775,808"},
		{Plural(1, "stratum"), "1 stratum"}, {Plural(1000, "stratum"), "1,000 strata"}, {Plural(0, "row"), "0 rows"},
		{Number(1.0 / 3), "0.333333"}, {Number(1234567.89), "1234567.9"}, {Number(1e20), "1e+20"}, {Number(math.NaN()), "-"},
		{Percent(0.1234), "12.3%"}, {Percent(0.000123), "0.012%"}, {Percent(math.NaN()), "-"},
		{Key(""), `""`}, {Key("a "), `"a "`}, {Key("a b"), "a b"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
	text, err := json.Marshal([]JSONNumber{0.5, JSONNumber(math.NaN()), JSONNumber(math.Inf(-1))})
	testkit.Check(t, err)
	testkit.Contains(t, string(text), "[0.5,null,null]")
}

func randomText(random *rand.Rand) (text string) {
	pieces := []string{"a", "é", "日本", "\x1b[2J", "\n", "\t", "\u202e", "\u009b", "\x9b", "\x7f"}
	for range 1 + random.IntN(4) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestNoControlCharacterReachesATerminal(t *testing.T) {
	const controls = "\x1b\u202e\u009b\x7f"
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text := randomText(random)
		if got := Printable(text); strings.ContainsAny(got, controls+"\n\t") || !utf8.ValidString(got) {
			t.Fatalf("%q is printed as %q", text, got)
		}
		var out strings.Builder
		count, err := fmt.Fprint(guard{&out}, text)
		testkit.Check(t, err)
		if got := out.String(); count != len(text) || strings.ContainsAny(got, controls) || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Fatalf("%q is guarded as %q", text, got)
		}
	}
	var pipe strings.Builder
	fmt.Fprint(Guard(&pipe), controls)
	testkit.Contains(t, pipe.String(), controls)
}

func TestTableLayout(t *testing.T) {
	var out strings.Builder
	testkit.Check(t, NewTable([]string{"key", "N"}, 1, [][]string{{"日本", "5"}, {"a\n", "1234"}}).Write(&out))
	if want := "key      N\n日本     5\na\\n   1234\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
}

func TestEveryLineOfALargeTableIsAlignedAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var rows [][]string
	for i := range 5000 {
		rows = append(rows, []string{randomText(random), fmt.Sprint(i)})
	}
	var out strings.Builder
	testkit.Check(t, NewTable([]string{"key", "N"}, 1, rows).Write(&out))
	lines := strings.Split(out.String(), "\n")
	for i := range rows {
		if line := lines[i+1]; uniseg.StringWidth(line) != len(lines[0]) || !strings.HasSuffix(line, fmt.Sprint(" ", i)) {
			t.Fatalf("row %d is %q under %q", i, line, lines[0])
		}
	}
}

func TestOnlyALongStepOnATerminalShowsABar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		if NewNotes(&out).Progress("reading") != nil {
			t.Error("a pipe gets a bar")
		}
		notes := &Notes{w: &out, terminal: true}
		progress := notes.Progress("planning")
		time.Sleep(time.Minute) // An earlier step runs.
		progress(0.1)
		if out.Len() > 0 {
			t.Errorf("a step that has just begun shows %q", out.String())
		}
		time.Sleep(time.Second)
		progress(0.5)
		progress(0.6)
		notes.Printf("Done %s.", "\a")
		if want := "\rplanning [===============               ]  50%\x1b[K\r\x1b[KDone \\a.\n"; out.String() != want {
			t.Errorf("got %q", out.String())
		}
	})
}
