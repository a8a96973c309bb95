//go:build cgo

package sqlengine

import (
	"database/sql/driver"
	"fmt"
	"math"

	"github.com/duckdb/duckdb-go/v2"

	"example.com/strata/sketch"
)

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

// Executor is called anew for each chunk, and so its state is that of one thread.
func (f scalar) Executor() duckdb.ScalarFuncExecutor {
	// Look-ups mostly repeat one large sketch, which is then decoded once for the chunk.
	var s sketch.Sketch
	var decoded []byte
	return byRows(func(args []driver.Value) (_ any, err error) {
		if data := args[0].([]byte); s == nil || string(data) != string(decoded) {
			if s, err = sketch.Decode(f.kind, data); err != nil {
				return nil, err
			}
			decoded = data
		}
		return f.apply(s, args[1:])
	})
}

// byRows avoids the driver's executors with a context, whose threads race to store that.
func byRows(apply duckdb.RowExecutorFn) duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: func(args []driver.Value) (value any, err error) {
		err = recovering(func() (err error) {
			value, err = apply(args)
			return err
		})
		return value, err
	}}
}

// truncated is BigQuery's conversion of a tuple sketch's figures.
func truncated(figure sketch.Interval) (any, error) {
	if math.IsNaN(figure.Estimate) {
		return nil, nil
	}
	if figure.Estimate >= 1<<63 || figure.Estimate < -1<<63 {
		return nil, fmt.Errorf("the tuple sketch's estimate, %g, is too large for a BIGINT; use a larger unit", figure.Estimate)
	}
	return int64(figure.Estimate), nil
}

func tupleFigures(s sketch.Sketch) map[string]sketch.Interval {
	t := s.(*sketch.Tuple).Summary()
	return map[string]sketch.Interval{"key_distinct_count": t.Distinct, "value_sum": t.Sum, "value_avg": t.Average}
}

func tupleSummary(s sketch.Sketch, _ []driver.Value) (_ any, err error) {
	summary := map[string]any{}
	for name, figure := range tupleFigures(s) {
		if summary[name], err = truncated(figure); err != nil {
			return nil, err
		}
	}
	return summary, nil
}

func scalarFunctions() map[string][]duckdb.ScalarFunc {
	distinct := func(s sketch.Sketch, _ []driver.Value) (any, error) { return s.(sketch.Set).Distinct().Estimate, nil }
	quantile := func(s sketch.Sketch, args []driver.Value) (any, error) {
		found, err := s.(sketch.Quantiles).Quantile(args[0].(float64))
		if math.IsNaN(found.Estimate) {
			return nil, err
		}
		return found.Estimate, err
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
		"kll_sketch_quantile":     {scalar{sketch.KindKLL, []duckdb.Type{double}, typeInfo(double), quantile}},
		"tdigest_sketch_quantile": {scalar{sketch.KindTDigest, []duckdb.Type{double}, typeInfo(double), quantile}},
	}
	var fields []duckdb.StructEntry
	for _, names := range [][2]string{{"count", "key_distinct_count"}, {"sum", "value_sum"}, {"avg", "value_avg"}} {
		field, _ := duckdb.NewStructEntry(typeInfo(bigint), names[1]) // it fails only for an empty name
		fields = append(fields, field)
		functions["tuple_sketch_extract_"+names[0]] = []duckdb.ScalarFunc{scalar{sketch.KindTuple, nil, typeInfo(bigint),
			func(s sketch.Sketch, _ []driver.Value) (any, error) { return truncated(tupleFigures(s)[names[1]]) }}}
	}
	summaryType, _ := duckdb.NewStructInfo(fields[0], fields[1:]...) // the names differ
	functions["tuple_sketch_extract_summary"] = []duckdb.ScalarFunc{scalar{sketch.KindTuple, nil, summaryType, tupleSummary}}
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
