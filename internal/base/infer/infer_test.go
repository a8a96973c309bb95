package infer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/base/infer"
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit/typed"
)

var rules = &infer.Rules{Mark: '.', IsMissing: table.Rules{}.IsMissing}

// plainly adds the cells one by one.
func plainly(cells []string) *infer.Profile {
	profile := &infer.Profile{}
	for i, cell := range cells {
		profile.Add([]byte(cell), rules, func() (int, int64) { return 0, int64(i) })
	}
	return profile
}

// quickly adds the cells as a batch. They touch, as those of Parquet do.
func quickly(cells []string) *infer.Profile {
	var data []byte
	var spans []number.Span
	for _, cell := range cells {
		spans = append(spans, number.Span{Begin: uint32(len(data)), End: uint32(len(data) + len(cell))})
		data = append(data, cell...)
	}
	profile := &infer.Profile{}
	profile.AddAll(table.Padded(data), spans, rules, func(i int) (int, int64) { return 0, int64(i) })
	return profile
}

func TestTheRule(t *testing.T) {
	for cells, want := range map[string]string{
		"1|-20||NA": "integer", "1|9223372036854775807": "integer", "1|9223372036854775808": "decimal(38,0)",
		"1|2.5": "float", "1.5e-07|2": "float", "£1|£2": "float",
		"007|12": "text", "1|x": "text", "|NA": "text", "1|true": "text", "1|2024-01-01": "text",
		"true|false": "boolean", "TRUE|FALSE|": "boolean", "true|True": "text",
		"2024-02-29|1850-01-01": "date", "2023-02-29": "text", "01/02/2024": "text",
		"2024-01-01|2024-01-01 12:30": "timestamp", "2024-01-01T00:00:00Z|2024-01-01T00:00:00+01:00": "timestamptz",
		"2024-01-01T00:00:00Z|2024-01-01T00:00:00": "text", "2024-01-01T00:00:00.123456789|9999-01-01T00:00:00": "text",
	} {
		if got := plainly(strings.Split(cells, "|")).Verdict().Type.String(); got != want {
			t.Errorf("%s is %s, want %s", cells, got, want)
		}
	}
}

// randomCells returns a few cells of one family, with now and then one of another.
func randomCells(random *rand.Rand) []string {
	small := func() int { return random.IntN(3) }
	sign := func() string { return []string{"", "", "-"}[small()] }
	families := []func() string{
		func() string { return sign() + strconv.Itoa(small()) },
		func() string { return fmt.Sprintf("%s%d.%0*d", sign(), small(), 1+small(), 10*small()+small()) },
		func() string { return fmt.Sprintf("%s%d.%d", sign(), small(), small()) },
		func() string { return fmt.Sprintf("20%02d-%02d-%02d", small(), 1+small(), 27+small()) },
		func() string {
			return "2024-01-01" + []string{"T00:00", " 00:00", "T00:00:00", "T00:00:00.0"}[random.IntN(4)]
		},
		func() string { return "2024-01-01T0" + []string{"0:00:00Z", "1:00:00+01:00", "0:00:00+00"}[small()] },
		func() string { return fmt.Sprint("1700000000.12345678", 1+small()) },
		func() string { return fmt.Sprint(1<<53 + small()) },
		func() string { return []string{"", "NA", "x", "01", "+1", "1.", ".5", "-", "1 "}[random.IntN(9)] },
	}
	cells, usual := make([]string, 1+random.IntN(6)), random.IntN(len(families))
	for i := range cells {
		family := usual
		if random.IntN(5) == 0 {
			family = random.IntN(len(families))
		}
		cells[i] = families[family]()
	}
	return cells
}

func TestTheVerdictDependsOnTheCellsAlone(t *testing.T) {
	typed.ForSeeds(t, 5, func(t *testing.T, random *rand.Rand) {
		for range 10_000 {
			cells := randomCells(random)
			cut := random.IntN(len(cells))
			merged := quickly(cells[cut:])
			merged.Merge(quickly(cells[:cut]))
			if got, want := merged.Verdict(), plainly(cells).Verdict(); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q cut at %d gives %+v, want %+v", cells, cut, got, want)
			}
		}
	})
}

func TestTextsThatAreOneValueAreNoticed(t *testing.T) {
	typed.ForSeeds(t, 5, func(t *testing.T, random *rand.Rand) {
		for range 10_000 {
			cells := randomCells(random)
			verdict := quickly(cells).Verdict()
			if verdict.Loose || verdict.Type.Kind == value.Text {
				continue
			}
			textOf := map[any]string{}
			for _, cell := range cells {
				if rules.IsMissing([]byte(cell)) {
					continue
				}
				reading := readingOf(verdict.Type.Kind, cell)
				if other, seen := textOf[reading]; seen && other != cell {
					t.Fatalf("%q and %q are one %s among %q", other, cell, verdict.Type, cells)
				}
				textOf[reading] = cell
			}
		}
	})
}

func readingOf(kind value.Kind, cell string) any {
	switch kind {
	case value.Float:
		x, _ := strconv.ParseFloat(cell, 64)
		return math.Float64bits(x) // A float keeps the sign of zero.
	case value.Integer:
		x, _ := strconv.ParseInt(cell, 10, 64)
		return x
	}
	moment, _ := value.ParseMoment([]byte(cell))
	return [2]int64{moment.Seconds, moment.Nanos}
}

func TestAStrayWordIsNamedOnlyAmongNumbers(t *testing.T) {
	for cells, want := range map[string]string{"9|100|oops|7": "oops", "a|b|c|d|e|7": ""} {
		profile, got := plainly(strings.Split(cells, "|")), ""
		for cell := range strings.SplitSeq(cells, "|") {
			profile.Probe([]byte(cell), rules)
		}
		if stray := profile.Verdict().Stray; stray != nil {
			got = stray.Text
		}
		if got != want {
			t.Errorf("%s has the stray word %q, want %q", cells, got, want)
		}
	}
}
