package sketch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/apache/datasketches-go/filters"
)

// maxBloomBytes bounds one filter: about 900 million items at a false-positive rate of 1%.
const maxBloomBytes = 1 << 30

// A Bloom tells whether an item was added. It never says no wrongly.
type Bloom struct {
	filter filters.BloomFilter
	// New counts the calls of Add with an item that the filter did not have. It is not stored.
	New int64
}

func bloomBytes(size Size) float64 {
	return -float64(size.Capacity) * math.Log(size.FPP) / (math.Ln2 * math.Ln2) / 8
}

func newBloom(size Size) (Sketch, error) {
	if size.Capacity < 1 || !(size.FPP > 0 && size.FPP < 1) || bloomBytes(size) > maxBloomBytes {
		return nil, fmt.Errorf("a Bloom filter needs a capacity of at least 1, a false-positive rate between 0 and 1, and at most %d MiB", maxBloomBytes>>20)
	}
	filter, err := filters.NewBloomFilterByAccuracy(uint64(size.Capacity), size.FPP, filters.WithSeed(seed))
	return &Bloom{filter: filter}, err
}

// Add implements [Set].
func (b *Bloom) Add(item Item) {
	if item.Bytes == nil && !b.filter.QueryAndUpdateInt64(item.Int) || len(item.Bytes) > 0 && !b.filter.QueryAndUpdateSlice(item.Bytes) {
		b.New++
	}
}

// Contains reports whether the item may have been added.
func (b *Bloom) Contains(item Item) bool {
	if item.Bytes == nil {
		return b.filter.QueryInt64(item.Int)
	}
	return len(item.Bytes) > 0 && b.filter.QuerySlice(item.Bytes)
}

// Merge implements [Sketch].
func (b *Bloom) Merge(other Sketch) error {
	same, err := as[*Bloom](other)
	if err != nil {
		return err
	}
	if !b.filter.IsCompatible(same.filter) {
		return errors.New("only Bloom filters with the same capacity, false-positive rate and seed can be merged")
	}
	return b.filter.Union(same.filter)
}

// Distinct implements [Set], from the share of bits that are set (Swamidass and Baldi, 2007).
// It is infinite if all are.
func (b *Bloom) Distinct() Interval {
	size, hashes := float64(b.filter.Capacity()), float64(b.filter.NumHashes())
	load := -math.Log1p(-float64(b.filter.BitsUsed()) / size)
	estimate, reach := size*load/hashes, deviations*math.Sqrt(size*(math.Expm1(load)-load))/hashes
	if math.IsInf(load, 0) {
		return Interval{estimate, size / hashes, estimate}
	}
	return Interval{estimate, max(estimate-reach, 0), estimate + reach}
}

// FalsePositiveRate returns how likely Contains now is to say yes to an item never added.
func (b *Bloom) FalsePositiveRate() float64 {
	return math.Pow(float64(b.filter.BitsUsed())/float64(b.filter.Capacity()), float64(b.filter.NumHashes()))
}

// Bytes implements [Sketch].
func (b *Bloom) Bytes() ([]byte, error) { return b.filter.ToCompactSlice() }

func decodeBloom(data []byte) (Sketch, error) {
	const wordsAt = 16
	if len(data) < wordsAt+8 {
		return nil, errMalformed
	}
	// The library allocates the size claimed before it looks at the length.
	if size := 8 * int64(binary.LittleEndian.Uint32(data[wordsAt:])); size == 0 || size > maxBloomBytes || len(data) > wordsAt+8 && size > int64(len(data)) {
		return nil, errMalformed
	}
	filter, err := filters.NewBloomFilterFromSlice(data)
	if err == nil && filter.BitsUsed() > filter.Capacity() {
		err = errMalformed
	}
	return &Bloom{filter: filter}, err
}
