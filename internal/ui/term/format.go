package term

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// Count writes a whole number with its thousands grouped.
func Count(n int64) string { return Grouped(strconv.FormatInt(n, 10)) }

// Grouped groups the thousands of a text that starts with a number.
func Grouped(text string) string {
	first := len(text) - len(strings.TrimLeft(text, "-±"))
	end := len(text) - len(strings.TrimLeft(text[first:], "0123456789"))
	for at := end - 3; at > first; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Plural writes a count with its noun.
func Plural[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case noun == "stratum":
		noun = "strata"
	default:
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}

// Number writes about six significant digits, and a dash for NaN.
func Number(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "-"
	case size >= 1e5 && size < 1e15:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// Percent writes a share with two or three significant digits, and a dash for NaN.
func Percent(share float64) string {
	switch percent := 100 * share; {
	case math.IsNaN(share):
		return "-"
	case math.Abs(percent) >= 1:
		return strconv.FormatFloat(percent, 'f', 1, 64) + "%"
	default:
		return strconv.FormatFloat(percent, 'g', 2, 64) + "%"
	}
}

// Key shows a key's value so that an empty one, and outer spaces, can be seen.
func Key(value string) string {
	if value == "" || strings.TrimSpace(value) != value {
		return `"` + value + `"`
	}
	return value
}

// A JSONNumber is null where JSON has no number for it.
type JSONNumber float64

// MarshalJSON implements [json.Marshaler].
func (n JSONNumber) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}
