package sketch

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/datasketches-go/kll"
)

// A KLL gives quantiles. It holds float64, and [Table.Save] keeps them. [KLL.Bytes] rounds them to
// seven significant digits, as BigQuery does.
type KLL struct {
	fed      *kll.ItemsSketch[float64]
	codec    *floatCodec
	min, max float64
	// isRounded says that some values came from a sketch of float32, and may have had more digits.
	isRounded bool
	// waiting values are fed in order, which makes the branches of the library's sorts and
	// merges predictable. The error bound holds for any order.
	waiting []float64
}

// How much input an HLL and a KLL sketch gather before the library gets it.
const (
	waitingBytes  = 2048
	waitingValues = 512
)

// sketch returns the library's sketch, with every value in it.
func (k *KLL) sketch() *kll.ItemsSketch[float64] {
	if len(k.waiting) > 0 {
		// Until the sketch is randomised, its bytes follow the input's order, as BigQuery's do.
		if k.fed.IsEstimationMode() {
			sortFloats(k.waiting)
			slices.Reverse(k.waiting)
		}
		for _, x := range k.waiting {
			k.fed.Update(x)
		}
		k.waiting = k.waiting[:0]
	}
	return k.fed
}

// levelWidth is the library's only supported least size of a level.
const levelWidth = 8

func less(a, b float64) bool { return a < b }

func newKLL(k int) (Sketch, error) {
	codec := &floatCodec{}
	sketch, err := kll.NewKllItemsSketch[float64](uint16(k), levelWidth, less, codec)
	return &KLL{fed: sketch, codec: codec, min: math.Inf(1), max: math.Inf(-1)}, err
}

// Add ignores NaN, and refuses infinities.
func (k *KLL) Add(x float64) error {
	if math.IsInf(x, 0) {
		return fmt.Errorf("a KLL sketch holds finite numbers, not %g", x)
	}
	if math.IsNaN(x) {
		return nil
	}
	k.min, k.max = min(k.min, x), max(k.max, x)
	k.waiting = append(k.waiting, x)
	if len(k.waiting) == waitingValues {
		k.sketch()
	}
	return nil
}

// Merge implements [Sketch].
func (k *KLL) Merge(other Sketch) error {
	same, err := as[*KLL](other)
	if err == nil {
		k.min, k.max = min(k.min, same.min), max(k.max, same.max)
		k.isRounded = k.isRounded || same.isRounded
		k.sketch().Merge(same.sketch())
	}
	return err
}

// Count returns the number of values added.
func (k *KLL) Count() int64 { return int64(k.sketch().GetN()) }

// RankError returns how far a quantile's true rank is from the one asked for, at most, with 99%
// confidence. It is 0 while the sketch holds every value.
func (k *KLL) RankError() float64 {
	if !k.sketch().IsEstimationMode() {
		return 0
	}
	return k.sketch().GetNormalizedRankError(false)
}

// Quantile returns the least value that at least that share of the values do not exceed,
// bounded by the quantiles one rank error away. Without values, all is NaN.
func (k *KLL) Quantile(rank float64) (Interval, error) {
	if err := checkRank(rank); err != nil {
		return Interval{}, err
	}
	value := k.at(rank)
	if rank == 0 || rank == 1 {
		return Interval{value, value, value}, nil
	}
	low, high := k.at(rank-k.RankError()), k.at(rank+k.RankError())
	return Interval{value, max(k.beforeRounding(low, -1), k.min), min(k.beforeRounding(high, 1), k.max)}, nil
}

// beforeRounding moves a bound outward by one float32, if it may have been rounded to one.
func (k *KLL) beforeRounding(bound float64, direction int) float64 {
	if !k.isRounded || math.Abs(bound) > math.MaxFloat32 {
		return bound
	}
	// A zero may stand for any value that is too small for a float32.
	isLost := bound == 0 && (isTiny(k.min) || isTiny(k.max))
	if isShort(bound) && !isLost {
		return bound
	}
	return float64(math.Nextafter32(float32(bound), float32(math.Inf(direction))))
}

func (k *KLL) at(rank float64) float64 {
	switch {
	case k.sketch().IsEmpty():
		return math.NaN()
	case rank <= 0:
		return k.min
	case rank >= 1:
		return k.max
	}
	return min(max(must(k.sketch().GetQuantile(rank, true)), k.min), k.max)
}
