//go:build system

package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/sketch"
)

func TestFollowKilledAndRestartedEndsLikeAnUnbrokenRun(t *testing.T) {
	cluster, dir := kafkatest.At(t, embeddedBroker(t)), t.TempDir()
	cluster.Create("views", 3)
	const flags = " -topic views -keys page -theta user -hll user -tuple user:seconds -bloom user -capacity 20000 -json -hash text"
	follow := func(name string) *process {
		return start(t, "strata sketch -follow -interval 60ms -listen :0 -checkpoint %s/%s %s", dir, name, flags)
	}
	unbroken, broken := follow("unbroken"), follow("broken")
	producer, random := cluster.Client(), rand.New(rand.NewPCG(1, 1))
	for round := range 30 {
		var views []string
		for range 4000 {
			views = append(views, fmt.Sprintf(`{"page":"<b>%d","user":"u%d","seconds":%d}`, random.IntN(2), random.IntN(90_000), random.IntN(60)))
		}
		cluster.Produce(producer, "views", int32(round%3), views...)
		if time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond); round%3 == 2 {
			testkit.Check(t, broken.Process.Kill())
			broken.wait()
			broken = follow("broken")
		}
	}
	for _, p := range []*process{unbroken, broken} {
		p.notes.await(t, "120,000 rows in all")
	}
	for path, want := range map[string]string{"": "&lt;b&gt;1", "metrics": `strata_rows_total{topic="views"} 120000`} {
		response, err := http.Get(unbroken.notes.await(t, `http://127\.0\.0\.1:\d+/`) + path)
		testkit.Check(t, err)
		body, _ := io.ReadAll(response.Body)
		testkit.Check(t, response.Body.Close())
		testkit.Contains(t, string(body), want, "hll_user", "interval_new")
	}
	for _, p := range []*process{unbroken, broken} {
		testkit.Check(t, p.Process.Signal(os.Interrupt))
		p.wait().OK(t, "past its capacity")
	}
	want := run(t, "strata sketch %s", flags).OK(t).Out
	for _, name := range []string{"unbroken", "broken"} {
		if got := run(t, "strata sketch merge %s/%s -json", dir, name).OK(t).Out; got != want {
			t.Errorf("%s: got\n%swant\n%s", name, got, want)
		}
	}
	var rowsSeen, news float64
	for line := range strings.Lines(unbroken.out.String()) {
		var report struct {
			Sketches map[string]map[string]sketch.Interval
		}
		testkit.Check(t, json.Unmarshal([]byte(line), &report))
		rowsSeen, news = rowsSeen+report.Sketches["hll_user"]["interval_distinct"].Estimate, news+report.Sketches["bloom_user"]["interval_new"].Estimate
	}
	testkit.Near(t, "the intervals' distinct users", rowsSeen, 118_000, 0.05)
	testkit.Near(t, "the intervals' new users", news, 2*90_000*(1-math.Exp(-60_000.0/90_000)), 0.08)
}

func TestKLLKeepsItsRankErrorOverAHundredMillionValues(t *testing.T) {
	const count = 100_000_000
	// Multiplying by a number prime to the count shuffles 0 to count-1, so a value is its rank.
	source := messages.NewMemory(&rows.Schema{Columns: []string{"v"}}, count, func(dst []byte, i int) []byte { return strconv.AppendInt(dst, int64(i)*61_803_399%count, 10) })
	table, _, err := sketch.Build(t.Context(), source, sketch.Spec{Columns: []sketch.Column{{Kind: sketch.KindKLL, Of: "v", Size: sketch.Size{K: 250}}}}, rows.Query{})
	testkit.Check(t, err)
	quantiles, worst := table.Groups[0].Sketches[0].(*sketch.KLL), 0.0
	for percent := range 101 {
		quantile, err := quantiles.Quantile(float64(percent) / 100)
		testkit.Check(t, err)
		worst = max(worst, math.Abs(quantile.Estimate/count-float64(percent)/100))
	}
	// The stated error holds for one rank with 99% confidence; the margin is for taking the worst of 101.
	if t.Logf("the worst rank error is %.4f, and %.4f is stated", worst, quantiles.RankError()); worst > 1.25*quantiles.RankError() {
		t.Fail()
	}
}

// exchange checks Strata's sketches of 1 to a million, and writes the file again with its own
// of the next million.
const exchange = `
import base64, json, datasketches as ds

class Sum(ds.TuplePolicy):
    def __init__(self): ds.TuplePolicy.__init__(self)
    def create_summary(self): return 0
    def update_summary(self, summary, update): return summary + update
    def __call__(self, summary, update): return summary + update

def make(ids):
    theta, hll, kll, pairs = ds.update_theta_sketch(12), ds.hll_sketch(12, ds.tgt_hll_type.HLL_4), ds.kll_floats_sketch(200), ds.update_tuple_sketch(Sum(), 12)
    digest = ds.tdigest_double(400)
    for i in ids: theta.update(i); hll.update(i); kll.update(i); pairs.update(i, 3); digest.update(i)
    theta.trim(); pairs.trim()
    return {"theta_id": theta.compact().serialize(), "hll_id": hll.serialize_compact(), "kll_id": kll.serialize(), "tdigest_id": digest.serialize(), "tuple_id_v": pairs.compact().serialize(ds.PyLongsSerDe())}

head, group = map(json.loads, open("ours"))
ours, theirs = {k: base64.b64decode(v) for k, v in group["sketches"].items()}, make(range(1, 1000001))
assert ours["theta_id"] == theirs["theta_id"] and ours["tuple_id_v"] == theirs["tuple_id_v"]
union = ds.hll_union(12)
for sketches in ours, theirs: union.update(ds.hll_sketch.deserialize(sketches["hll_id"]))
assert abs(union.get_estimate() / ds.hll_sketch.deserialize(ours["hll_id"]).get_estimate() - 1) < 1e-9
kll = ds.kll_floats_sketch.deserialize(ours["kll_id"])
assert kll.n == 1000000 and abs(kll.get_quantile(0.5) - 500000) < 20000
digest = ds.tdigest_double.deserialize(ours["tdigest_id"])
assert digest.get_total_weight() == 1000000 and abs(digest.get_rank(250000) - 0.25) < 0.01
group = {"key": {}, "count": 1000000, "sketches": {k: base64.b64encode(v).decode() for k, v in make(range(1000001, 2000001)).items()}}
open("theirs", "w").write(json.dumps(head, separators=(",", ":")) + "\n" + json.dumps(group))
`

func TestSketchesGoBothWaysWithPython(t *testing.T) {
	const flags = " -theta id -hll id -kll id -tdigest id -tuple id:v "
	dir := t.TempDir()
	testkit.Check(t, os.WriteFile(dir+"/exchange.py", []byte(exchange), 0o600))
	shell(t, dir, "(echo id,v; seq -f %.0f,3 1000000) | strata sketch -"+flags+"-out ours; "+python+" exchange.py").OK(t)
	var got, want struct {
		Sketches map[string]map[string]sketch.Interval
	}
	testkit.Check(t, json.Unmarshal([]byte(shell(t, dir, "strata sketch merge ours theirs -json").OK(t).Out), &got))
	testkit.Check(t, json.Unmarshal([]byte(shell(t, dir, "(echo id,v; seq -f %.0f,3 2000000) | strata sketch - -json"+flags).OK(t).Out), &want))
	for name, measures := range want.Sketches {
		for measure, interval := range measures {
			testkit.Near(t, name+" "+measure, got.Sketches[name][measure].Estimate, interval.Estimate, cmp.Or(map[string]float64{"kll_id": 0.06, "tdigest_id": 0.03}[name], 1e-9))
		}
	}
}

const readBothWidths = `
import base64, json, datasketches as ds
head, group = map(json.loads, open("ours"))
floats = ds.kll_floats_sketch.deserialize(base64.b64decode(group["sketches"]["kll_ms"]))
doubles = ds.kll_doubles_sketch.deserialize(base64.b64decode(group["doubles"]["kll_ms"]))
assert floats.n == doubles.n == 10000 and abs(floats.get_quantile(0.5) / 1.8e12 - 1) < 1e-6
assert abs(doubles.get_quantile(0.5) - 1800000005000) < 500
`

func TestPythonReadsBothWidthsOfKLL(t *testing.T) {
	script := python + " " + testkit.File(t, "read.py", readBothWidths)
	shell(t, t.TempDir(), "(echo ms; seq 1800000000001 1800000010000) | strata sketch - -kll ms -out ours; "+script).OK(t)
}
