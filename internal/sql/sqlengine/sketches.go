//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"math"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/sketch"
)

const (
	bigint  = mapping.TypeBigInt
	double  = mapping.TypeDouble
	blob    = mapping.TypeBlob
	varchar = mapping.TypeVarchar
)

// A feed puts one row's arguments into a sketch.
type feed func(s sketch.Sketch, args []vector, row int) error

func intItem(s sketch.Sketch, args []vector, row int) error {
	s.(sketch.Set).Add(sketch.Item{Int: *at[int64](args[0], row)})
	return nil
}

func bytesItem(s sketch.Sketch, args []vector, row int) error {
	s.(sketch.Set).Add(sketch.Item{Bytes: args[0].bytes(row)})
	return nil
}

// A sketcher builds a sketch, whose size the last arguments of its first row give.
type sketcher struct {
	kind   sketch.Kind
	feed   feed // nil to merge sketches
	size   sketch.Size
	sketch sketch.Sketch
}

func (s *sketcher) add(args []vector, row int) (err error) {
	if s.sketch == nil {
		s.size = s.sizeIn(args, row)
	}
	if s.feed == nil {
		other, err := sketch.Decode(s.kind, args[0].bytes(row))
		if err != nil {
			return err
		}
		return s.absorb(other)
	}
	if s.sketch == nil {
		if s.sketch, err = sketch.New(s.kind, s.size); err != nil {
			return err
		}
	}
	return s.feed(s.sketch, args, row)
}

// sizeIn reads the size that a row's arguments ask for. A union of Bloom filters takes theirs.
func (s *sketcher) sizeIn(args []vector, row int) sketch.Size {
	last := args[len(args)-1]
	if s.kind != sketch.KindBloom {
		precision := int(max(min(*at[int64](last, row), math.MaxInt32), 0))
		return sketch.Size{LgK: precision, K: precision}
	}
	if s.feed == nil {
		return sketch.Size{}
	}
	return sketch.Size{Capacity: *at[int64](args[1], row), FPP: *at[float64](last, row)}
}

// absorb may keep other.
func (s *sketcher) absorb(other sketch.Sketch) (err error) {
	if s.sketch == nil && s.kind == sketch.KindBloom {
		s.sketch = other
		return nil
	}
	if s.sketch == nil {
		if s.sketch, err = sketch.New(s.kind, s.size); err != nil {
			return err
		}
	}
	return s.sketch.Merge(other)
}

func (s *sketcher) merge(from accumulator) error {
	other := from.(*sketcher)
	s.size = other.size
	needsCopy := s.kind == sketch.KindKLL || s.kind == sketch.KindBloom
	if s.sketch != nil || !needsCopy {
		return s.absorb(other.sketch)
	}
	// A copy, where merging into an empty sketch would reorder a KLL's items and change its bytes.
	data, err := other.sketch.Bytes()
	if err == nil {
		s.sketch, err = sketch.Decode(s.kind, data)
	}
	return err
}

func (s *sketcher) result() (any, error) { return s.sketch.Bytes() }

type intersector struct{ common *sketch.Theta }

func (i *intersector) add(args []vector, row int) error {
	other, err := sketch.Decode(sketch.KindTheta, args[0].bytes(row))
	if err != nil {
		return err
	}
	return i.merge(&intersector{other.(*sketch.Theta)})
}

func (i *intersector) merge(from accumulator) (err error) {
	other := from.(*intersector).common
	i.common, err = other.Intersect(cmp.Or(i.common, other))
	return err
}

func (i *intersector) result() (any, error) { return i.common.Bytes() }

func (e *Engine) aggregateFunctions() map[string][]*aggregate {
	of := func(kind sketch.Kind, feed feed, parameters ...mapping.Type) *aggregate {
		return &aggregate{parameters, blob, func() accumulator { return &sketcher{kind: kind, feed: feed} }, e.options.MemoryBytes}
	}
	addNumber := func(s sketch.Sketch, args []vector, row int) error {
		return s.(sketch.Quantiles).Add(*at[float64](args[0], row))
	}
	quantiles := of(sketch.KindKLL, addNumber, double, bigint)
	functions := map[string][]*aggregate{
		"theta_sketch_union":        {of(sketch.KindTheta, nil, blob, bigint)},
		"theta_sketch_intersection": {{[]mapping.Type{blob}, blob, func() accumulator { return &intersector{} }, e.options.MemoryBytes}},
		"hll_sketch_union":          {of(sketch.KindHLL, nil, blob, bigint)},
		"bloom_filter_union":        {of(sketch.KindBloom, nil, blob)},
		"kll_sketch_int64":          {quantiles},
		"kll_sketch_float64":        {quantiles},
		"kll_sketch_merge":          {of(sketch.KindKLL, nil, blob, bigint)},
		"tdigest_sketch_float64":    {of(sketch.KindTDigest, addNumber, double, bigint)},
		"tdigest_sketch_merge":      {of(sketch.KindTDigest, nil, blob, bigint)},
		"tuple_sketch_union":        {of(sketch.KindTuple, nil, blob, bigint)},
		"tuple_sketch_int64": {of(sketch.KindTuple, func(s sketch.Sketch, args []vector, row int) error {
			return s.(*sketch.Tuple).Add(sketch.Item{Int: *at[int64](args[0], row)}, *at[int64](args[1], row))
		}, bigint, bigint, bigint)},
		estimateFunction: {{[]mapping.Type{bigint, bigint, double}, double, func() accumulator { return &estimator{registry: &e.registry} }, e.options.MemoryBytes}},
		totalFunction:    {{[]mapping.Type{bigint, bigint}, double, func() accumulator { return &totaller{registry: &e.registry} }, e.options.MemoryBytes}},
	}
	for prefix, kind := range map[string]sketch.Kind{"theta_sketch": sketch.KindTheta, "hll_sketch": sketch.KindHLL, "bloom_filter": sketch.KindBloom} {
		with := func(feed feed, id mapping.Type) *aggregate {
			if kind == sketch.KindBloom {
				return of(kind, feed, id, bigint, double)
			}
			return of(kind, feed, id, bigint)
		}
		functions[prefix+"_int64"] = []*aggregate{with(intItem, bigint)}
		functions[prefix+"_bytes"] = []*aggregate{with(bytesItem, blob), with(bytesItem, varchar)}
	}
	return functions
}

func (e *Engine) registerFunctions(ctx context.Context) error {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	for name, forms := range scalarFunctions() {
		err = cmp.Or(err, duckdb.RegisterScalarUDFSet(conn, name, forms...))
	}
	for name, function := range e.ownScalars() {
		err = cmp.Or(err, duckdb.RegisterScalarUDF(conn, name, function))
	}
	return cmp.Or(err, e.withConnection(func(connection mapping.Connection) (err error) {
		for name, forms := range e.aggregateFunctions() {
			err = cmp.Or(err, registerAggregate(connection, name, forms...))
		}
		return err
	}))
}
