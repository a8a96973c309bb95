//go:build cgo

package sql

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/testkit"
)

var seeds = flag.Uint64("seeds", 1, "how many random tables to compare with DuckDB's reader")

// randomTable returns a query of the columns id and g, and of c0, c1... of the kinds. Its rows
// repeat a few values, in runs that cross the borders of batches.
func randomTable(random *rand.Rand, kinds []columnKind) string {
	const distinctValues = 12
	items := []string{"id", "id % 3 AS g"}
	for i, kind := range kinds {
		values := make([]string, distinctValues)
		for j := range values {
			values[j] = kind.literalOrNull(random)
		}
		items = append(items, fmt.Sprintf("[%s][1 + (hash(id, %d) %% %d)::INTEGER] AS c%d", strings.Join(values, ", "), random.Uint32(), distinctValues, i))
	}
	return fmt.Sprintf("SELECT %s FROM range(%d) r(id)", strings.Join(items, ", "), pick(random, 40, 2100))
}

// randomKinds has every scalar kind, and some nested ones.
func randomKinds(random *rand.Rand) []columnKind {
	kinds := append([]columnKind{}, scalarKinds...)
	for range 8 {
		kind := nestedKind(random, pick(random, scalarKinds...))
		if random.IntN(3) == 0 {
			kind = nestedKind(random, kind)
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// randomQueries returns queries of one column, each of which gives one text. The first has the
// type and every value.
func randomQueries(random *rand.Rand, column string, kind columnKind) []string {
	some := fmt.Sprintf("(SELECT C FROM t WHERE id = %d)", random.IntN(40))
	others := []string{
		"SELECT count(*) FROM t WHERE C " + pick(random, "=", "<", ">=", "<>") + " " + some,
		"SELECT id FROM t ORDER BY C " + pick(random, "ASC", "DESC") + ", id LIMIT 1 OFFSET 17",
		"SELECT min(C), max(C), count(C), count(DISTINCT C) FROM t",
		"SELECT list(n ORDER BY n) FROM (SELECT sum(id) AS n FROM t GROUP BY C)",
	}
	if kind.isExact {
		others = append(others, "SELECT sum(C), sum(C) FILTER (C > 3) FROM t")
	}
	queries := []string{"SELECT any_value(typeof(C)), list(C ORDER BY id) FILTER (id < 20), md5(list(C ORDER BY id)::VARCHAR) FROM t", pick(random, others...)}
	for i, query := range queries {
		query = strings.NewReplacer("(C", "("+column, " C", " "+column).Replace(query)
		queries[i] = fmt.Sprintf("SELECT list(q)::VARCHAR AS answer FROM (%s) q(a)", query)
	}
	return queries
}

func compareAnswers(t *testing.T, flags string, queries, want []string) {
	lines := clitest.Run(t, Command(), "-format json "+flags, strings.Join(queries, ";\n")).OK(t).Lines()
	if len(lines) != len(queries) {
		t.Fatalf("%d queries have %d answers", len(queries), len(lines))
	}
	for i, line := range lines {
		var got struct{ Answer string }
		testkit.Check(t, json.Unmarshal([]byte(line), &got))
		if got.Answer != want[i] {
			t.Errorf("%s:\n got %s\nwant %s", queries[i], got.Answer, want[i])
		}
	}
}

func TestTypedTablesGiveTheAnswersOfDuckDBsReader(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, oracle := rand.New(rand.NewPCG(seed, 14)), newOracle(t)
			kinds := randomKinds(random)
			path := oracle.write(randomTable(random, kinds), pick(random, "PARQUET_VERSION V1", "PARQUET_VERSION V2"),
				pick(random, "ROW_GROUP_SIZE 2048", "DICTIONARY_SIZE_LIMIT 0", "COMPRESSION zstd"))
			var queries, want []string
			for i, kind := range kinds {
				queries = append(queries, randomQueries(random, fmt.Sprint("c", i), kind)...)
			}
			for _, query := range queries {
				want = append(want, oracle.answer(query))
			}
			keys := fmt.Sprintf("-keys g,c%d -aggr id", random.IntN(len(scalarKinds)))
			everyWay(t, path, keys, func(t *testing.T, flags string) { compareAnswers(t, flags, queries, want) })
		})
	}
}
