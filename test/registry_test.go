//go:build system

package test

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/sr/srfake"

	"example.com/strata/internal/testkit"
)

var schemaCount = flag.Int("schemas", 6, "how many schemas of each format to generate")

// The scripts write with Confluent's own serialisers, and compare with other decoders.
func TestMessagesOfConfluentsSerialisers(t *testing.T) {
	embeddedBroker(t)
	registry := srfake.New()
	t.Cleanup(registry.Close)
	for format, cases := range map[string]int{"avro": *schemaCount, "protobuf": *schemaCount, "json": 2} {
		t.Run(format, func(t *testing.T) {
			script := filepath.Join(root, "test", "registry", "check_"+format+".py")
			got := shell(t, t.TempDir(), fmt.Sprintf("%s -B %s %s %d", python, script, registry.URL(), cases)).OK(t)
			testkit.Contains(t, got.Out, fmt.Sprint(cases, " cases agree"))
		})
	}
}
