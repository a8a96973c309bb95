package sketch

import (
	"fmt"
	"math"
	"strconv"

	"github.com/apache/datasketches-go/common"
	"github.com/apache/datasketches-go/kll"
)

// A KLL gives quantiles. As in BigQuery it holds float32, so they have seven significant
// digits; the least and the greatest value are kept exactly, beside it.
type KLL struct {
	fed      *kll.ItemsSketch[float32]
	min, max float64
	// waiting values are fed in order, which makes the branches of the library's sorts and
	// merges predictable. The error bound holds for any order.
	waiting []float32
}

// waitingBytes is how much input a KLL or HLL sketch gathers before the library gets it.
const waitingBytes = 2048

// sketch returns the library's sketch, with every value in it.
func (k *KLL) sketch() *kll.ItemsSketch[float32] {
	if len(k.waiting) > 0 {
		// Until the sketch is randomised, its bytes follow the input's order, as BigQuery's do.
		if k.fed.IsEstimationMode() {
			roughlySortDown(k.waiting)
		}
		for _, x := range k.waiting {
			k.fed.Update(x)
		}
		k.waiting = k.waiting[:0]
	}
	return k.fed
}

// roughlySortDown is a radix sort by the upper three bytes, so only negative values and near
// ties end up out of place.
func roughlySortDown(values []float32) {
	var spare [waitingBytes / 4]float32
	from, to := values, spare[:len(values)]
	for shift := 8; shift < 32; shift += 8 {
		var ends [256]uint16
		for _, x := range from {
			ends[^uint8(math.Float32bits(x)>>shift)]++
		}
		sum := uint16(0)
		for digit, count := range ends {
			ends[digit], sum = sum, sum+count
		}
		for _, x := range from {
			end := &ends[^uint8(math.Float32bits(x)>>shift)]
			to[*end] = x
			*end++
		}
		from, to = to, from
	}
	copy(values, from)
}

// levelWidth is the library's only supported least size of a level.
const levelWidth = 8

func less(a, b float32) bool { return a < b }

func newKLL(k int) (Sketch, error) {
	sketch, err := kll.NewKllItemsSketch[float32](uint16(k), levelWidth, less, common.ItemSketchFloatSerDe{})
	return &KLL{fed: sketch, min: math.Inf(1), max: math.Inf(-1)}, err
}

// Add ignores NaN, and refuses what no float32 can stand for.
func (k *KLL) Add(x float64) error {
	switch {
	case math.Abs(x) > math.MaxFloat32:
		return fmt.Errorf("%g is too large for a KLL sketch, which holds 32-bit floats", x)
	case x == x:
		k.min, k.max = min(k.min, x), max(k.max, x)
		if k.waiting = append(k.waiting, float32(x)); len(k.waiting) == waitingBytes/4 {
			k.sketch()
		}
	}
	return nil
}

// Merge implements [Sketch].
func (k *KLL) Merge(other Sketch) error {
	same, err := as[*KLL](other)
	if err == nil {
		k.min, k.max = min(k.min, same.min), max(k.max, same.max)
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
	if !(rank >= 0 && rank <= 1) {
		return Interval{}, fmt.Errorf("a rank is from 0 to 1, not %v", rank)
	}
	value := k.at(rank)
	if rank == 0 || rank == 1 {
		return Interval{value, value, value}, nil
	}
	low, high := k.at(rank-k.RankError()), k.at(rank+k.RankError())
	return Interval{value, max(beforeRounding(low, -1), k.min), min(beforeRounding(high, 1), k.max)}, nil
}

// beforeRounding moves a bound outward by one float32, if it has so many digits that it may
// have been rounded.
func beforeRounding(bound float64, direction int) float64 {
	if short, _ := strconv.ParseFloat(strconv.FormatFloat(bound, 'g', 6, 64), 64); short == bound && math.Abs(bound) < 1<<24 {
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
	return min(max(widen(must(k.sketch().GetQuantile(rank, true))), k.min), k.max)
}

// widen turns the float32 nearest to 0.1 back into 0.1, and leaves whole numbers as they are.
func widen(x float32) float64 {
	if exact := float64(x); exact == math.Trunc(exact) {
		return exact
	}
	return must(strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64))
}

// Bytes implements [Sketch].
func (k *KLL) Bytes() ([]byte, error) { return k.sketch().ToSlice() }

// checkedFloats refuses a count that the bytes cannot hold, by which the library would allocate.
type checkedFloats struct{ common.ItemSketchFloatSerDe }

func (c checkedFloats) DeserializeManyFromSlice(data []byte, offset, count int) ([]float32, error) {
	if count > (len(data)-offset)/4 {
		return nil, errMalformed
	}
	return c.ItemSketchFloatSerDe.DeserializeManyFromSlice(data, offset, count)
}

func decodeKLL(data []byte) (Sketch, error) {
	sketch, err := kll.NewKllItemsSketchFromSlice[float32](data, less, checkedFloats{})
	if err != nil {
		return nil, err
	}
	if size, err := sketch.GetSerializedSizeBytes(); err != nil || size != len(data) {
		return nil, fmt.Errorf("%w, such as a sketch of 64-bit values", errMalformed)
	}
	k := &KLL{fed: sketch, min: math.Inf(1), max: math.Inf(-1)}
	if sketch.IsEmpty() {
		return k, nil
	}
	k.min, k.max = widen(must(sketch.GetMinItem())), widen(must(sketch.GetMaxItem()))
	weight := uint64(0)
	for items := sketch.GetIterator(); items.Next(); weight += uint64(items.GetWeight()) {
		if value := widen(items.GetQuantile()); !(value >= k.min && value <= k.max) {
			return nil, errMalformed
		}
	}
	if weight != sketch.GetN() {
		return nil, errMalformed
	}
	return k, nil
}
