//go:build system

package test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

// strataOf returns the part of a sample's design that has the statistics and the sizes.
func strataOf(t *testing.T, sample string) string {
	_, strata, _ := strings.Cut(testkit.Read(t, sample+".design.json"), "\n")
	testkit.Contains(t, strata, `"stddev"`)
	return strata
}

func TestUpdatesThatAreKilledLoseAndDoubleNothing(t *testing.T) {
	const flags = "-keys k -aggr v -M 3000 -seed 1"
	dir, random, kills := t.TempDir(), rand.New(rand.NewPCG(1, 1)), 0
	testkit.Check(t, os.Mkdir(dir+"/days", 0o700))
	longest := 50 * time.Millisecond
	for day := range 40 {
		text := []byte("k,v,day\n")
		for range 20_000 {
			text = fmt.Appendf(text, "k%d,%.2f,%d\n", random.IntN(20), 100*random.ExpFloat64(), day)
		}
		testkit.Check(t, os.WriteFile(fmt.Sprintf("%s/days/%02d.csv", dir, day), text, 0o600))
		began, update := time.Now(), start(t, "strata sample %s/days -state %[1]s/state -out %[1]s/daily.csv %s", dir, flags)
		if day%8 == 0 {
			update.wait().OK(t)
			longest = time.Since(began)
			continue
		}
		time.Sleep(time.Duration(random.Int64N(int64(longest))))
		_ = update.Process.Kill() // It may have ended.
		if update.wait().Status != 0 {
			kills++
		}
	}
	run(t, "strata sample %s/days -state %[1]s/state -out %[1]s/daily.csv", dir).OK(t, "Drew 3,000 of 800,000 rows")
	run(t, "strata sample %s/days -out %[1]s/whole.csv %s", dir, flags).OK(t)
	if t.Logf("%d updates were killed", kills); kills < 5 || strataOf(t, dir+"/daily.csv") != strataOf(t, dir+"/whole.csv") {
		t.Error("too few were killed, or the statistics differ from those of two passes")
	}
}

func produceViews(cluster *kafkatest.Cluster, partition, count int, random *rand.Rand) {
	var views []string
	for range count {
		views = append(views, fmt.Sprintf(`{"page":"<b>%d\u001b","seconds":%d}`, random.IntN(5), random.IntN(60_000)))
	}
	cluster.Produce(cluster.Client(), "views", int32(partition), views...)
}

func TestASampleFollowerThatIsKilledEndsWithTheStatisticsOfTwoPasses(t *testing.T) {
	cluster, dir, random := kafkatest.At(t, embeddedBroker(t)), t.TempDir(), rand.New(rand.NewPCG(2, 2))
	cluster.Create("views", 3)
	const flags = "-topic views -keys page -aggr seconds -M 500"
	follow := func() *process {
		return start(t, "strata sample -follow -interval 40ms -state %s/state -out %[1]s/live.parquet -output-topic sample %s", dir, flags)
	}
	follower := follow()
	produceViews(cluster, 0, 1000, random)
	follower.notes.await(t, "1,000 rows in all")
	port := serveSQL(t, "-sample file="+dir+"/live.parquet -sample run=sample")
	for round := range 30 {
		produceViews(cluster, round%3, 4000, random)
		if time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond); round%2 == 1 {
			kill(t, follower)
			follower = follow()
		}
	}
	follower.notes.await(t, "121,000 rows in all")
	testkit.Check(t, follower.Process.Signal(os.Interrupt))
	follower.wait().OK(t)
	run(t, "strata sample -out %s/whole.csv %s", dir, flags).OK(t)
	if strataOf(t, dir+"/live.parquet") != strataOf(t, dir+"/whole.csv") {
		t.Error("the statistics differ from those of two passes")
	}
	for _, name := range []string{"file", "run"} {
		cluster.Eventually("the server has the last "+name, func() bool {
			return strings.Contains(psql(t, port, "SELECT count(*) FROM "+name).OK(t).Out, "121000")
		})
	}
}

// awaitPage waits until a page has all phrases.
func awaitPage(t *testing.T, url string, phrases ...string) {
	t.Helper()
	var body []byte
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		response, err := http.Get(url)
		testkit.Check(t, err)
		body, _ = io.ReadAll(response.Body)
		testkit.Check(t, response.Body.Close())
		if !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(string(body), phrase) }) {
			return
		}
	}
	t.Fatalf("%s lacks some of %q:\n%s", url, phrases, body)
}

func TestFollowersOutliveARealBrokerAndShowItsAbsence(t *testing.T) {
	k, dir, random := startKafka(t, 19900, 1, func(int) string { return "" }), t.TempDir(), rand.New(rand.NewPCG(3, 3))
	k.Create("views", 1)
	produceViews(k.Cluster, 0, 12_000, random)
	flags := fmt.Sprintf("-ip %s -topic views -keys page -follow -interval 200ms -windows-time 2 -listen :0", k.Address)
	lines := []string{"strata sketch -kll seconds -checkpoint %s/sketches %s", "strata sample -aggr seconds -M 100 -state %s/state %s"}
	var followers []*process
	var pages []string
	for _, line := range lines {
		first := start(t, line, dir, flags)
		first.notes.await(t, "12,000 rows in all")
		kill(t, first)
		// With so long an interval, what the restarted follower shows at first is all that it shows.
		resumed := start(t, line+" -interval 1h", dir, strings.Replace(flags, "-interval 200ms", "", 1))
		awaitPage(t, resumed.notes.await(t, `http://127\.0\.0\.1:\d+/`)+"metrics", `strata_rows_total{topic="views"} 12000`)
		kill(t, resumed)
		follower := start(t, line, dir, flags)
		followers, pages = append(followers, follower), append(pages, follower.notes.await(t, `http://127\.0\.0\.1:\d+/`))
	}
	k.script("stop").wait().OK(t)
	b := newBrowser(t)
	for i, page := range pages {
		awaitPage(t, page+"metrics", `strata_brokers_reachable{topic="views"} 0`)
		followers[i].notes.await(t, "trying again")
		b.open(page, phoneWidth)
		testkit.Contains(t, b.text(), "unreachable since", "12,000 rows", "0 a second, lag unknown", `<b>3\x1b`)
		b.checkFits(phoneWidth)
	}
	k.script("start").wait().OK(t)
	produceViews(k.Cluster, 0, 500, random)
	for _, page := range pages {
		awaitPage(t, page+"metrics", `strata_brokers_reachable{topic="views"} 1`, `strata_rows_total{topic="views"} 12500`, `strata_lag_messages{topic="views"} 0`)
	}
}
