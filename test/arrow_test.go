//go:build system

package test

import (
	"testing"

	"example.com/strata/internal/testkit"
)

// arrowPeer writes a table as a stream, or checks that the stream it reads is a sample of that table.
const arrowPeer = `
import datetime, decimal, sys
import pyarrow as pa

ids = range(5000)
def column(kind, value):
    return pa.array([None if i % 11 == 3 else value(i) for i in ids], kind)

table = pa.table({
    "id": pa.array(ids, pa.int64()),
    "key": column(pa.string(), lambda i: ["", "1.1", "1.10"][i % 3]),
    "money": column(pa.decimal128(20, 2), lambda i: decimal.Decimal(i * i) / 100),
    "big": column(pa.uint64(), lambda i: 2**64 - 1 - i),
    "day": column(pa.date32(), lambda i: datetime.date(1965, 1, 1) + datetime.timedelta(i)),
    "at": column(pa.timestamp("us", "UTC"), lambda i: i * 10**11 + 1),
    "raw": column(pa.binary(), lambda i: bytes([i % 256] * (i % 3))),
    "list": column(pa.list_(pa.int32()), lambda i: [i, None][: i % 3]),
    "pair": column(pa.struct([("ok", pa.bool_()), ("x", pa.float64())]), lambda i: {"ok": i % 2 == 0, "x": i / 7}),
})
if sys.argv[1] == "write":
    with pa.ipc.new_stream(sys.stdout.buffer, table.schema) as stream:
        stream.write_table(table, max_chunksize=700)
else:
    sample = pa.ipc.open_stream(sys.stdin.buffer).read_all()
    sample.validate(full=True)
    assert sample.select(table.column_names).equals(table.take(sample["id"])), sample.schema
    print(len(sample), "rows of", len(set(sample["key"].to_pylist())), "keys stand for", round(sum(sample["_weight"].to_pylist())))
`

func TestPyarrowPipesAStreamInAndOut(t *testing.T) {
	peer := python + " " + testkit.File(t, "peer.py", arrowPeer)
	got := shell(t, t.TempDir(), peer+" write | strata sample - -keys key -aggr money -M 200 -draw plain -format arrow | "+peer+" check").OK(t)
	testkit.Contains(t, got.Out, "200 rows of 4 keys stand for 5000")
}
