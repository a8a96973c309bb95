package stats

import (
	"math"
)

// MaxBands is the most bands that a stratum has.
const MaxBands = 256

// orderKey maps floats to integers in the same order. Both zeros have one key.
func orderKey(x float64) uint64 {
	raw := math.Float64bits(x + 0)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

func fromOrderKey(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63))
}

// MissingBand is the band of a missing value, which sorts after all others.
const MissingBand = math.MaxUint64

// BandOf returns the band of x: its sign, exponent and mantissa, less the last shift bits.
func BandOf(x float64, shift uint8) uint64 {
	band := orderKey(x) >> shift
	if x != x {
		band = MissingBand
	}
	return band
}

// A Band is a range of values and how many fall into it.
type Band struct {
	ID    uint64
	Count int64
}

// Bands is a histogram of a stratum's values, in their order.
type Bands struct {
	Shift uint8
	List  []Band
}
