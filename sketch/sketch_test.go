package sketch

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

var kinds = []Kind{KindTheta, KindHLL, KindKLL, KindTDigest, KindTuple, KindBloom}

func add(s Sketch, item Item, value int64) {
	switch s := s.(type) {
	case Set:
		s.Add(item)
	case *Tuple:
		_ = s.Add(item, value)
	case Quantiles:
		_ = s.Add(float64(item.Int))
	}
}

func filled(kind Kind, size Size, from, to int64) Sketch {
	s := must(New(kind, size))
	for i := from; i < to; i++ {
		add(s, Item{Int: i}, i%10)
	}
	return s
}

func within(t *testing.T, what string, got Interval, want float64) {
	t.Helper()
	if !(got.Low <= want && want <= got.High) {
		t.Errorf("%s: %v is outside %+v", what, want, got)
	}
}

func TestBytesEqualBigQuerys(t *testing.T) {
	var reference struct {
		Cases []struct {
			Function string
			Size
			Rows, Args []json.RawMessage
			Want       []byte
		}
	}
	testkit.ReadJSON(t, testkit.Outside(t, "reference/bigquery_sketches.json"), &reference)
	for _, c := range reference.Cases {
		kind, operation, _ := strings.Cut(c.Function, "_sketch_")
		got := must(New(Kind(kind), c.Size))
		for i, row := range append(c.Rows, c.Args...) {
			var pair [2]int64
			text := strings.Trim(string(row), `"`)
			switch operation {
			case "int64":
				testkit.Check(t, json.Unmarshal([]byte("["+strings.Trim(text, "[]")+"]"), &pair))
				add(got, Item{Int: pair[0]}, pair[1])
				continue
			case "bytes":
				add(got, Item{Bytes: []byte(text)}, 0)
				continue
			}
			switch other := must(Decode(Kind(kind), must(base64.StdEncoding.DecodeString(text)))); {
			case i > 0 && operation == "intersection":
				got = must(got.(*Theta).Intersect(other.(*Theta)))
			case i > 0 && operation == "a_not_b":
				got = must(got.(*Theta).Without(other.(*Theta)))
			default:
				testkit.Check(t, got.Merge(other))
			}
		}
		if !bytes.Equal(must(got.Bytes()), c.Want) {
			t.Errorf("%s: got %x, want %x", c.Function, must(got.Bytes()), c.Want)
		}
	}
}

// numbers is a table of ids from one to another, in ten groups.
func numbers(from, to int) rows.Source {
	return messages.NewMemory(&rows.Schema{Columns: []string{"g", "id", "v"}}, to-from+1, func(dst []byte, i int) []byte {
		dst = strconv.AppendInt(append(dst, byte('0'+(from+i)%10), ','), int64(from+i), 10)
		return append(dst, ',', byte('0'+i%7))
	})
}

func build(t *testing.T, source rows.Source, workers int, columns ...Column) *Table {
	table, _, err := Build(t.Context(), source, Spec{Keys: []string{"G"}, Columns: columns}, rows.Query{Workers: workers})
	testkit.Check(t, err)
	return table
}

func TestSetOperationsLieWithinTheirBounds(t *testing.T) {
	column := Column{Kind: KindTheta, Of: "id", Size: Size{LgK: 14}}
	a, b := must(Merge(nil, build(t, numbers(1, 5e6), 0, column))), must(Merge(nil, build(t, numbers(4e6+1, 7e6), 0, column)))
	for want, got := range map[float64]*Table{
		7e6: must(Combine(Union, a, 0, b, 0)), 1e6: must(Combine(Intersection, a, 0, b, 0)),
		4e6: must(Combine(ANotB, a, 0, b, 0)), 2e6: must(Combine(ANotB, b, 0, a, 0)),
	} {
		within(t, "a set", got.Groups[0].Sketches[0].(Set).Distinct(), want)
	}
}

func TestEstimatesDoNotDependOnWorkersOrOnSaving(t *testing.T) {
	columns := []Column{{Kind: KindTheta, Of: "id"}, {Kind: KindHLL, Of: "id"}, {Kind: KindTuple, Of: "id", Value: "v"}, {Kind: KindBloom, Of: "id", Size: Size{Capacity: 30_000}}}
	show := func(table *Table) (shown []any) {
		for _, group := range table.Groups {
			s := group.Sketches
			shown = append(shown, group.Key, group.Rows, s[0].(Set).Distinct(), s[1].(Set).Distinct(), s[2].(*Tuple).Summary(), s[3].(Set).Distinct())
		}
		return shown
	}
	for _, count := range []int{50, 3000, 70_000, 200_000} {
		alone := build(t, numbers(1, count), 1, columns...)
		var saved bytes.Buffer
		testkit.Check(t, build(t, numbers(1, count), 5, columns...).Save(&saved, nil))
		loaded, _, err := Load(bytes.NewReader(saved.Bytes()))
		if testkit.Check(t, err); !reflect.DeepEqual(show(alone), show(loaded)) {
			t.Errorf("%d rows:\n%v\n%v", count, show(alone), show(loaded))
		}
		_, _, err = Load(bytes.NewReader(saved.Bytes()[:bytes.LastIndex(saved.Bytes(), []byte(`{"key"`))]))
		testkit.Fails(t, err, "cut short")
	}
}

func TestHLLOfTwoKilobytesStaysNearTwoPerCent(t *testing.T) {
	squares := 0.0
	for trial := range int64(40) {
		s := filled(KindHLL, Size{}, trial*1e6, trial*1e6+1e5)
		if squares += math.Pow(s.(Set).Distinct().Estimate/1e5-1, 2) / 40; len(must(s.Bytes())) > 2200 {
			t.Fatalf("%d bytes", len(must(s.Bytes())))
		}
	}
	if math.Sqrt(squares) > 0.02 {
		t.Errorf("the error is %v", math.Sqrt(squares))
	}
}

func TestTupleSumsAndAverages(t *testing.T) {
	summary := filled(KindTuple, Size{}, 0, 1e6).(*Tuple).Summary()
	within(t, "distinct", summary.Distinct, 1e6)
	within(t, "sum", summary.Sum, 4.5e6)
	within(t, "average", summary.Average, 4.5)
}

func TestBloomHasNoFalseNegativeAndItsStatedRate(t *testing.T) {
	filter, falsePositives := filled(KindBloom, Size{Capacity: 200_000}, 0, 200_000).(*Bloom), 0.0
	for i := range int64(200_000) {
		if !filter.Contains(Item{Int: i}) {
			t.Fatalf("%d is missing", i)
		}
		if filter.Contains(Item{Int: -1 - i}) {
			falsePositives++
		}
	}
	testkit.Near(t, "the rate", falsePositives/200_000, 0.01, 0.08)
	testkit.Near(t, "the stated rate", filter.FalsePositiveRate(), 0.01, 0.03)
	within(t, "distinct", filter.Distinct(), 200_000)
}

func TestQuantiles(t *testing.T) {
	table := build(t, messages.NewMemory(&rows.Schema{Columns: []string{"g", "v"}}, 5, func(dst []byte, i int) []byte {
		return append(dst, []string{"a,0.1234567891", "a,0.3", "a,NA", "a,16777217", "b,"}[i]...)
	}), 1, Column{Kind: KindKLL, Of: "v"})
	var saved bytes.Buffer
	testkit.Check(t, table.Save(&saved, nil))
	table, _, err := Load(&saved)
	testkit.Check(t, err)
	for rank, want := range map[float64]float64{0: 0.1234567891, 0.5: 0.3, 1: 16777217} {
		if got := must(table.Groups[0].Sketches[0].(*KLL).Quantile(rank)); got != (Interval{want, want, want}) {
			t.Errorf("rank %v: %+v", rank, got)
		}
	}
	rounded := filled(KindKLL, Size{}, 20240129, 20240134).(*KLL)
	within(t, "a median that no float32 holds", must(rounded.Quantile(0.5)), 20240131)
	if got := must(table.Groups[1].Sketches[0].(*KLL).Quantile(0.5)); !math.IsNaN(got.Estimate) {
		t.Errorf("no values give %+v", got)
	}
}

func TestIDsAreHashedOneWayAndMixingIsRefused(t *testing.T) {
	column := Column{Kind: KindTheta, Of: "id"}
	withLast := func(last string) *Table {
		return build(t, messages.NewMemory(&rows.Schema{Columns: []string{"g", "id"}}, 3, func(dst []byte, i int) []byte {
			return append(dst, []string{"a,7", "a,", "a," + last}[i]...)
		}), 1, column)
	}
	integers, texts := withLast("-9223372036854775808"), withLast("007")
	if integers.Columns[0].Hash != Int64 || withLast("NA").Columns[0].Hash != Int64 || texts.Columns[0].Hash != Text || texts.Groups[0].Sketches[0].(Set).Distinct().Estimate != 2 {
		t.Errorf("%+v, %+v", integers.Columns, texts.Columns)
	}
	_, err := Merge(nil, integers, texts)
	testkit.Fails(t, err, "-hash text")
	_, err = Combine(Intersection, integers, 0, texts, 0)
	testkit.Fails(t, err, "-hash text")
}

func TestRefusals(t *testing.T) {
	_, _, err := Build(t.Context(), numbers(1, 1e5), Spec{Keys: []string{"id"}, Columns: []Column{{Kind: KindBloom, Of: "v"}}, MaxBytes: 20 << 20}, rows.Query{})
	testkit.Fails(t, err, "-max-memory")
	fractions := messages.NewMemory(&rows.Schema{Columns: []string{"id", "v"}}, 1, func(dst []byte, _ int) []byte { return append(dst, "a,1.5"...) })
	_, _, err = Build(t.Context(), fractions, Spec{Columns: []Column{{Kind: KindTuple, Of: "id", Value: "v"}}}, rows.Query{})
	testkit.Fails(t, err, "row 1", "whole numbers")
}

func TestTruncatedAndForeignBytesAreErrors(t *testing.T) {
	for _, kind := range kinds {
		for _, count := range []int64{0, 1, 5, 100, 3000} {
			data := must(filled(kind, Size{LgK: 9, K: 20, Capacity: 100}, 0, count).Bytes())
			for size := range len(data) + 1 {
				for _, as := range kinds {
					if _, err := Decode(as, data[:size]); (err == nil) != (size == len(data) && as == kind) {
						t.Fatalf("%d of %d bytes of a %s of %d, as %s: %v", size, len(data), kind, count, as, err)
					}
				}
			}
		}
	}
}

func TestDamagedCountsAllocateLittle(t *testing.T) {
	for name, c := range map[string]struct {
		kind Kind
		data string
	}{
		"KLL level beyond the end": {KindKLL, "\x05\x01\x0f\x00\x08\x00\x08\x00\x05\x00\x00\x00\x00\x00\x00\x00\x08\x00\x01\x00\x00\x00\x00\xf0" + strings.Repeat("\x00", 16)},
		"tuple preamble":           {KindTuple, "\x41\x03\x09\x01\x00\x1a\xcc\x93\x00\x00\x00\x01" + strings.Repeat("\x00", 12)},
		"HLL mode":                 {KindHLL, "\x02\x01\x07\x10\x03\x03\x01\x07\x00\x00\x00\x01"},
		"HLL overflow count":       {KindHLL, "\x0a\x01\x07\x05\x00\x08\x00\x02" + strings.Repeat("\x00", 31) + "\x01" + strings.Repeat("\x00", 16)},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Decode(c.kind, []byte(c.data))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 1<<20 {
			t.Errorf("%s: %d bytes were allocated, with the error %v", name, allocated, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, kind := range kinds {
		for _, count := range []int64{1, 5, 400} {
			f.Add(must(filled(kind, Size{LgK: 5, K: 8, Capacity: 10}, 0, count).Bytes()))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, kind := range kinds {
			s, err := Decode(kind, data)
			if err != nil || len(data) < 33 && kind == KindBloom {
				continue
			}
			switch s := s.(type) {
			case Set:
				_ = fmt.Sprint(s.Distinct())
			case *Tuple:
				_ = fmt.Sprint(s.Summary())
			case Quantiles:
				_ = must(s.Quantile(0.5))
			}
			if _, err := s.Bytes(); err != nil {
				t.Errorf("a %s that was read cannot be written: %v", kind, err)
			}
			_ = filled(kind, Size{Capacity: 10}, 0, 3).Merge(s)
		}
	})
}
