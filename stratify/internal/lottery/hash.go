// Package lottery turns a seed into all the chance that a draw has: a hash for each row's position,
// and a generator for the rest.
package lottery

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"

	"example.com/strata/internal/base/table"

	"example.com/strata/internal/base/vector"
)

// New returns what rounds a draw's quotas, and the key of its hashes.
func New(seed uint64) (random *rand.Rand, key uint64) {
	var state [32]byte
	binary.LittleEndian.PutUint64(state[:], seed)
	random = rand.New(rand.NewChaCha8(state))
	return random, random.Uint64()
}

// SplitMix64's multipliers, and their inverses modulo 2^64.
const (
	stride, strideInverse       = 0x9e3779b97f4a7c15, 0xf1de83e19937733d
	firstMix, firstMixInverse   = 0xbf58476d1ce4e5b9, 0x96de1b173f119089
	secondMix, secondMixInverse = 0x94d049bb133111eb, 0x319642b2d24d8ec3
)

// Hashes returns, in the memory of hashes, the SplitMix64 generator's output at each position.
// It is one-to-one, so rows never tie, and a hash stands for its row.
func Hashes(hashes []uint64, key uint64, positions []int64) []uint64 {
	hashes = slices.Grow(hashes[:0], len(positions))[:len(positions)]
	if vector.AVX512 {
		hashAllVector(hashes, key, positions)
	} else {
		hashAll(hashes, key, positions)
	}
	return hashes
}

// HashesOf is [Hashes] for the rows of a batch.
func HashesOf(hashes []uint64, key uint64, batch *table.Batch) []uint64 {
	first, steps := table.Steps(batch)
	return Hashes(hashes, key+uint64(first)*stride, steps)
}

func hashAll(hashes []uint64, key uint64, positions []int64) {
	for i, position := range positions[:len(hashes)] {
		x := key + uint64(position)*stride
		x = (x ^ x>>30) * firstMix
		x = (x ^ x>>27) * secondMix
		hashes[i] = x ^ x>>31
	}
}

// Position returns the position that has a hash.
func Position(key, hash uint64) int64 {
	x := (hash ^ hash>>31 ^ hash>>62) * secondMixInverse
	x = (x ^ x>>27 ^ x>>54) * firstMixInverse
	return int64((x ^ x>>30 ^ x>>60 - key) * strideInverse)
}

// A limit lets in the hashes whose leading bits are below it.
const (
	LimitShift = 33
	NoLimit    = math.MaxUint32
)

// Below returns 1 if a limit lets a hash in, and else 0, so that a loop can count without a branch.
func Below(hash uint64, limit uint32) int {
	if uint32(hash>>LimitShift) < limit {
		return 1
	}
	return 0
}

// ShareBelow returns the share of all hashes that a limit lets in.
func ShareBelow(limit uint32) float64 { return min(float64(limit)/(1<<(64-LimitShift)), 1) }

// LimitFor returns the least limit that lets in that share of all hashes.
func LimitFor(share float64) uint32 { return uint32(min(share, 1)*(1<<(64-LimitShift))) + 1 }

// LimitAt returns the least limit that lets in a hash.
func LimitAt(hash uint64) uint32 { return uint32(hash>>LimitShift) + 1 }

// BoundOf returns the greatest hash that a limit above 0 lets in. It keeps out the greatest hash of
// all, which marks a row that is set aside.
func BoundOf(limit uint32) uint64 {
	if limit >= 1<<(64-LimitShift) {
		return math.MaxUint64 - 1
	}
	return uint64(limit)<<LimitShift - 1
}

// Within lists, in the memory of rows, those whose hashes are below the limits of their groups.
func Within(rows []int32, hashes []uint64, groups []int32, limits []uint32) []int32 {
	rows = slices.Grow(rows[:0], len(groups))[:len(groups)]
	hashes = hashes[:len(groups)]
	// The count never passes the row, so it needs no check.
	next := unsafe.Pointer(unsafe.SliceData(rows))
	count := 0
	for row, group := range groups {
		*(*int32)(unsafe.Add(next, 4*count)) = int32(row)
		count += Below(hashes[row], limits[group])
	}
	return rows[:count]
}
