package sketch

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"github.com/apache/datasketches-go/tuple"
)

// A total is what a tuple sketch keeps for one id: the sum of its values, as in BigQuery.
type total int64

// The library's inline route calls addTotal instead of these.
func (total) Reset()                 {}
func (total) Update(total)           {}
func (t total) Clone() tuple.Summary { return t }

func addTotal(a, b total) total { return a + b }

// A Tuple counts distinct ids, and sums a whole number that comes with each.
type Tuple struct {
	lgK    uint8
	added  *tuple.UpdateSketch[total, total]
	merged *tuple.Union[total]
	buffer [8]byte
}

// Add adds value to the id's sum. It ignores an id of no bytes.
func (t *Tuple) Add(id Item, value int64) {
	if t.added == nil {
		t.added = must(tuple.NewUpdateSketchWithSummaryUpdateFunc(func() total { return 0 }, addTotal, tuple.WithUpdateSketchLgK(t.lgK)))
	}
	if data := id.hashed(&t.buffer); len(data) > 0 {
		_ = t.added.UpdateBytes(data, total(value)) // its errors only say that the id is not kept
	}
}

func (t *Tuple) union() *tuple.Union[total] {
	if t.merged == nil {
		t.merged = must(tuple.NewUnionWithSummaryMergeFunc(addTotal, tuple.WithUnionLgK(t.lgK)))
	}
	return t.merged
}

// Merge implements [Sketch].
func (t *Tuple) Merge(other Sketch) error {
	same, err := as[*Tuple](other)
	if err != nil {
		return err
	}
	return t.union().Update(same.compact())
}

func (t *Tuple) compact() *tuple.CompactSketch[total] {
	if t.added != nil && t.merged == nil {
		t.added.Trim()
		return must(t.added.Compact(true))
	}
	if t.added != nil {
		_ = t.union().Update(t.added) // it has the right seed
		t.added = nil
	}
	return must(t.union().OrderedResult())
}

// A TupleSummary is what a tuple sketch tells.
type TupleSummary struct {
	// Average is the mean of the ids' sums. All its fields are NaN if there is no id.
	Distinct, Sum, Average Interval
}

// Summary treats the ids that were kept as a random sample of all.
func (t *Tuple) Summary() TupleSummary {
	c := t.compact()
	var sum, squares, spread float64
	for _, value := range c.All() {
		sum, squares = sum+float64(value), squares+float64(value)*float64(value)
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
	return out.Bytes(), err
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
	return t, t.union().Update(c)
}
