package cat_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

func TestCatPrintsTheNewestLoadOrAll(t *testing.T) {
	const header, older = "k,v\n", "old,1\n"
	random := rand.New(rand.NewPCG(1, 1))
	// The rows fill the output's buffer several times.
	var newer strings.Builder
	for range 3000 {
		fmt.Fprintf(&newer, "\"%s,\",%d\n", strings.Repeat("é", random.IntN(200)), random.IntN(99))
	}
	cluster := kafkatest.New(t)
	where := " -ip " + cluster.Address + " -topic " + cluster.Topic("rows")
	for _, text := range []string{older, newer.String()} {
		clitest.Run(t, csvload.Command(), "-replace"+where, testkit.File(t, "in.csv", header+text)).OK(t)
	}
	for flags, want := range map[string]string{"": newer.String(), "-header": header + newer.String(), "-all": older + newer.String()} {
		if got := clitest.Run(t, cat.Command(), flags+where).OK(t).Out; got != want {
			t.Errorf("cat %s prints %d bytes, want %d: %.80q", flags, len(got), len(want), got)
		}
	}
}

func TestCatNeedsOneTopicThatExists(t *testing.T) {
	cluster := kafkatest.NewFake(t)
	ip := "-ip " + cluster.Address
	for _, topics := range []string{"", " a b", " -topic a b"} {
		clitest.Run(t, cat.Command(), ip+topics).Refused(t, 2, "name one topic")
	}
	clitest.Run(t, cat.Command(), ip+" absent").Refused(t, 1, "absent")
}
