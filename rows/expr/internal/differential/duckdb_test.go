//go:build cgo

package differential

import (
	"database/sql"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/rows/expr"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the rows and the expressions")
	count = flag.Int("expressions", 400, "how many expressions each test generates")
)

const rowCount = 120

// fill makes the table "data", with a sixth of its values null.
func fill(t *testing.T, random *rand.Rand) *sql.DB {
	db, err := sql.Open("duckdb", "?threads=1&autoinstall_known_extensions=false")
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, db.Close()) })
	db.SetMaxOpenConns(1)
	var selects []string
	for id := range rowCount {
		cells := []string{fmt.Sprint(id, " AS id")}
		for _, column := range columns {
			values, text := strings.Split(column.values, "|"), "NULL"
			if random.IntN(6) > 0 {
				text = "'" + strings.ReplaceAll(values[random.IntN(len(values))], "'", "''") + "'"
			}
			cells = append(cells, fmt.Sprintf("%s::%s AS %s", text, column.kind, column.name))
		}
		selects = append(selects, "SELECT "+strings.Join(cells, ", "))
	}
	// The optimiser would hide errors in some rows, and show them in others.
	execute(t, db, "SET TimeZone = 'UTC'; PRAGMA disable_optimizer; CREATE TABLE data AS "+strings.Join(selects, " UNION ALL "))
	return db
}

func execute(t *testing.T, db *sql.DB, statements string) {
	t.Helper()
	_, err := db.Exec(statements)
	testkit.Check(t, err)
}

// An answer is the text of a value, or one of these.
const (
	null   = "<null>"
	failed = "<failed>"
)

// ask returns DuckDB's type, and its answer for each row.
func ask(db *sql.DB, expression string) (kind string, answers []string, err error) {
	result, err := db.Query(fmt.Sprintf("SELECT typeof(TRY(%s)), coalesce(TRY(coalesce((%[1]s)::VARCHAR, '%s')), '%s') FROM data ORDER BY id", expression, null, failed))
	if err != nil {
		return "", nil, err
	}
	defer result.Close()
	for result.Next() {
		var answer string
		if err := result.Scan(&kind, &answer); err != nil {
			return "", nil, err
		}
		answers = append(answers, answer)
	}
	return kind, answers, result.Err()
}

// answerSheet takes the answers from a derived text column, and leaves those of bad rows.
type answerSheet []string

func (a answerSheet) Add(batch *rows.Batch) error {
	offsets, data := batch.Text(0)
	for row, position := range batch.Positions() {
		a[position] = string(data[offsets[row]:offsets[row+1]])
	}
	return nil
}

// derive is like ask for Strata, by the way that a sample's columns take.
func derive(t *testing.T, path, expression string) (value.Type, []string, error) {
	derived := []expr.Derivation{{Name: "result", Expression: expression}, {Name: "answer", Expression: "coalesce(result::VARCHAR, '" + null + "')"}}
	files, err := rows.Open(t.Context(), []string{path}, rows.Options{Rules: rows.Rules{Derive: derived, SkipBad: true, MaxBadShare: 1}})
	testkit.Check(t, err)
	defer files.Close()
	found, err := rows.Find(t.Context(), files, []string{"answer"}, 1)
	if err != nil {
		return value.Type{}, nil, err
	}
	answers := answerSheet(strings.Fields(strings.Repeat(failed+" ", rowCount)))
	_, _, err = rows.Fold(t.Context(), files, rows.Query{Text: found, Workers: 1}, func() answerSheet { return answers })
	return files.Schema().Derived["result"], answers, err
}

var kinds = map[value.Kind]*regexp.Regexp{
	value.Integer: regexp.MustCompile(`INT`), value.Decimal: regexp.MustCompile(`DECIMAL`), value.Float: regexp.MustCompile(`DOUBLE|FLOAT`),
	value.Text: regexp.MustCompile(`VARCHAR`), value.Boolean: regexp.MustCompile(`BOOLEAN`), value.Date: regexp.MustCompile(`DATE`), value.Timestamp: regexp.MustCompile(`TIMESTAMP`),
}

func agree(kind value.Type, tolerance float64, got, want string) bool {
	if got == want || kind.Kind != value.Float {
		return got == want
	}
	x, xErr := strconv.ParseFloat(got, 64)
	y, yErr := strconv.ParseFloat(strings.Replace(want, "-nan", "nan", 1), 64)
	return xErr == nil && yErr == nil && (x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= tolerance*math.Abs(y))
}

// maySucceedAlone matches what may have a value here and fail in DuckDB: its narrow types overflow
// sooner, and it works out parts that AND, OR and the like do not need.
var maySucceedAlone = regexp.MustCompile(`AND|OR|IN |BETWEEN|CASE|coalesce|nullif|\b[mw]\b|\d\.\d|DECIMAL|INTEGER`)

func compareAll(t *testing.T, db *sql.DB, path string, random *rand.Rand, skips *regexp.Regexp) {
	seen := map[string]int{}
	for i := 0; i < *count; {
		name := []string{"int", "dec", "float", "text", "date", "time", "bool", "bool", "curve"}[random.IntN(9)]
		expression := generate(random, name, 1+random.IntN(3))
		if skips.MatchString(expression) {
			continue
		}
		i++
		wantKind, wants, wantErr := ask(db, expression)
		kind, gots, err := derive(t, path, expression)
		switch {
		case wantErr != nil:
			seen["refused by DuckDB"]++
			continue
		case err != nil && strings.Contains(err.Error(), " fails for "):
			seen["a constant fails"]++ // DuckDB finds that only in the rows that need it.
			continue
		case err != nil && strings.Contains(err.Error(), "would compare letters"):
			seen["refused on purpose"]++
			continue
		case err != nil:
			t.Errorf("seed %d: %v", *seed, err)
			continue
		case !kinds[kind.Kind].MatchString(wantKind):
			t.Errorf("seed %d: %s is %s, but %s in DuckDB", *seed, expression, kind, wantKind)
			continue
		}
		tolerance := 0.0
		// Libraries differ in the last bits of these, and DuckDB's round moves a vast float by one.
		if name == "curve" || strings.Contains(expression, "round(f,") {
			tolerance = 1e-13
		}
		for row, want := range wants {
			outcome := map[string]string{null: "null", failed: "failed"}[want]
			if want == failed && gots[row] != failed && maySucceedAlone.MatchString(expression) {
				outcome = "failed in DuckDB alone"
			} else if want == null && gots[row] == failed {
				outcome = "failed beside a null" // DuckDB passes over some arguments once another is null.
			} else if !agree(kind, tolerance, gots[row], want) {
				t.Errorf("seed %d: %s is %q, but %q in DuckDB, for %s", *seed, expression, gots[row], want, describeRow(t, db, row, expression))
				break
			}
			seen[outcome]++
		}
	}
	t.Logf("%d expressions, %d equal values; others: %v", *count, seen[""], seen)
	excused := seen["failed in DuckDB alone"] + seen["failed beside a null"] + rowCount*(seen["refused by DuckDB"]+seen["refused on purpose"]+seen["a constant fails"])
	if seen["failed"] == 0 || seen["null"] == 0 || excused > *count*rowCount/20 {
		t.Errorf("too few failures, nulls or values were compared")
	}
}

func describeRow(t *testing.T, db *sql.DB, row int, expression string) (text string) {
	used := []string{"id"}
	for _, column := range columns {
		if regexp.MustCompile(`\b` + column.name + `\b`).MatchString(expression) {
			used = append(used, column.name)
		}
	}
	testkit.Check(t, db.QueryRow(fmt.Sprintf("SELECT struct_pack(%s)::VARCHAR FROM data WHERE id = %d", strings.Join(used, ", "), row)).Scan(&text))
	return text
}

func TestParquetAgainstDuckDB(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 1))
	db, path := fill(t, random), filepath.Join(t.TempDir(), "data.parquet")
	execute(t, db, fmt.Sprintf("COPY (FROM data ORDER BY id) TO '%s'", path))
	compareAll(t, db, path, random, regexp.MustCompile(`^$`))
}

// Here both sides find the types for themselves.
func TestCSVAgainstDuckDB(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 2))
	db, path := fill(t, random), filepath.Join(t.TempDir(), "data.csv")
	execute(t, db, fmt.Sprintf("COPY (SELECT * EXCLUDE (g, h, m, w) FROM data ORDER BY id) TO '%s'; CREATE OR REPLACE TABLE data AS FROM '%[1]s'", path))
	// Text functions get the text of CSV as it is written, which for these is as DuckDB writes it.
	compareAll(t, db, path, random, regexp.MustCompile(`\b[ghmw]\b`))
}

// boundsOf asks DuckDB for the bounds of all columns in some rows.
func boundsOf(t *testing.T, db *sql.DB, types *rows.Schema, among string) map[string]expr.Bounds {
	all := map[string]expr.Bounds{}
	for i, column := range columns {
		b := expr.Bounds{Type: types.Types[1+i].Type}
		var distinct int
		// As in Parquet, NaN is outside the bounds.
		testkit.Check(t, db.QueryRow(fmt.Sprintf(`SELECT coalesce(min(known)::VARCHAR, 'NaN'), coalesce(max(known)::VARCHAR, 'NaN'), count(x) > 0, count(x) < count(*), count(DISTINCT x)
			FROM (SELECT %s AS x, if(x::VARCHAR = 'nan', NULL, x) AS known FROM data WHERE %s)`, column.name, among)).Scan(&b.Min, &b.Max, &b.HasValues, &b.HasNulls, &distinct))
		b.IsConstant = distinct == 1
		all[column.name] = b
	}
	return all
}

func TestBoundsNeverSkipARowThatPasses(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 3))
	db, path := fill(t, random), filepath.Join(t.TempDir(), "data.parquet")
	execute(t, db, fmt.Sprintf("COPY data TO '%s'", path))
	files, err := rows.Open(t.Context(), []string{path}, rows.Options{})
	testkit.Check(t, err)
	defer files.Close()
	type group struct {
		from, to int
		bounds   map[string]expr.Bounds
	}
	var groups []group
	for from, size := 0, 1; len(groups) < 16; from, size = from+size, size%4+1 {
		groups = append(groups, group{from, from + size, boundsOf(t, db, files.Schema(), fmt.Sprintf("id >= %d AND id < %d", from, from+size))})
	}
	empty, skipped := 0, 0
	for range *count {
		filter := generate(random, "filter", 1+random.IntN(3))
		_, answers, err := ask(db, filter)
		if err != nil {
			continue
		}
		parsed, err := expr.Parse(filter, nil)
		testkit.Check(t, err)
		for _, g := range groups {
			hasMatch := strings.Contains(strings.Join(answers[g.from:g.to], " "), "true")
			mayMatch := parsed.MayMatch(func(column string) (expr.Bounds, bool) { return g.bounds[column], true })
			if hasMatch && !mayMatch {
				t.Errorf("seed %d: %s skips rows %d to %d", *seed, filter, g.from, g.to-1)
			}
			if !hasMatch {
				empty++
			}
			if !mayMatch {
				skipped++
			}
		}
	}
	t.Logf("%d of %d groups without a match were skipped", skipped, empty)
	if 10*skipped < 7*empty {
		t.Error("that is too few")
	}
}
