//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"database/sql/driver"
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
	if last := args[len(args)-1]; s.sketch == nil && s.kind != sketch.KindBloom {
		precision := int(max(min(*at[int64](last, row), math.MaxInt32), 0))
		s.size = sketch.Size{LgK: precision, K: precision}
	} else if s.sketch == nil && s.feed != nil {
		s.size = sketch.Size{Capacity: *at[int64](args[1], row), FPP: *at[float64](last, row)}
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
	if s.size = other.size; s.sketch != nil || s.kind != sketch.KindKLL && s.kind != sketch.KindBloom {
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
	quantiles := of(sketch.KindKLL, func(s sketch.Sketch, args []vector, row int) error {
		return s.(*sketch.KLL).Add(*at[float64](args[0], row))
	}, double, bigint)
	functions := map[string][]*aggregate{
		"theta_sketch_union":        {of(sketch.KindTheta, nil, blob, bigint)},
		"theta_sketch_intersection": {{[]mapping.Type{blob}, blob, func() accumulator { return &intersector{} }, e.options.MemoryBytes}},
		"hll_sketch_union":          {of(sketch.KindHLL, nil, blob, bigint)},
		"bloom_filter_union":        {of(sketch.KindBloom, nil, blob)},
		"kll_sketch_int64":          {quantiles},
		"kll_sketch_float64":        {quantiles},
		"kll_sketch_merge":          {of(sketch.KindKLL, nil, blob, bigint)},
		"tuple_sketch_union":        {of(sketch.KindTuple, nil, blob, bigint)},
		"tuple_sketch_int64": {of(sketch.KindTuple, func(s sketch.Sketch, args []vector, row int) error {
			s.(*sketch.Tuple).Add(sketch.Item{Int: *at[int64](args[0], row)}, *at[int64](args[1], row))
			return nil
		}, bigint, bigint, bigint)},
		estimateFunction: {{[]mapping.Type{bigint, bigint, double}, double, func() accumulator { return &estimator{engine: e} }, e.options.MemoryBytes}},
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

// A scalar is a function of a sketch and of further arguments.
type scalar struct {
	kind    sketch.Kind
	more    []duckdb.Type
	returns duckdb.TypeInfo
	apply   func(s sketch.Sketch, args []driver.Value) (any, error)
}

func typeInfo(kind duckdb.Type) duckdb.TypeInfo {
	info, _ := duckdb.NewTypeInfo(kind) // it fails only for nested types
	return info
}

func (f scalar) Config() duckdb.ScalarFuncConfig {
	config := duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{typeInfo(blob)}, ResultTypeInfo: f.returns}
	for _, kind := range f.more {
		config.InputTypeInfos = append(config.InputTypeInfos, typeInfo(kind))
	}
	return config
}

func (f scalar) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: func(_ context.Context, chunk *duckdb.ChunkIteratorState) error {
		return recovering(func() error {
			// Look-ups mostly repeat one large sketch, which is then decoded once for the chunk.
			var s sketch.Sketch
			var decoded []byte
			args := make([]driver.Value, len(f.more))
			for row, err := range chunk.Rows() {
				if err != nil {
					return err
				}
				if data := (*row.GetValuePtr(0)).([]byte); s == nil || string(data) != string(decoded) {
					if s, err = sketch.Decode(f.kind, data); err != nil {
						return err
					}
					decoded = data
				}
				for i := range args {
					args[i] = *row.GetValuePtr(i + 1)
				}
				value, err := f.apply(s, args)
				if err := cmp.Or(err, row.SetResult(value)); err != nil {
					return err
				}
			}
			return nil
		})
	}}
}

// truncated is BigQuery's conversion of a tuple sketch's figures.
func truncated(figure sketch.Interval) any {
	if math.IsNaN(figure.Estimate) {
		return nil
	}
	return int64(figure.Estimate)
}

func scalarFunctions() map[string][]duckdb.ScalarFunc {
	distinct := func(s sketch.Sketch, _ []driver.Value) (any, error) { return s.(sketch.Set).Distinct().Estimate, nil }
	summary := func(s sketch.Sketch) map[string]any {
		t := s.(*sketch.Tuple).Summary()
		return map[string]any{"key_distinct_count": truncated(t.Distinct), "value_sum": truncated(t.Sum), "value_avg": truncated(t.Average)}
	}
	functions := map[string][]duckdb.ScalarFunc{
		"theta_sketch_extract": {scalar{sketch.KindTheta, nil, typeInfo(double), distinct}},
		"hll_sketch_extract":   {scalar{sketch.KindHLL, nil, typeInfo(double), distinct}},
		"theta_sketch_a_not_b": {scalar{sketch.KindTheta, []duckdb.Type{blob}, typeInfo(blob), func(s sketch.Sketch, args []driver.Value) (any, error) {
			other, err := sketch.Decode(sketch.KindTheta, args[0].([]byte))
			if err != nil {
				return nil, err
			}
			rest, err := s.(*sketch.Theta).Without(other.(*sketch.Theta))
			if err != nil {
				return nil, err
			}
			return rest.Bytes()
		}}},
		"kll_sketch_quantile": {scalar{sketch.KindKLL, []duckdb.Type{double}, typeInfo(double), func(s sketch.Sketch, args []driver.Value) (any, error) {
			quantile, err := s.(*sketch.KLL).Quantile(args[0].(float64))
			if math.IsNaN(quantile.Estimate) {
				return nil, err
			}
			return quantile.Estimate, err
		}}},
	}
	var fields []duckdb.StructEntry
	for _, names := range [][2]string{{"count", "key_distinct_count"}, {"sum", "value_sum"}, {"avg", "value_avg"}} {
		field, _ := duckdb.NewStructEntry(typeInfo(bigint), names[1]) // it fails only for an empty name
		fields = append(fields, field)
		functions["tuple_sketch_extract_"+names[0]] = []duckdb.ScalarFunc{scalar{sketch.KindTuple, nil, typeInfo(bigint),
			func(s sketch.Sketch, _ []driver.Value) (any, error) { return summary(s)[names[1]], nil }}}
	}
	summaryType, _ := duckdb.NewStructInfo(fields[0], fields[1:]...) // the names differ
	functions["tuple_sketch_extract_summary"] = []duckdb.ScalarFunc{scalar{sketch.KindTuple, nil, summaryType,
		func(s sketch.Sketch, _ []driver.Value) (any, error) { return summary(s), nil }}}
	for _, kind := range []duckdb.Type{bigint, varchar, blob} {
		functions["bloom_filter_contains"] = append(functions["bloom_filter_contains"], scalar{sketch.KindBloom, []duckdb.Type{kind}, typeInfo(duckdb.TYPE_BOOLEAN), contains})
	}
	return functions
}

func contains(s sketch.Sketch, args []driver.Value) (any, error) {
	var item sketch.Item
	switch id := args[0].(type) {
	case int64:
		item.Int = id
	case string:
		item.Bytes = []byte(id)
	case []byte:
		item.Bytes = append([]byte{}, id...)
	}
	return s.(*sketch.Bloom).Contains(item), nil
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
	return cmp.Or(err, conn.Raw(func(raw any) (err error) {
		for name, forms := range e.aggregateFunctions() {
			err = cmp.Or(err, registerAggregate(rawConnection(raw.(*duckdb.Conn)), name, forms...))
		}
		return err
	}))
}
