//go:build system

package test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/strata/internal/testkit"
)

var brokerKills = flag.Int("broker-kills", 3, "how many loads to interrupt by killing the embedded broker")

// startBroker starts strata broker after a shell command, and makes it the default of the test's commands.
func startBroker(t *testing.T, before, address, dir string) (broker *process, listening string) {
	broker = prepare(t, "bash", "-c", fmt.Sprintf("%s; exec strata broker -listen %s -dir '%s'", before, address, dir)).start()
	listening = broker.out.await(t, `(\S+)\n`)
	t.Setenv("STRATA_IP", listening)
	return broker, listening
}

func kill(t *testing.T, p *process) {
	testkit.Check(t, p.Process.Kill())
	p.wait()
}

func TestALoadOutlivesAKilledEmbeddedBroker(t *testing.T) {
	path, lines := megabytes(t, 20)
	for seed := range uint64(*brokerKills) {
		dir := t.TempDir()
		broker, address := startBroker(t, "true", "127.0.0.1:0", dir)
		load := start(t, "csvload -topic t -windows-time 120 %s", path)
		// A batch is in the file before it is acknowledged, so this is when it could be doubled.
		size := rand.New(rand.NewPCG(seed, 0)).Int64N(8e6)
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
			if info, err := os.Stat(filepath.Join(dir, "data/partitions/t-0/0.dat")); err == nil && info.Size() > size {
				break
			}
		}
		kill(t, broker)
		broker, _ = startBroker(t, "true", address, dir)
		load.wait().OK(t, "Loaded 200,000 rows")
		holds(t, "t", lines)
		kill(t, broker)
	}
}

func TestALoadFailsOnAnEmbeddedBrokerThatCannotWrite(t *testing.T) {
	path, lines := megabytes(t, 3)
	dir := t.TempDir()
	broker, address := startBroker(t, "trap '' XFSZ; ulimit -f 2000", "127.0.0.1:0", dir)
	run(t, "csvload -topic t -windows-time 2 %s", path).Refused(t, 1, "cannot write to its disk")
	broker.notes.await(t, "cannot write to its disk")
	run(t, "strata cat t").Refused(t, 1, "unfinished")
	kill(t, broker)
	broker, _ = startBroker(t, "true", address, dir)
	run(t, "csvload -topic t %s", path).OK(t)
	holds(t, "t", lines)
	kill(t, broker)
}
