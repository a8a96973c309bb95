package stratify

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/strata/internal/base/vector"
)

func newRandom(seed uint64) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	return rand.New(rand.NewChaCha8(key))
}

// newDrawRandom returns what rounds a draw's quotas, and the key of its hashes.
func newDrawRandom(seed uint64) (random *rand.Rand, key uint64) {
	random = newRandom(seed)
	return random, random.Uint64()
}

// SplitMix64's multipliers, and their inverses modulo 2^64.
const (
	stride, strideInverse       = 0x9e3779b97f4a7c15, 0xf1de83e19937733d
	firstMix, firstMixInverse   = 0xbf58476d1ce4e5b9, 0x96de1b173f119089
	secondMix, secondMixInverse = 0x94d049bb133111eb, 0x319642b2d24d8ec3
)

// hashesOf returns, in the memory of hashes, the SplitMix64 generator's output at each position.
// It is one-to-one, so rows never tie, and a hash stands for its row.
func hashesOf(hashes []uint64, key uint64, positions []int64) []uint64 {
	hashes = slices.Grow(hashes[:0], len(positions))[:len(positions)]
	if vector.Enabled {
		hashAllVector(hashes, key, positions)
	} else {
		hashAll(hashes, key, positions)
	}
	return hashes
}

func hashAll(hashes []uint64, key uint64, positions []int64) {
	for i, position := range positions[:len(hashes)] {
		x := key + uint64(position)*stride
		x = (x ^ x>>30) * firstMix
		x = (x ^ x>>27) * secondMix
		hashes[i] = x ^ x>>31
	}
}

func positionOf(key, hash uint64) int64 {
	x := (hash ^ hash>>31 ^ hash>>62) * secondMixInverse
	x = (x ^ x>>27 ^ x>>54) * firstMixInverse
	return int64((x ^ x>>30 ^ x>>60 - key) * strideInverse)
}

// A limit lets in the hashes whose leading bits are below it.
const (
	limitShift = 33
	noLimit    = math.MaxUint32
)

func below(hash uint64, limit uint32) int {
	if uint32(hash>>limitShift) < limit {
		return 1
	}
	return 0
}

// shareBelow returns the share of all hashes that a limit lets in.
func shareBelow(limit uint32) float64 { return min(float64(limit)/(1<<(64-limitShift)), 1) }

func limitFor(share float64) uint32 { return uint32(min(share, 1)*(1<<(64-limitShift))) + 1 }
