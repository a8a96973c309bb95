// Package schedule runs seeded histories of one topic: loads, other producers, retention,
// compaction and re-creation, with readers and a follower in between, all under faults. A plain
// model says what each may return. Any result must be right, and only a fault may cause a refusal.
package schedule

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	mathrand "math/rand/v2"
	"sync"
	"testing"
	"time"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/topics"
)

// A World is a cluster that Strata reaches through a proxy, and what can be done to it.
type World struct {
	// Cluster is for the test's own requests.
	*kafkatest.Cluster
	Proxy *kafkatest.Proxy
	// Proxied has the addresses for Strata.
	Proxied []string
	// Upsets are run in the middle of jobs, which must survive them. No traffic passes meanwhile.
	Upsets map[string]func(topic string)
	// FillDisk, if set, makes writes to a topic fail, until the function that it returns is called.
	FillDisk func(topic string) (makeRoom func())
	// NeverExpires leaves retention out.
	NeverExpires bool
}

// A tally says how often each step, fault and outcome came up.
type tally struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (c *tally) add(what string, count int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.counts[what] += count
}

// A run is one schedule.
type run struct {
	World
	t      *testing.T
	random *mathrand.Rand
	counts *tally
	// A silent connection ends a request of the hasty client within a fifth of a second.
	patient, hasty *topics.Client

	topic       string
	partitions  int32
	isCompacted bool
	// Kafka's list of aborted transactions has no checksum, so those go without damaged traffic.
	hasTransactions bool

	model
	follower follower
	first    *firstPass
}

var (
	count     = flag.Uint64("histories", 12, "how many fault schedules of one topic to run")
	firstSeed = flag.Uint64("first-history", 0, "the seed of the first")
)

// RunAll runs as many schedules as the flag -histories says, each as a subtest in the world
// that it is given, and logs what came up.
func RunAll(t *testing.T, inParallel bool, newWorld func(t *testing.T, seed uint64) World) {
	counts := &tally{counts: map[string]int{}}
	t.Cleanup(func() { t.Log(counts.counts) })
	for seed := *firstSeed; seed < *firstSeed+*count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if inParallel {
				t.Parallel()
			}
			runOne(t, newWorld(t, seed), seed, counts)
		})
	}
}

func runOne(t *testing.T, world World, seed uint64, counts *tally) {
	r := &run{World: world, t: t, random: mathrand.New(mathrand.NewPCG(seed, 20)), counts: counts}
	// One flipped bit must not turn the name into another schedule's.
	r.topic = fmt.Sprintf("schedule-%d-%s", seed, rand.Text()[:8])
	r.partitions, r.isCompacted, r.hasTransactions = 1+r.random.Int32N(3), r.random.IntN(6) == 0, r.random.IntN(5) == 0
	r.patient, r.hasty = r.connect(2*time.Minute), r.connect(600*time.Millisecond)
	r.create()
	defer func() { _, _ = r.Admin.DeleteTopics(t.Context(), r.topic, topics.JournalTopic(r.topic)) }()
	r.startFollower()
	steps := []func(){r.load, r.load, r.load, r.produce, r.produce, r.read, r.readAgain, r.follow, r.follow, r.follow, r.expire, r.recreate}
	if r.isCompacted {
		steps = []func(){r.loadInVain, r.produce, r.produce, r.produce, r.compact, r.compact, r.read, r.readAgain, r.follow, r.follow, r.recreate}
	}
	for range 10 {
		steps[r.random.IntN(len(steps))]()
	}
	// Whatever has happened, the manual's remedies lead to the right result.
	if r.isSuspect {
		r.load()
	}
	r.readUnder(calm)
	r.produce()
	r.readAgain()
	r.followUnder(calm)
}

func (r *run) connect(patience time.Duration) *topics.Client {
	var client *topics.Client
	r.Eventually("a broker", func() bool {
		var err error
		client, err = topics.Connect(r.t.Context(), topics.Config{Brokers: r.Proxied, Patience: patience})
		return err == nil
	})
	r.t.Cleanup(client.Close)
	return client
}

func (r *run) note(format string, args ...any) {
	r.t.Helper()
	r.t.Logf(format, args...)
	r.counts.add(fmt.Sprintf(format, args...), 1)
}

// hangTime is how long any job may take.
const hangTime = 4 * time.Minute

// A job is something that Strata does with a client.
type job func(ctx context.Context, client *topics.Client) error

func (r *run) do(ctx context.Context, client *topics.Client, work job) error {
	limited, cancel := context.WithTimeout(ctx, hangTime)
	defer cancel()
	err := work(limited, client)
	if ctx.Err() == nil {
		testkit.Check(r.t, limited.Err())
	}
	if err != nil {
		r.t.Log(err)
	}
	return err
}
