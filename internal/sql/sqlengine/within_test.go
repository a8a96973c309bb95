//go:build cgo

package sqlengine

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

func TestWithinEqualsFlattenAndJoin(t *testing.T) {
	random, orders := rand.New(rand.NewPCG(1, 1)), `{"id":-1,"lineitems":null,"tags":[3,4]}`+"\n"+`{"id":-2}`+"\n"
	for id := range 300 {
		var items []string
		for range random.IntN(5) {
			items = append(items, fmt.Sprintf(`{"product_id":%d,"qty":%d}`, random.IntN(6), random.IntN(3)))
		}
		orders += fmt.Sprintf(`{"id":%d,"lineitems":[%s]}`+"\n", id, strings.Join(items, ","))
	}
	e := newEngine(t, Options{})
	addFile(t, e, "orders.jsonl", orders)
	want, err := answer(t.Context(), e, `WITH f AS (SELECT id, unnest(lineitems).product_id p FROM orders)
		SELECT a.p p1, b.p p2, count(*) FROM f a JOIN f b ON a.id = b.id AND a.p < b.p GROUP BY ALL ORDER BY ALL`)
	testkit.Check(t, err)
	if pairs := strings.Count(want, "\n") + 1; pairs != 15 {
		t.Fatalf("six products make %d pairs", pairs)
	}
	expect(t, e, `SELECT p1, p2, count(*) FROM orders,
		within('select t1.product_id p1, t2.product_id p2 from t1, t2 where t1.product_id < t2.product_id', lineitems, lineitems)
		GROUP BY p1, p2 ORDER BY ALL`, want)
	expect(t, e, `SELECT id, w.* FROM orders, within(['select value * 2 v from t1', 'select count(*) n, sum(v) from temp1'], tags) w WHERE id < 0 ORDER BY id`, "-2,0,\n-1,2,14")
	expectRefusal(t, e, "SELECT * FROM orders, within('select nope from t1', lineitems)", "nope")
}
