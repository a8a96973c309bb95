package stratify

import (
	"cmp"

	"example.com/strata/internal/base/fault"
)

const (
	// DefaultMaxStrata is the default of [Spec.MaxStrata].
	DefaultMaxStrata = 5_000_000
	// DefaultMaxMemory is the default of [Spec.MaxMemory]. It leaves room in 2 GB for 16 workers' buffers.
	DefaultMaxMemory = 1536 << 20
)

// A size is what the memory of pass 1 depends on. It only grows as rows are added, and does not
// depend on their order or on the number of workers, so neither does a refusal.
type size struct {
	strata, keyBytes int64
	// farBytes hold the sums of very large and very small values.
	farBytes int64
}

// A cost is the bytes that something takes for each stratum, for each aggregate of each stratum,
// and for each byte of the keys.
type cost struct{ stratum, aggregate, keyByte int64 }

// Tables grow by doubling, and are counted as if they just had.
var (
	tallyCost      = cost{stratum: 144, aggregate: 272, keyByte: 2}
	statisticsCost = cost{stratum: 128, aggregate: 104, keyByte: 1}
	foldingCost    = cost{stratum: 320, aggregate: 128, keyByte: 5}
	// partitionCost is that of having any grouping but the strata's own.
	partitionCost = cost{stratum: 24, aggregate: 32}
	// groupingCost is that of each such grouping, and groupCost that of each group with its forecast.
	groupingCost = cost{stratum: 4}
	groupCost    = cost{stratum: 44, aggregate: 64}
)

func (s *Spec) bytes(c cost, of size) int64 {
	return of.strata*(c.stratum+c.aggregate*int64(s.Summed())) + of.keyBytes*c.keyByte
}

func (s *Spec) tallyBytes(of size) int64 { return s.bytes(tallyCost, of) + of.farBytes }

// passBytes returns what pass 1 holds at its end, when it has both the sums and their summaries.
func (s *Spec) passBytes(of size) int64 {
	needed := s.tallyBytes(of) + s.bytes(statisticsCost, of)
	if s.FoldKeys {
		needed += s.bytes(foldingCost, of) + of.farBytes
	}
	return needed
}

func (s *Spec) memoryLimit() int64 { return cmp.Or(s.MaxMemory, DefaultMaxMemory) }

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

// checkSize refuses strata that are too many, or that would take too much memory by the end of pass 1.
func (s *Spec) checkSize(of size) error {
	if limit := cmp.Or(s.MaxStrata, DefaultMaxStrata); of.strata > int64(limit) {
		return fault.New(fault.MaxStrata, "the keys %q make more than %d strata; is one of them an id?", s.Keys, limit)
	}
	needed := s.passBytes(of)
	if needed <= s.memoryLimit() {
		return nil
	}
	return fault.New(fault.MaxMemory, "the strata of the keys %q need more than %.6g MiB of memory, at about %d bytes each with their aggregates; is a key an id?",
		s.Keys, mebibytes(s.memoryLimit()), needed/of.strata)
}

// checkGroups refuses so many groups in so many groupings, beside the strata's own.
func (s *Spec) checkGroups(of size, groupings, groups int64) error {
	needed := s.bytes(statisticsCost, of) + s.bytes(partitionCost, of)
	needed += groupings*s.bytes(groupingCost, of) + s.bytes(groupCost, size{strata: groups})
	if needed <= s.memoryLimit() {
		return nil
	}
	return fault.New(fault.MaxMemory, "%d groupings of %d strata need more than %.6g MiB of memory; would fewer groupings do?",
		len(s.GroupBys), of.strata, mebibytes(s.memoryLimit()))
}
