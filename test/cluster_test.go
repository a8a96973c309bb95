//go:build system

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

// A kafka is a real cluster, run by scripts/kafka at $KAFKA_VERSION.
type kafka struct {
	*kafkatest.Cluster
	t             *testing.T
	dir           string
	port, brokers int
}

// startKafka starts brokers whose settings get more added. Node N may use the ten ports from
// port + 10 N; the first two are taken.
func startKafka(t *testing.T, port, brokers int, more func(own int) string) *kafka {
	k := &kafka{t: t, dir: t.TempDir(), port: port, brokers: brokers}
	for node := range brokers {
		testkit.Check(t, os.WriteFile(filepath.Join(k.dir, fmt.Sprint(node, ".extra")), []byte(more(port+10*node)), 0o600))
	}
	t.Cleanup(func() { k.script("clean").wait().OK(t) })
	k.script("start").wait().OK(t)
	k.Cluster = kafkatest.At(t, fmt.Sprint("127.0.0.1:", port))
	return k
}

func (k *kafka) prepareScript(format string, args ...any) *process {
	p := prepare(k.t, append([]string{filepath.Join(root, "scripts", "kafka")}, strings.Fields(fmt.Sprintf(format, args...))...)...)
	p.Env = append(p.Env, "KAFKA_DIR="+k.dir, fmt.Sprint("KAFKA_PORT=", k.port), fmt.Sprint("KAFKA_BROKERS=", k.brokers))
	return p
}

func (k *kafka) script(format string, args ...any) *process {
	return k.prepareScript(format, args...).start()
}
