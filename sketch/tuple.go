package sketch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/apache/datasketches-go/tuple"
)

// A total is what a tuple sketch keeps for one id: the sum of its values, as in BigQuery.
type total int64

// The library's inline route calls [Tuple.sum] instead of these.
func (total) Reset()                 {}
func (total) Update(total)           {}
func (t total) Clone() tuple.Summary { return t }

var errOverflow = errors.New("the values of one id add up to more than the 64-bit sum of a tuple sketch holds; use a larger unit")

// A Tuple counts distinct ids, and sums a whole number that comes with each.
type Tuple struct {
	lgK    uint8
	added  *tuple.UpdateSketch[total, total]
	merged *tuple.Union[total]
	buffer [8]byte
	// overflow is set for good once a sum has wrapped around.
	overflow error
}

func (t *Tuple) sum(a, b total) total {
	sum := a + b
	if (sum > a) != (b > 0) {
		t.overflow = errOverflow
	}
	return sum
}

// Add adds value to the id's sum. It ignores an id of no bytes. Once a sum overflows, Add, Merge
// and Bytes fail.
func (t *Tuple) Add(id Item, value int64) error {
	if t.added == nil {
		t.added = must(tuple.NewUpdateSketchWithSummaryUpdateFunc(func() total { return 0 }, t.sum, tuple.WithUpdateSketchLgK(t.lgK)))
	}
	if data := id.hashed(&t.buffer); len(data) > 0 {
		_ = t.added.UpdateBytes(data, total(value)) // its errors only say that the id is not kept
	}
	return t.overflow
}

func (t *Tuple) union() *tuple.Union[total] {
	if t.merged == nil {
		t.merged = must(tuple.NewUnionWithSummaryMergeFunc(t.sum, tuple.WithUnionLgK(t.lgK)))
	}
	return t.merged
}

// Merge implements [Sketch].
func (t *Tuple) Merge(other Sketch) error {
	same, err := as[*Tuple](other)
	if err != nil {
		return err
	}
	t.mergeAdded()
	err = t.union().Update(same.compact())
	t.overflow = cmp.Or(t.overflow, same.overflow)
	return cmp.Or(err, t.overflow)
}

func (t *Tuple) mergeAdded() {
	if t.added != nil {
		_ = t.union().Update(t.added) // it has the right seed
		t.added = nil
	}
}

func (t *Tuple) compact() *tuple.CompactSketch[total] {
	if t.added != nil && t.merged == nil {
		t.added.Trim()
		return must(t.added.Compact(true))
	}
	t.mergeAdded()
	return must(t.union().OrderedResult())
}

// A TupleSummary is what a tuple sketch tells.
type TupleSummary struct {
	// Average is the mean of the ids' sums. All its fields are NaN if there is no id.
	Distinct, Sum, Average Interval
}

// Summary treats the ids that were kept as a random sample of all. After an overflow, the sum
// and the average are NaN.
func (t *Tuple) Summary() TupleSummary {
	c := t.compact()
	var sum, squares, spread float64
	for _, value := range c.All() {
		sum, squares = sum+float64(value), squares+float64(value)*float64(value)
	}
	if t.overflow != nil {
		sum = math.NaN()
	}
	kept, share := float64(c.NumRetained()), c.Theta()
	for _, value := range c.All() {
		spread += (float64(value) - sum/kept) * (float64(value) - sum/kept)
	}
	around := func(estimate, variance float64) Interval {
		return Interval{estimate, estimate - deviations*math.Sqrt(variance), estimate + deviations*math.Sqrt(variance)}
	}
	return TupleSummary{
		Distinct: Interval{c.Estimate(), must(c.LowerBound(deviations)), must(c.UpperBound(deviations))},
		Sum:      around(sum/share, squares*(1-share)/(share*share)),
		Average:  around(sum/kept, spread*(1-share)/(kept*max(kept-1, 1))),
	}
}

// Bytes implements [Sketch].
func (t *Tuple) Bytes() ([]byte, error) {
	var out bytes.Buffer
	encoder := tuple.NewEncoder(&out, func(w io.Writer, value total) error { return binary.Write(w, binary.LittleEndian, int64(value)) })
	err := encoder.Encode(t.compact())
	return out.Bytes(), cmp.Or(err, t.overflow)
}

func decodeTuple(data []byte) (Sketch, error) {
	if claimsTooMuch(data) {
		return nil, errMalformed
	}
	reader := bytes.NewReader(data)
	decoder := tuple.NewDecoder(seed, func(r io.Reader) (total, error) {
		var value int64
		err := binary.Read(r, binary.LittleEndian, &value)
		return total(value), err
	})
	c, err := decoder.Decode(reader)
	if err != nil {
		return nil, err
	}
	hashes := func(yield func(uint64) bool) { c.All()(func(hash uint64, _ total) bool { return yield(hash) }) }
	if reader.Len() > 0 || !hashesFit(c.Theta64(), hashes) {
		return nil, errMalformed
	}
	t := &Tuple{lgK: lgKFor(c.NumRetained())}
	if err := t.union().Update(c); err != nil {
		return nil, err
	}
	if t.compact().NumRetained() != c.NumRetained() || t.overflow != nil {
		return nil, errMalformed // It has an id twice.
	}
	return t, nil
}
