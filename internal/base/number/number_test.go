package number

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

func TestForms(t *testing.T) {
	for text, want := range map[string]Reading{
		"1e3": {Value: 1000}, "+5": {Value: 5}, " 7 ": {Value: 7}, "12%": {Value: 12}, "−3": {Value: -3}, "1 234 567": {Value: 1234567},
		"1,234.5": {1234.5, '.', 0, ""}, "1.234,5": {1234.5, ',', 0, ""}, "12,5": {12.5, ',', 0, ""}, "0,125": {0.125, ',', 0, ""},
		"1,234,567": {1234567, '.', 0, ""}, "1.234.567": {1234567, ',', 0, ""}, "12,34,567": {1234567, '.', 0, ""}, "1'234.50": {1234.5, '.', 0, ""},
		"£512.20": {512.2, '.', 0, "£"}, "(45.10)": {-45.1, '.', 0, ""}, "-$3": {-3, 0, 0, "$"}, "$(3)": {-3, 0, 0, "$"}, "3,5 €": {3.5, ',', 0, "€"},
		"US$1,200.50": {1200.5, '.', 0, "US$"}, "US$(30.00)": {-30, '.', 0, "US$"}, "-R$ 5,10": {-5.1, ',', 0, "R$"}, "CHF 1'200": {1200, 0, 0, "CHF"},
		"12,50 zł": {12.5, ',', 0, "zł"}, "7EUR": {7, 0, 0, "EUR"}, "EUR12.50": {12.5, '.', 0, "EUR"}, "kr. 5": {5, 0, 0, "kr."}, "PHP 7.40": {7.4, '.', 0, "PHP"},
		" US$ -   ": {Currency: "US$"}, " -   € ": {Currency: "€"}, "$-": {Currency: "$"}, "$-3": {-3, 0, 0, "$"},
		"1.234,50- EUR": {-1234.5, ',', 0, "EUR"}, "45-": {Value: -45}, "€ 4,50-": {-4.5, ',', 0, "€"}, "1.200,- €": {1200, ',', 0, "€"}, "Fr. 12.–": {12, '.', 0, "Fr."},
		"1,234": {1234, 0, ',', ""}, "1.234": {1.234, 0, '.', ""}, "1,234e2": {123.4, ',', 0, ""}, "1234.567": {1234.567, '.', 0, ""},
	} {
		if got, ok := Parse([]byte(text), '.'); !ok || got != want {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "-", ".", "abc", "Inf", "-inf", "1e999", "0x10", "1_000", "1,2,3", "12,34.5", "1.2.3", "--1", "(-1)", "1e", "$1€", "1 2", "2024-01-02", "1,234,56", "5 kg",
		"-5-", "(5-)", "5+", "5--", "$", "EUR", "$--", "ABC 5", "eur 5", "RM101", "TOP 10", "PHP7.4", "USD-5", "5 EUR USD", "5% EUR", ",-"} {
		if got, ok := Parse([]byte(text), '.'); ok {
			t.Errorf("%q is read as %v", text, got.Value)
		}
	}
}

var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// compare holds Parse to strconv, and ParsePlain to Parse.
func compare(t *testing.T, texts []string) {
	var data []byte
	var spans []Span
	for _, text := range texts {
		spans = append(spans, Span{uint32(len(data)), uint32(len(data) + len(text))})
		data = append(data, text...)
	}
	data = append(data, "-1.5678901"...)[:len(data)]
	testkit.WithAndWithoutVectors(func() {
		values, left := make([]float64, len(texts)), map[int]bool{}
		anyEmpty := ParsePlain(data, spans, '.', &Known{Mark: true}, values, func(i int) { left[i] = true })
		if anyEmpty != slices.Contains(texts, "") {
			t.Fatalf("ParsePlain(%q) reports %v", texts, anyEmpty)
		}
		for i, text := range texts {
			if text == "" && !left[i] && math.IsNaN(values[i]) {
				continue
			}
			reading, ok := Parse([]byte(text), '.')
			if want, err := strconv.ParseFloat(text, 64); decimal.MatchString(text) && (ok != (err == nil) || ok && math.Float64bits(want) != math.Float64bits(reading.Value)) {
				t.Fatalf("Parse(%q) = %v, %v; want %v", text, reading.Value, ok, want)
			}
			if !left[i] && (!ok || math.Float64bits(values[i]) != math.Float64bits(reading.Value)) {
				t.Fatalf("ParsePlain(%q) = %v, want %v, %v", text, values[i], reading.Value, ok)
			}
			if left[i] && ok && len(text) < 16 && !strings.ContainsAny(text, "+eE") && decimal.MatchString(text) && !strings.HasSuffix(text, ".") {
				t.Fatalf("ParsePlain leaves %q to the slow route", text)
			}
		}
	})
}

func TestAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	var texts []string
	for range 30000 {
		digits := make([]byte, random.IntN(27))
		for i := range digits {
			digits[i] = byte('0' + random.IntN(10))
		}
		for range min(len(digits), random.IntN(3)) {
			digits[random.IntN(len(digits))] = "......-,e/:\xff"[random.IntN(12)]
		}
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(20)-6))
		// The third is half way between two floats, where rounding is hardest.
		texts = append(texts, string(digits), strconv.FormatFloat(x, 'f', -1, 64), fmt.Sprintf("%d.5", 1<<52+random.Int64N(1<<52)), fmt.Sprintf("%.*f", random.IntN(6), x))
	}
	compare(t, texts)
	// One kernel takes only runs of short fields.
	compare(t, slices.DeleteFunc(texts, func(text string) bool { return len(text) > 8 }))
}

func FuzzNumber(f *testing.F) {
	f.Add("-12.50", "9007199254740993")
	f.Add("0.000001234567890123456", "(£1,234.5)")
	f.Fuzz(func(t *testing.T, a, b string) { compare(t, []string{a, b, b, a, a + b}) })
}

func TestPlainLeavesNewEvidenceToParse(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		data := []byte("12 1.234 1.5 2.345 2.5        ")
		spans := []Span{{0, 2}, {3, 8}, {9, 12}, {13, 18}, {19, 22}}
		known, left := &Known{}, []int{}
		ParsePlain(data, spans, '.', known, make([]float64, 5), func(i int) { left, known.Open, known.Mark = append(left, i), true, i == 2 })
		if fmt.Sprint(left) != "[1 2]" {
			t.Errorf("left %v", left)
		}
	})
}

// FuzzAffixes holds that a currency and each way to write a minus change nothing but the sign.
func FuzzAffixes(f *testing.F) {
	f.Add("1.234,50", uint8(0))
	f.Add("US$ -", uint8(3))
	f.Fuzz(func(t *testing.T, text string, nth uint8) {
		bare, ok := Parse([]byte(text), '.')
		if !ok || strings.Trim(text, "0123456789.,") != "" || !isDigit(text[len(text)-1]) {
			return
		}
		names := strings.Fields(abbreviations)
		name := names[int(nth)%len(names)]
		for _, form := range []string{"-%[2]s %[1]s", "%[2]s (%[1]s)", "%[1]s- %[2]s", "%[1]s %[2]s-", "(%[1]s %[2]s)"} {
			written := fmt.Sprintf(form, text, name)
			if got, ok := Parse([]byte(written), '.'); !ok || got != (Reading{-bare.Value, bare.Mark, bare.Open, name}) {
				t.Fatalf("%q: got %+v, %v", written, got, ok)
			}
		}
	})
}

func TestParseIntegerTakesWhatFormatIntWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 20000 {
		text := strconv.AppendInt(nil, int64(random.Uint64())>>random.IntN(64), 10)
		if random.IntN(3) == 0 {
			text[random.IntN(len(text))] = "09-+ .:/\xb0"[random.IntN(9)]
		}
		want, err := strconv.ParseInt(string(text), 10, 64)
		isPlain := err == nil && strconv.FormatInt(want, 10) == string(text)
		for _, text := range [][]byte{slices.Clip(text), append(text, "12345678"...)[:len(text)]} {
			if got, ok := ParseInteger(text); ok != isPlain || ok && got != want {
				t.Fatalf("ParseInteger(%q) = %d, %v", text, got, ok)
			}
		}
	}
}
