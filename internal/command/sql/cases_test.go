//go:build cgo

package sql

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/testkit"
)

var sampleFormats = []string{"csv", "jsonl", "parquet", "arrow"}

// draw samples a file, and returns the flag that loads the sample as t.
func draw(t *testing.T, path, flags, format string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "sample."+format)
	clitest.Run(t, sample.Command(), fmt.Sprintf("%s %s -out %s", path, flags, out)).OK(t)
	return "-sample t=" + out
}

// everyWay calls check with the flag that loads a file as t, and with those of its whole samples.
func everyWay(t *testing.T, path, drawFlags string, check func(t *testing.T, flags string)) {
	t.Run("table", func(t *testing.T) { check(t, "-table t="+path) })
	for _, format := range sampleFormats {
		t.Run(format, func(t *testing.T) { check(t, draw(t, path, drawFlags+" -M 100000", format)) })
	}
}

func TestAStrayWordNeverMakesNumbersSortAsText(t *testing.T) {
	path := testkit.File(t, "one_text_cell.csv", "g,v,n\na,9,1\na,100,1\na,-,1\nb,25,1\n")
	everyWay(t, path, "-keys g -aggr n", func(t *testing.T, flags string) {
		query(t, flags, "SELECT max(v) FROM t").Refused(t, cli.Failed, `"-"`, "line 4", "-na", "-type v=text")
		expect(t, flags+" -type v=text", "SELECT max(v) FROM t", "9")
	})
	expect(t, "-na - -table t="+path, "SELECT max(v) FROM t", "100")
	for _, format := range sampleFormats {
		expect(t, draw(t, path, "-na - -keys g -aggr n -M 4", format), "SELECT max(v) FROM t", "100")
	}
}

func TestVersionsAreNotMerged(t *testing.T) {
	const sql = "SELECT ver, sum(v) FROM t GROUP BY ver ORDER BY 2"
	path := testkit.File(t, "version_codes.csv", "ver,v,g\n3.1,1,a\n3.10,2,a\n3.10,4,a\n3.9,8,a\n")
	everyWay(t, path, "-keys g -aggr v", func(t *testing.T, flags string) {
		query(t, flags, sql).Refused(t, cli.Failed, `"3.1" and "3.10"`, "-type ver=text", "-type ver=number")
		expect(t, flags+" -type ver=text", sql, "3.1,1\n3.10,6\n3.9,8")
		expect(t, flags+" -type ver=number", sql, "3.1,7\n3.9,8")
	})
	for _, format := range sampleFormats {
		expect(t, draw(t, path, "-keys ver -aggr v -M 4", format), sql, "3.1,1\n3.10,6\n3.9,8")
	}
}

func TestEstimatesHeedDoubtsToo(t *testing.T) {
	text := "g,ver,stray,price\n" + strings.Repeat("a,3.1,9,1.5\na,3.10,100,1.50\nb,3.9,-,2\nb,3.9,25,3\n", 50)
	path := testkit.File(t, "t.csv", text)
	for _, format := range sampleFormats {
		flags := "-intervals " + draw(t, path, "-keys g -aggr price -M 20", format)
		query(t, flags, "SELECT ver, count(*) FROM t GROUP BY ALL").Refused(t, cli.Failed, "-type ver=text")
		query(t, flags, "SELECT count(*) FROM t WHERE stray > '50'").Refused(t, cli.Failed, "draw the sample again with -na")
		query(t, flags, "SELECT stray, sum(price), avg(ver), count(stray) FROM t WHERE ver < 4 GROUP BY stray").OK(t)
	}
}

func TestFoldingKeysLeavesOtherTypesThanTextAlone(t *testing.T) {
	path := newOracle(t).write(`SELECT * FROM (VALUES ('A', 'x'::BLOB, 1), ('a', 'x'::BLOB, 2)) r(g, b, v)`)
	expect(t, draw(t, path, "-keys g,b -aggr v -M 2 -fold-keys", "parquet"), "SELECT count(DISTINCT g), decode(max(b)) FROM t", "1,x")
}

func TestCodesStayDistinct(t *testing.T) {
	path := testkit.File(t, "signed_codes.csv", "g,phone,id,v\na,+4900000000001,9007199254740992,1\nb,+04900000000001,9007199254740993,1\n")
	everyWay(t, path, "-keys g -aggr v", func(t *testing.T, flags string) {
		expect(t, flags, "SELECT count(DISTINCT phone), count(DISTINCT id) FROM t", "2,2")
	})
}

func TestARepeatedHeaderIsNoRow(t *testing.T) {
	path := testkit.File(t, "repeated_header.csv", "g,v\na,1\nb,2\ng,v\na,4\n")
	everyWay(t, path, "-keys g -aggr v", func(t *testing.T, flags string) {
		expect(t, flags, "SELECT count(*), sum(v) FROM t", "3,7")
		expect(t, flags, "SELECT count(*) FROM t", "3")
	})
}

func TestAnEnumIsText(t *testing.T) {
	check := func(t *testing.T, flags string) {
		expect(t, flags, "SELECT count(*) FROM t WHERE status = 'OPEN'", "2")
	}
	path := newOracle(t).write("SELECT status::ENUM('OPEN', 'CLOSED') AS status, v FROM (VALUES ('OPEN', 1), ('CLOSED', 2), ('OPEN', 3)) r(status, v)")
	everyWay(t, path, "-keys status -aggr v", check)
	t.Run("annotated", func(t *testing.T) { check(t, "-table t="+testkit.Outside(t, "cases/enum.parquet")) })
}

func TestDeclaredTypesSurvive(t *testing.T) {
	path := newOracle(t).write(`SELECT g, v, ts::TIMESTAMP AS ts, code, big::UBIGINT AS big, money::DECIMAL(18, 2) AS money, note FROM (VALUES
		('a', 1, '2024-01-01 08:00:00', '1.10', '1', '1234567890123456.78', ''),
		('a', 2, '2024-01-01 18:00:00', '1.1', '9223372036854775808', '0.01', NULL),
		('b', 4, '2024-01-02 09:00:00', '1E2', '18446744073709551615', NULL, 'x')) r(g, v, ts, code, big, money, note)`)
	for _, flags := range []string{"-keys g -aggr v", "-keys code,ts,note -aggr money,big"} {
		everyWay(t, path, flags, func(t *testing.T, flags string) {
			expect(t, flags, "SELECT count(*) FILTER (ts <= '2024-01-01 18:00:00'), count(DISTINCT code), max(big), sum(money), count(note) FROM t",
				"2,3,18446744073709551615,1234567890123456.79,2")
		})
	}
}

func TestAMapKeepsItsUUIDs(t *testing.T) {
	const id = "00000000-0000-0000-0000-000000000001"
	path := newOracle(t).write("SELECT 1 AS g, 1 AS v, MAP {7: UUID '" + id + "'} AS m")
	everyWay(t, path, "-keys g -aggr v", func(t *testing.T, flags string) { expect(t, flags, "SELECT m[7] FROM t", id) })
}

// A sample that has none of the few cancellations still has the input's type.
func TestTypesDoNotDependOnTheRowsDrawn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	text.WriteString("InvoiceNo,Country,Quantity\n")
	for row := range 2000 {
		if row%40 == 39 {
			text.WriteString("C")
		}
		fmt.Fprintf(&text, "%d,%c,%d\n", 536000+row, 'A'+random.IntN(3), 1+random.IntN(20))
	}
	path := testkit.File(t, "retail.csv", text.String())
	for _, format := range sampleFormats {
		seen := map[string]bool{}
		for seed := 0; len(seen) < 2; seed++ {
			if seed == 30 {
				t.Fatalf("%s: the samples give only %v", format, seen)
			}
			flags := draw(t, path, fmt.Sprint("-keys Country -aggr Quantity -M 30 -seed ", seed), format)
			sql := "SELECT sum(Quantity) > 0, (SELECT bool_or(InvoiceNo LIKE 'C%') FROM t_rows) FROM e"
			seen[query(t, flags, "WITH e AS (SELECT sum(Quantity) AS Quantity FROM t WHERE InvoiceNo NOT LIKE 'C%') "+sql).OK(t).Lines()[1]] = true
		}
		if !seen["true,true"] || !seen["true,false"] {
			t.Errorf("%s: the samples give %v", format, seen)
		}
	}
}
