// Package testkit holds helpers for tests.
package testkit

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"math/rand/v2"

	"example.com/strata/internal/base/vector"
	"example.com/strata/internal/cli/cure"
)

// Root returns the repository's directory.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Outside returns the path of third-party data, which is not in the repository. If STRATA_TEST_DATA
// names its directory, a missing file fails the test. Otherwise the test is skipped.
func Outside(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("STRATA_TEST_DATA")
	if dir != "" {
		_, err := os.Stat(filepath.Join(dir, name))
		Check(t, err)
		return filepath.Join(dir, name)
	}
	dir = filepath.Join(Root(), "..", "shared", "data")
	if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
		t.Skipf("the third-party file %s is not at hand; see STRATA_TEST_DATA", name)
	}
	return filepath.Join(dir, name)
}

// File writes a file in a temporary directory of its own, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Check(t, err)
	return string(content)
}

// ReadJSON decodes a file.
func ReadJSON(t testing.TB, path string, into any) {
	t.Helper()
	Check(t, json.Unmarshal([]byte(Read(t, path)), into))
}

// Records parses CSV with a header into one map for each row.
func Records(t testing.TB, text string) (records []map[string]string) {
	t.Helper()
	all, err := csv.NewReader(bytes.NewBufferString(text)).ReadAll()
	Check(t, err)
	for _, fields := range all[1:] {
		record := map[string]string{}
		for i, name := range all[0] {
			record[name] = fields[i]
		}
		records = append(records, record)
	}
	return records
}

// ManyTrials skips a test under -short. The race detector and an emulator would spend minutes on its
// statistics, and learn nothing that the other tests do not show them.
func ManyTrials(t testing.TB) {
	if testing.Short() {
		t.Skip("it takes many trials")
	}
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails ends the test unless there is an error that has all the phrases, as a command prints it.
func Fails(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, but want one with %q", phrases)
	}
	Contains(t, cure.Explain(err), phrases...)
}

// Contains ends the test unless text has all the phrases.
func Contains(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%q is not in:\n%.3000s", phrase, text)
		}
	}
}

// Near fails the test unless got is within a relative tolerance of want.
func Near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %v, want %v within %g", what, got, want, tolerance)
	}
}

// WithAndWithoutVectors runs a test on the Go loops, and on their assembly twins if this
// processor can. No other test may run meanwhile.
func WithAndWithoutVectors(run func()) {
	run()
	for _, enabled := range []*bool{&vector.AVX512, &vector.AVX2} {
		if *enabled {
			*enabled = false
			defer func() { *enabled = true }()
			run()
		}
	}
}

// Population is the example data.
var Population = filepath.Join(Root(), "testdata", "population.csv")

// RandomValues returns floats of some kind, among them missing ones and both zeros.
func RandomValues(random *rand.Rand) []float64 {
	values := make([]float64, 1+random.IntN(1<<random.IntN(11)))
	kind, scale := random.IntN(5), math.Pow(10, float64(random.IntN(40)-20))
	for i := range values {
		values[i] = [...]float64{
			random.NormFloat64() * scale, float64(random.IntN(700)), 293 + random.Float64(), math.Exp(3 * random.NormFloat64()),
			math.Float64frombits(random.Uint64() &^ (1 << (52 + random.IntN(11)))), // any finite float
		}[kind]
		if random.IntN(20) == 0 {
			values[i] = [...]float64{math.NaN(), 0, math.Copysign(0, -1)}[random.IntN(3)]
		}
	}
	return values
}
