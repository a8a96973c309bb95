//go:build cgo

package sql

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/internal/testkit"
)

// An oracle is a DuckDB of its own, which writes Parquet and reads it with DuckDB's reader.
type oracle struct {
	t  *testing.T
	db *sql.DB
}

func newOracle(t *testing.T) oracle {
	db, err := sql.Open("duckdb", "?threads=1&autoinstall_known_extensions=false")
	testkit.Check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec("SET GLOBAL TimeZone = 'UTC'")
	testkit.Check(t, err)
	return oracle{t, db}
}

// write saves a query's rows as Parquet, reads them back as the table t, and returns the path.
func (o oracle) write(query string, options ...string) string {
	path := filepath.Join(o.t.TempDir(), "t.parquet")
	options = append(options, "FORMAT parquet")
	_, err := o.db.Exec(fmt.Sprintf("COPY (%s) TO %s (%s); CREATE OR REPLACE TABLE t AS FROM read_parquet(%[2]s)", query, sqltext.Literal(path), strings.Join(options, ", ")))
	testkit.Check(o.t, err)
	return path
}

func (o oracle) answer(query string) (answer string) {
	if err := o.db.QueryRow(query).Scan(&answer); err != nil {
		o.t.Fatalf("%s: %v", query, err)
	}
	return answer
}

// A columnKind is a type, and a way to make literals of it.
type columnKind struct {
	name    string
	literal func(random *rand.Rand) string
	isExact bool // Its sums do not depend on their order.
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// scalarKind has some values at the edges, and others from usual.
func scalarKind(name string, usual func(*rand.Rand) string, edges ...string) columnKind {
	return columnKind{name: name, literal: func(random *rand.Rand) string {
		text := pick(random, edges...)
		if usual != nil && random.IntN(2) == 0 {
			text = usual(random)
		}
		return sqltext.Literal(text) + "::" + name
	}}
}

func exactKind(name string, edges ...string) columnKind {
	kind := scalarKind(name, func(random *rand.Rand) string { return fmt.Sprint(random.IntN(10)) }, edges...)
	kind.isExact = true
	return kind
}

func anyFloat(random *rand.Rand) string { return fmt.Sprint(random.NormFloat64() * 1000) }

func anyDate(random *rand.Rand) string {
	return fmt.Sprintf("%d-%02d-%02d", 1900+random.IntN(200), 1+random.IntN(12), 1+random.IntN(28))
}

func anyTime(random *rand.Rand) string {
	return fmt.Sprintf("%02d:%02d:%02d.%09d", random.IntN(23), random.IntN(60), random.IntN(60), random.IntN(1e9))
}

func anyTimestamp(random *rand.Rand) string { return anyDate(random) + " " + anyTime(random) }

var scalarKinds = []columnKind{
	exactKind("TINYINT", "-128", "127"), exactKind("SMALLINT", "-32768", "32767"), exactKind("INTEGER", "-2147483648", "2147483647"),
	exactKind("BIGINT", "-9223372036854775808", "9223372036854775807", "9007199254740993", "9007199254740992"),
	exactKind("UTINYINT", "255"), exactKind("USMALLINT", "65535"), exactKind("UINTEGER", "4294967295"),
	exactKind("UBIGINT", "18446744073709551615", "9223372036854775808"),
	exactKind("DECIMAL(4, 1)", "-999.9", "0.1"), exactKind("DECIMAL(9, 8)", "-0.00000001", "9.99999999"),
	exactKind("DECIMAL(18, 2)", "1234567890123456.78", "-0.01", "1.10"), exactKind("DECIMAL(38, 10)", "-12345678901234567890123.0123456789", "1.234"),
	scalarKind("HUGEINT", nil, "170141183460469231731687303715884105727", "-1", "0"),
	scalarKind("FLOAT", anyFloat, "nan", "inf", "-inf", "0.1", "3.4028235e38", "1e-45", "1.234"),
	scalarKind("DOUBLE", anyFloat, "nan", "inf", "-inf", "0.1", "1.7976931348623157e308", "5e-324", "1e20", "3"),
	scalarKind("BOOLEAN", nil, "true", "false"),
	scalarKind("VARCHAR", nil, "", "1.1", "1.10", "1E2", "NA", "null", " ", " a ", "a,b", `"`, "it's", "two\nlines", "\r", "é", "[1]", `{"a":1}`, `\`, "longer than twelve bytes"),
	scalarKind("BLOB", nil, "", `\x00`, `\xFF\xFE`, "abc", `\x34\x00`, "longer than twelve bytes"),
	scalarKind("UUID", nil, "00000000-0000-0000-0000-000000000001", "ffffffff-0000-4000-8000-0123456789ab", "7fffffff-ffff-ffff-ffff-ffffffffffff"),
	scalarKind("ENUM('z', 'a', '')", nil, "z", "a", ""),
	scalarKind("JSON", nil, `{"b": 1, "a": [1.10]}`, "null", `"x"`, "12345678901234567890"),
	scalarKind("DATE", anyDate, "0001-01-01", "0044-03-15 (BC)", "12024-01-01", "infinity", "-infinity"),
	scalarKind("TIME", anyTime, "00:00:00", "23:59:59.999999", "24:00:00"),
	scalarKind("TIME_NS", anyTime, "00:00:00", "23:59:59.999999999"),
	scalarKind("TIMETZ", nil, "00:00:00+00", "12:30:00.5+00"),
	scalarKind("TIMESTAMP_S", anyTimestamp, "1969-12-31 23:59:59"), scalarKind("TIMESTAMP_MS", anyTimestamp, "1969-12-31 23:59:59.999", "9999-12-31"),
	scalarKind("TIMESTAMP", anyTimestamp, "0001-01-01", "9999-12-31 23:59:59.999999", "infinity", "-infinity"),
	scalarKind("TIMESTAMP_NS", anyTimestamp, "1969-12-31 23:59:59.999999999", "2262-01-01"),
	scalarKind("TIMESTAMPTZ", anyTimestamp, "2024-03-31 02:30:00+01", "2024-03-31 01:30:00Z", "infinity"),
	scalarKind("TIMESTAMPTZ_NS", anyTimestamp, "2024-03-31 01:30:00.000000001Z"),
	scalarKind("INTERVAL", nil, "0 seconds", "1 month", "30 days", "14 months 3 days 04:05:06.789", "1000 hours"),
}

func (k columnKind) literalOrNull(random *rand.Rand) string {
	if random.IntN(5) == 0 {
		return "NULL::" + k.name
	}
	return k.literal(random)
}

// nestedKind returns lists, structs or maps of an item.
func nestedKind(random *rand.Rand, item columnKind) columnKind {
	container := func(name, open, end string, member func(random *rand.Rand, place int) string) columnKind {
		return columnKind{name: name, literal: func(random *rand.Rand) string {
			members := make([]string, random.IntN(4))
			for place := range members {
				members[place] = member(random, place)
			}
			return open + strings.Join(members, ", ") + end + "::" + name
		}}
	}
	switch random.IntN(3) {
	case 0:
		return container(item.name+"[]", "[", "]", func(random *rand.Rand, _ int) string { return item.literalOrNull(random) })
	case 1:
		return container("MAP(INTEGER, "+item.name+")", "(MAP {", "})", func(random *rand.Rand, place int) string {
			return fmt.Sprintf("%d: %s", 9-place, item.literalOrNull(random))
		})
	}
	other := pick(random, scalarKinds...)
	return columnKind{name: fmt.Sprintf(`STRUCT(z %s, "a.b" %s)`, item.name, other.name), literal: func(random *rand.Rand) string {
		return fmt.Sprintf("{z: %s, 'a.b': %s}", item.literalOrNull(random), other.literalOrNull(random))
	}}
}
