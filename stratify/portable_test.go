package stratify

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

// BenchmarkState gives the bytes that a task of pass 1 sends for a stratum with 1,000 rows.
func BenchmarkState(b *testing.B) {
	for _, strata := range []int{100, 10_000} {
		random, text := rand.New(rand.NewPCG(1, 2)), []byte("k,v\n")
		for i := range 1000 * strata {
			text = fmt.Appendf(text, "group-%06d,%.2f\n", i%strata, 100*math.Exp(random.NormFloat64()))
		}
		source, spec := sourceOf(string(text)), specOf("k", "v")
		b.Run(fmt.Sprint(strata), func(b *testing.B) {
			for b.Loop() {
				states, _, err := rows.Fold(b.Context(), source, rows.Query{Key: []int{0}, Numbers: []int{1}, Workers: 1}, func() *tally { return newTally(&spec) })
				testkit.Check(b, err)
				shards, err := states[0].Export(1)
				testkit.Check(b, err)
				b.ReportMetric(float64(len(shards[0]))/float64(strata), "bytes/stratum")
			}
		})
	}
}
