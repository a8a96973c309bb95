package parquet

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows/expr"
)

// A keyChecker holds the numbers that come by way of dictionaries to the text of each key.
type keyChecker struct {
	// A state may have several tables, which number the keys differently.
	tables        [2]keys.Table
	batches, rows int
}

func (c *keyChecker) Add(batch *table.Batch) error {
	c.batches++
	known := &c.tables[c.batches/3%2]
	ids := table.FindKeys(batch, known, known.Add)
	offsets, data := batch.Keys()
	for row, id := range ids {
		if got, want := known.Key(int(id)), data[offsets[row]:offsets[row+1]]; string(got) != string(want) {
			return fmt.Errorf("a row with the key %q is numbered as %q", want, got)
		}
	}
	c.rows += len(ids)
	return nil
}

// randomKeyFile has dictionaries of its own, with null and empty text.
func randomKeyFile(t *testing.T, random *rand.Rand) string {
	var lines []string
	words, numbers := 1+random.IntN(1<<random.IntN(10)), 1+random.IntN(1<<random.IntN(10))
	word := func() string {
		return []string{"null", `""`, fmt.Sprintf(`"w%d"`, random.IntN(words))}[min(random.IntN(9), 2)]
	}
	for range 1 + random.IntN(6000) {
		lines = append(lines, fmt.Sprintf(`{"a":%s,"b":%s,"n":%d}`, word(), word(), random.IntN(numbers)))
	}
	fields := []arrow.Field{{Name: "a", Type: arrow.BinaryTypes.String, Nullable: true}, {Name: "b", Type: arrow.BinaryTypes.String, Nullable: true}, {Name: "n", Type: arrow.PrimitiveTypes.Int64}}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader("["+strings.Join(lines, ",")+"]"))
	testkit.Check(t, err)
	return write(t, record)
}

func TestKeysFromDictionariesAreThoseOfTheRows(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	for range 40 {
		rules := table.Rules{Filter: []string{"", "n % 3 <> 1"}[random.IntN(2)], Derive: []expr.Derivation{{Name: "d", Expression: "nullif(n // 2, 1)"}}}
		source, err := open(t, rules, randomKeyFile(t, random), randomKeyFile(t, random), randomKeyFile(t, random))
		testkit.Check(t, err)
		testkit.Check(t, table.Bind(t.Context(), source, 1))
		query := table.Query{Key: random.Perm(4)[:1+random.IntN(3)], KeysOnDemand: true, EmptyKeys: true, Workers: 1}
		states, report, err := table.Fold(t.Context(), source, query, func() *keyChecker { return &keyChecker{} })
		testkit.Check(t, err)
		if int64(states[0].rows) != report.Rows {
			t.Fatalf("%d keys for %d rows", states[0].rows, report.Rows)
		}
	}
}
