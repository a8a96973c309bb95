package sketch

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/datasketches-go/tdigest"
)

// clusters are the content of a t-digest. The library shows them only in its bytes.
type clusters struct {
	min, max float64
	// list is in the order of the means.
	list []centroid
}

type centroid struct {
	mean   float64
	weight uint64
}

// These describe the bytes of a t-digest of doubles.
const (
	digestVersion                  = 1
	isEmptyDigest, isSingleDigest  = 1, 2
	digestKAt, digestFlagsAt       = 3, 5
	centroidCountAt, looseCountAt  = 8, 12
	centroidsAt, centroidBytes     = 32, 16
	leastDigestK, mostDigestWeight = 10, 1 << 53
)

func (c clusters) encode(k int) []byte {
	order := binary.LittleEndian
	data := make([]byte, centroidCountAt, centroidsAt+centroidBytes*len(c.list))
	data[0], data[1], data[2] = 1, digestVersion, families[KindTDigest]
	order.PutUint16(data[digestKAt:], uint16(k))
	switch {
	case len(c.list) == 0:
		data[digestFlagsAt] = isEmptyDigest
		return data
	case len(c.list) == 1 && c.list[0].weight == 1:
		data[digestFlagsAt] = isSingleDigest
		return order.AppendUint64(data, math.Float64bits(c.min))
	}
	data[0] = 2
	data = order.AppendUint64(data, uint64(len(c.list))) // and no values outside clusters
	data = order.AppendUint64(data, math.Float64bits(c.min))
	data = order.AppendUint64(data, math.Float64bits(c.max))
	for _, own := range c.list {
		data = order.AppendUint64(data, math.Float64bits(own.mean))
		data = order.AppendUint64(data, own.weight)
	}
	return data
}

// clustersOf takes a sketch that is not empty.
func clustersOf(sketch *tdigest.Double) clusters {
	data := must(tdigest.EncodeDouble(sketch, false))
	c := clusters{min: must(sketch.MinValue()), max: must(sketch.MaxValue())}
	if data[digestFlagsAt]&isSingleDigest != 0 {
		c.list = []centroid{{c.min, 1}}
		return c
	}
	for stored := range slices.Chunk(data[centroidsAt:], centroidBytes) {
		c.list = append(c.list, centroid{math.Float64frombits(binary.LittleEndian.Uint64(stored)), binary.LittleEndian.Uint64(stored[8:])})
	}
	return c
}

func decodeTDigest(data []byte) (Sketch, error) {
	// The library allocates by the counts before it checks them.
	hasCounts := data[digestFlagsAt]&(isEmptyDigest|isSingleDigest) == 0
	if hasCounts && (lacksEntries(data, centroidCountAt, centroidBytes) || lacksEntries(data, looseCountAt, doubleBytes)) {
		return nil, errMalformed
	}
	sketch, err := tdigest.DecodeDouble(data)
	if err != nil {
		return nil, err
	}
	t := &TDigest{k: int(sketch.K())}
	if sketch.IsEmpty() {
		return t, nil
	}
	c := clustersOf(sketch)
	if !c.isValid() {
		return nil, errMalformed
	}
	if len(c.list) >= t.k || sketch.TotalWeight() > uint64(len(c.list)) {
		t.fed = sketch
		return t, nil
	}
	for _, own := range c.list {
		t.waiting = append(t.waiting, own.mean)
	}
	return t, nil
}

func (c clusters) isValid() bool {
	var total uint64
	for _, own := range c.list {
		total += own.weight
		if own.weight > mostDigestWeight || total > mostDigestWeight || !(c.min <= own.mean && own.mean <= c.max) {
			return false
		}
	}
	return c.min >= -largestDigested && c.max <= largestDigested
}
