package arrowcheck_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"example.com/strata/internal/base/arrowcheck"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
)

func TestWhatPassesTakesLittleMemoryToRead(t *testing.T) {
	check := func(data []byte) error {
		return arrowcheck.Stream(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	}
	typed.ForSeeds(t, 4, func(t *testing.T, random *rand.Rand) {
		var stream bytes.Buffer
		testkit.Check(t, ipc.NewWriter(&stream, ipc.WithSchema(typed.RandomTable(t, random, 4, 1).Schema())).Close())
		testkit.Check(t, check(stream.Bytes()))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		// This byte of a count makes it a million more. The first four bytes are the format's magic.
		for at := 6; at < stream.Len(); at += 4 {
			damaged := slices.Clone(stream.Bytes())
			damaged[at] = 0x10
			if check(damaged) == nil {
				_, _ = ipc.NewReader(bytes.NewReader(damaged))
			}
		}
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 32<<20 {
			t.Errorf("reading the damaged schemas took %d bytes", used)
		}
	})
}
