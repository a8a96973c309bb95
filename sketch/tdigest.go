package sketch

import (
	"cmp"
	"fmt"
	"math"
	"sort"

	"github.com/apache/datasketches-go/tdigest"
)

// A TDigest gives quantiles from clusters of neighbouring values, which are smallest in the tails. It
// is far more precise than a [KLL], but has no proven bound, and may give a value between two that
// were added.
type TDigest struct {
	k int
	// fed is nil until the values are many, since the library's sketch takes tens of kilobytes.
	fed     *tdigest.Double
	waiting []float64
}

const (
	// digestedAtOnce is how many values are sorted and clustered before the library gets them, unless k is more.
	digestedAtOnce = 4096
	// largestDigested keeps the library's weighted means from overflowing.
	largestDigested = 1e280
)

// Add ignores NaN, and refuses values beyond 1e280.
func (t *TDigest) Add(x float64) error {
	if !(math.Abs(x) <= largestDigested) {
		return refuseDigested(x)
	}
	t.waiting = append(t.waiting, x)
	if len(t.waiting) >= max(digestedAtOnce, t.k) {
		t.feed()
	}
	return nil
}

func refuseDigested(x float64) error {
	if math.IsNaN(x) {
		return nil
	}
	return fmt.Errorf("a t-digest holds numbers up to %g, not %g", largestDigested, x)
}

// feed gives the library the waiting values as clusters, which are a few times finer than its own.
// That takes it a fraction of the time that single values would.
func (t *TDigest) feed() {
	if len(t.waiting) > 0 {
		t.absorb(must(tdigest.DecodeDouble(t.clusterWaiting().encode(t.k))))
		t.waiting = t.waiting[:0]
	}
}

func (t *TDigest) absorb(other *tdigest.Double) {
	if t.fed == nil {
		t.fed = must(tdigest.NewDouble(uint16(t.k)))
	}
	_ = t.fed.Merge(other) // It fails only for an empty one.
}

func (t *TDigest) clusterWaiting() clusters {
	values := t.waiting
	sortFloats(values)
	c := clusters{min: values[0], max: values[len(values)-1]}
	for from := 0; from < len(values); {
		share := float64(from) / float64(len(values))
		size := min(1+int(4*share*(1-share)*float64(len(values))/float64(t.k)), len(values)-from)
		// Summing the distances keeps the mean of equal values exact.
		distances := 0.0
		for _, x := range values[from:][:size] {
			distances += x - values[from]
		}
		c.list = append(c.list, centroid{values[from] + distances/float64(size), uint64(size)})
		from += size
	}
	return c
}

// clusters returns all that the sketch knows. Up to k values stay single, and so exact.
func (t *TDigest) clusters() clusters {
	if t.fed == nil && len(t.waiting) == 0 {
		return clusters{}
	}
	if t.fed == nil && len(t.waiting) < t.k {
		return t.clusterWaiting()
	}
	t.feed()
	return clustersOf(t.fed)
}

// Merge implements [Sketch]. The result has the lower k, unless the other sketch is still exact.
func (t *TDigest) Merge(other Sketch) error {
	same, err := as[*TDigest](other)
	if err != nil {
		return err
	}
	for _, x := range same.waiting {
		err = cmp.Or(err, t.Add(x))
	}
	if same.fed != nil {
		t.coarsen(same.k)
		t.absorb(same.fed)
	}
	return err
}

// coarsen lowers k, if that is less. Fine clusters around coarse ones would give bounds that are too narrow.
func (t *TDigest) coarsen(k int) {
	if k >= t.k {
		return
	}
	finer := t.fed
	t.k, t.fed = k, nil
	if finer != nil {
		t.absorb(finer)
	}
}

// Bytes implements [Sketch].
func (t *TDigest) Bytes() ([]byte, error) { return t.clusters().encode(t.k), nil }

// Quantile is like [KLL.Quantile]. Its bounds are the quantiles two clusters away, and are exact while
// each value has a cluster to itself.
func (t *TDigest) Quantile(rank float64) (Interval, error) {
	if err := checkRank(rank); err != nil {
		return Interval{}, err
	}
	c := t.clusters()
	switch {
	case len(c.list) == 0:
		return Interval{math.NaN(), math.NaN(), math.NaN()}, nil
	case rank == 0:
		return Interval{c.min, c.min, c.min}, nil
	case rank == 1:
		return Interval{c.max, c.max, c.max}, nil
	}
	knots := c.knots()
	count := knots[len(knots)-1].below
	place := rank * count
	if whole := math.Round(place); math.Abs(place-whole) < 1e-13*whole {
		place = whole // 0.07 of 100 values is the seventh, although the product is a little more.
	}
	reach := c.reachAt(place)
	return Interval{knots.at(place), knots.at(place - reach), knots.at(place + reach)}, nil
}

// reachAt returns how many values may lie between an estimate and the true quantile.
func (c clusters) reachAt(place float64) float64 {
	at, below := 0, 0.0
	for ; at < len(c.list)-1 && below+float64(c.list[at].weight) < place; at++ {
		below += float64(c.list[at].weight)
	}
	var widest uint64
	for _, near := range c.list[max(at-2, 0):min(at+3, len(c.list))] {
		widest = max(widest, near.weight)
	}
	if widest == 1 {
		return 0
	}
	return 2 * float64(widest)
}

// A knot is a value with the number of values below it. A quantile lies on the line between two.
// The library's own interpolation weighs the two the wrong way round.
type knot struct{ below, value float64 }

type knots []knot

func (c clusters) knots() knots {
	all, below := knots{{0, c.min}}, 0.0
	for _, own := range c.list {
		weight := float64(own.weight)
		if own.weight == 1 {
			all = append(all, knot{below, own.mean}, knot{below + 1, own.mean})
		} else {
			all = append(all, knot{below + weight/2, own.mean})
		}
		below += weight
	}
	return append(all, knot{below, c.max})
}

func (all knots) at(place float64) float64 {
	next := sort.Search(len(all)-1, func(i int) bool { return all[i].below >= place })
	if next == 0 || all[next].below <= place {
		return all[next].value
	}
	a, b := all[next-1], all[next]
	return min(a.value+(b.value-a.value)*(place-a.below)/(b.below-a.below), b.value)
}
