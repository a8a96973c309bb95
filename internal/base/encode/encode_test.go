package encode_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/base/encode"
)

func randomText(random *rand.Rand) (text string) {
	pieces := []string{"a", "é", ",", `"`, "\n", "\ra", " ", "\t", `\`, "\x00", "<", "\u2028"}
	for range random.IntN(4) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestRecordsReadBackAndAreNeverBlank(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		fields := make([]string, 1+random.IntN(3))
		for i := range fields {
			fields[i] = randomText(random)
		}
		line := encode.Record([]byte("before"), fields)[len("before"):]
		got, err := csv.NewReader(bytes.NewReader(line)).Read()
		if err != nil || !slices.Equal(got, fields) || strings.Trim(string(line), ", \t") == "" {
			t.Fatalf("%q is written as %q, which reads as %q, %v", fields, line, got, err)
		}
	}
}

func TestJSONReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		name, text := randomText(random), randomText(random)
		object := encode.JSONString(encode.JSONKey([]byte(`{"first":""`), 1, name), text)
		var got map[string]string
		if err := json.Unmarshal(append(object, '}'), &got); err != nil || len(got) != 2 || got[name] != text {
			t.Fatalf("%q: %q is written as %s: %v", name, text, object, err)
		}
	}
}

func TestFloatsReadBackWithAnExponentOnlyIfExtreme(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 5000 {
		x := random.NormFloat64() * math.Pow10(random.IntN(60)-30)
		text := string(encode.Float(nil, x, 64))
		isExtreme := math.Abs(x) < 1e-6 || math.Abs(x) >= 1e21
		if got, _ := strconv.ParseFloat(text, 64); got != x || strings.Contains(text, "e") != isExtreme {
			t.Fatalf("%v is written as %s", x, text)
		}
	}
}
