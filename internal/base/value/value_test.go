package value_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/float16"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
)

func parse(kind value.Type, text string) (arrow.Array, bool) {
	builder := array.NewBuilder(memory.DefaultAllocator, kind.Arrow())
	if !value.Parse(builder, &kind, []byte(text)) {
		return nil, false
	}
	return builder.NewArray(), true
}

func rewrite(kind value.Type, text string) (string, bool) {
	values, ok := parse(kind, text)
	if !ok {
		return "", false
	}
	return string(value.Append(nil, &kind, values, 0)), true
}

func TestEveryValueHasOneTextThatReadsBack(t *testing.T) {
	typed.ForSeeds(t, 10, func(t *testing.T, random *rand.Rand) {
		for range 2000 {
			kind := typed.RandomType(random, 3)
			if kind.Kind == value.Null {
				continue
			}
			text := typed.RandomText(random, &kind)
			if got, ok := rewrite(kind, text); !ok || got != text {
				t.Fatalf("%q as %s gives %q, %v", text, kind, got, ok)
			}
			fields, err := value.FieldsOf(value.ArrowFields([]value.Field{{Type: kind}}))
			if err != nil || !fields[0].Equal(kind) || !kind.IsValid() {
				t.Fatalf("%+v comes back from Arrow as %+v, %v", kind, fields, err)
			}
		}
	})
}

func TestFloatsKeepEveryBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	builder := array.NewFloat64Builder(memory.DefaultAllocator)
	for range 20_000 {
		x := math.Ldexp(random.NormFloat64(), random.IntN(2000>>random.IntN(5))-60)
		builder.Append(x)
		text := string(value.Append(nil, &value.Float64Type, builder.NewArray(), 0))
		if back, ok := parse(value.Float64Type, text); !ok || back.(*array.Float64).Value(0) != x {
			t.Fatalf("%v is written as %q, which reads as %v", x, text, back)
		}
	}
}

func TestSubnormalHalfFloats(t *testing.T) {
	builder := array.NewFloat16Builder(memory.DefaultAllocator)
	for bits := range uint16(2048) {
		builder.Append(float16.FromBits(0x8000 | bits))
		text := value.Append(nil, &value.Type{Kind: value.Float, Bits: 32}, builder.NewArray(), 0)
		// The subnormals and the first binade have the same step.
		if got, _ := strconv.ParseFloat(string(text), 32); got != -math.Ldexp(float64(bits), -24) {
			t.Fatalf("the bits %#x give %s", bits, text)
		}
	}
}

func TestWhatWouldBeLostIsRefused(t *testing.T) {
	for name, texts := range map[string][]string{
		"integer":      {"9223372036854775808", "-9223372036854775809", "1.5", "1e-1", "0x10", "1_0", "1/2", ""},
		"number":       {"9007199254740993", "1e999", "x"},
		"decimal(4,2)": {"100", "1.234", "1e3", "NaN", ".", "-"},
		"date":         {"2023-02-29", "2024-13-01", "2024-01-01 00:00:01", "24-01-01"},
		"time":         {"25:00", "24:00:01", "12:60", "12:00:00.0000001", "12:00Z"},
		"timestamp":    {"2024-01-01T00:00:00+01:00", "2024-01-01T00:00:00.0000001", "2024-01-01T24:00"},
		"timestamp_ns": {"2263-01-01", "1677-01-01"},
	} {
		kind, err := value.Named(name)
		testkit.Check(t, err)
		for _, text := range texts {
			if got, ok := rewrite(kind, text); ok {
				t.Errorf("%q as %s gives %q", text, name, got)
			}
		}
	}
}

func TestMomentsAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 20_000 {
		zone := time.FixedZone("", 60*(random.IntN(1600)-800))
		want := time.Unix(random.Int64N(3e11)-6e10, random.Int64N(1e9)).In(zone)
		got, ok := value.ParseMoment([]byte(want.Format(time.RFC3339Nano)))
		if !ok || got.Seconds != want.Unix() || got.Nanos != int64(want.Nanosecond()) {
			t.Fatalf("%v gives %+v, %v", want, got, ok)
		}
	}
}

func TestAWiderTypeTakesTheValuesOfBoth(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	widened := 0
	for range 20_000 {
		a, b := typed.RandomType(random, 1), typed.RandomType(random, 1)
		wide, ok := value.Widen(a, b)
		// A float may refuse a long integer once that is read.
		if !ok || a.Kind == value.Null || strings.Contains(wide.String(), "float") {
			continue
		}
		widened++
		values, _ := parse(a, typed.RandomText(random, &a))
		text := string(value.Append(nil, &wide, values, 0))
		if got, ok := rewrite(wide, text); !ok || got != text {
			t.Fatalf("%q of %s, beside %s, is %q as %s", text, a, b, got, wide)
		}
	}
	if widened < 500 {
		t.Errorf("only %d pairs widen", widened)
	}
}

// Whatever text is taken for a value, that value's own text reads back as the same.
func FuzzParse(f *testing.F) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		if kind := typed.RandomType(random, 2); kind.Kind != value.Null {
			f.Add(seed, typed.RandomText(random, &kind))
		}
	}
	f.Fuzz(func(t *testing.T, seed uint64, text string) {
		kind := typed.RandomType(rand.New(rand.NewPCG(seed, 0)), 2)
		own, ok := rewrite(kind, text)
		if !ok || !utf8.ValidString(text) {
			return
		}
		if again, ok := rewrite(kind, own); !ok || again != own {
			t.Fatalf("%q as %s gives %q, and then %q, %v", text, kind, own, again, ok)
		}
	})
}
