// Package sketch keeps Apache DataSketches for each group of a table: distinct counts, set
// overlap, quantiles and membership, in one pass and fixed memory.
//
// [Build] is a fold over any [rows.Source], and gives a [Table], which can be saved, merged and
// rolled up. Each sketch has the bytes that BigQuery's sketch functions and the DataSketches
// libraries for Java, C++ and Python use. All but [KLL] and [TDigest] give the same
// estimates however the rows were divided and ordered.
package sketch

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// A Kind is a family of sketches.
type Kind string

// The kinds.
const (
	KindTheta   Kind = "theta"
	KindHLL     Kind = "hll"
	KindKLL     Kind = "kll"
	KindTDigest Kind = "tdigest"
	KindTuple   Kind = "tuple"
	KindBloom   Kind = "bloom"
)

// takesNumbers is false for the kinds that take ids.
func (k Kind) takesNumbers() bool { return k == KindKLL || k == KindTDigest }

// seed is the DataSketches default, which BigQuery uses too.
const seed = 9001

// deviations is the reach of all bounds: two standard deviations, or about 95%.
const deviations = 2

// A Size says how large a sketch may grow. A zero field takes its default, and a precision
// outside its range the nearest limit, as in BigQuery.
type Size struct {
	// LgK is the precision of theta, tuple and HLL sketches: 2^LgK entries, 12 by default.
	LgK int `json:"lg_k,omitempty"`
	// K is the precision of a KLL sketch, 200 by default, or of a t-digest, 400 by default.
	K int `json:"k,omitempty"`
	// A Bloom filter has the false-positive rate FPP, 1% by default, until it holds Capacity
	// items, a million by default.
	Capacity int64   `json:"capacity,omitempty"`
	FPP      float64 `json:"fpp,omitempty"`
}

// For returns the fields that apply to a kind, with defaults and limits applied.
func (s Size) For(kind Kind) Size {
	clamp := func(value, fallback, least, most int) int {
		return min(max(cmp.Or(max(value, 0), fallback), least), most)
	}
	switch kind {
	case KindKLL:
		return Size{K: clamp(s.K, 200, 8, math.MaxUint16)}
	case KindTDigest:
		return Size{K: clamp(s.K, 400, leastDigestK, math.MaxUint16)}
	case KindBloom:
		return Size{Capacity: cmp.Or(s.Capacity, 1_000_000), FPP: cmp.Or(s.FPP, 0.01)}
	case KindHLL:
		return Size{LgK: clamp(s.LgK, 12, 4, 21)}
	}
	return Size{LgK: clamp(s.LgK, 12, 5, 26)}
}

// An Interval is an estimate and its bounds.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// A Sketch is one of [Theta], [HLL], [KLL], [TDigest], [Tuple] and [Bloom].
type Sketch interface {
	// Merge adds all that another sketch of the same kind has seen.
	Merge(other Sketch) error
	// Bytes returns the DataSketches form, for [Decode].
	Bytes() ([]byte, error)
}

// An Item is an id, hashed either as an int64 or as bytes. The same id gives different hashes
// in the two forms, so sketches that are to be combined must use the same.
type Item struct {
	Bytes []byte // nil for an integer
	Int   int64
}

// hashed returns what DataSketches hashes for the item: an integer's little-endian bytes.
func (item Item) hashed(buffer *[8]byte) []byte {
	if item.Bytes != nil {
		return item.Bytes
	}
	binary.LittleEndian.PutUint64(buffer[:], uint64(item.Int))
	return buffer[:]
}

// A Set is a sketch of items alone: a [Theta], an [HLL] or a [Bloom].
type Set interface {
	Sketch
	// Add ignores an item of no bytes.
	Add(item Item)
	// Distinct estimates how many different items were added.
	Distinct() Interval
}

// Quantiles is a sketch of numbers: a [KLL] or a [TDigest].
type Quantiles interface {
	Sketch
	Add(x float64) error
	Quantile(rank float64) (Interval, error)
}

func checkRank(rank float64) error {
	if !(rank >= 0 && rank <= 1) {
		return fmt.Errorf("a rank is from 0 to 1, not %v", rank)
	}
	return nil
}

// New returns an empty sketch.
func New(kind Kind, size Size) (Sketch, error) {
	switch size = size.For(kind); kind {
	case KindTheta:
		return &Theta{lgK: uint8(size.LgK)}, nil
	case KindTuple:
		return &Tuple{lgK: uint8(size.LgK)}, nil
	case KindHLL:
		return newHLL(size.LgK)
	case KindKLL:
		return newKLL(size.K)
	case KindTDigest:
		return &TDigest{k: size.K}, nil
	case KindBloom:
		return newBloom(size)
	}
	return nil, fmt.Errorf("unknown kind of sketch %q", kind)
}

// families are the numbers by which DataSketches' bytes name their kind.
var families = map[Kind]byte{KindTheta: 3, KindHLL: 7, KindTuple: 9, KindKLL: 15, KindTDigest: 20, KindBloom: 21}

// Decode reads the bytes of a sketch, from any DataSketches library.
func Decode(kind Kind, data []byte) (s Sketch, err error) {
	defer func() {
		// The library's decoders panic at some damage.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			s, err = nil, fmt.Errorf("the bytes are not a whole %s sketch: %w", kind, err)
		}
	}()
	if len(data) < 8 || data[2] != families[kind] {
		for other, family := range families {
			if len(data) >= 8 && data[2] == family {
				return nil, fmt.Errorf("they are of the kind %s", other)
			}
		}
		return nil, errMalformed
	}
	data = data[:len(data):len(data)]
	switch kind {
	case KindTheta:
		return decodeTheta(data)
	case KindTuple:
		return decodeTuple(data)
	case KindHLL:
		return decodeHLL(data)
	case KindKLL:
		return decodeKLL(data)
	case KindTDigest:
		return decodeTDigest(data)
	}
	return decodeBloom(data)
}

var errMalformed = errors.New("they are cut short, or of something else")

// lacksEntries reports whether the 32-bit count at an offset is missing, or more than the bytes can hold.
func lacksEntries(data []byte, countAt, entryBytes int) bool {
	return len(data) < countAt+4 || int64(binary.LittleEndian.Uint32(data[countAt:])) > int64(len(data)/entryBytes)
}

// as converts the argument of a Merge.
func as[S Sketch](other Sketch) (S, error) {
	same, ok := other.(S)
	if !ok {
		return same, fmt.Errorf("cannot merge a %T into a %T", other, same)
	}
	return same, nil
}

// must unwraps calls that fail only on arguments which this package never passes.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
