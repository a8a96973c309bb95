//go:build cgo

package sqlengine

import (
	"database/sql/driver"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"

	"example.com/strata/stats"
)

// The functions that only a rewritten query may call.
const (
	ownPrefix = "strata_"
	// estimateFunction takes a question's number, a row's number, and its value or NaN.
	estimateFunction = ownPrefix + "estimate"
	// totalFunction takes a ledger's number and the figures to add up.
	totalFunction = ownPrefix + "total"
	// applyFunction takes a ledger's number, an operation, and the figure and value of two operands.
	applyFunction = ownPrefix + "apply"
	// boundFunction takes a ledger's number, a figure, its value, and the side.
	boundFunction    = ownPrefix + "bound"
	overflowFunction = ownPrefix + "overflow"
)

// A question is what one call of estimateFunction computes for each group.
type question func([]stats.Observation) (float64, error)

// A registry numbers what running statements refer to.
type registry struct {
	byNumber sync.Map
	last     atomic.Int64
}

func (r *registry) add(entry any) int64 {
	number := r.last.Add(1)
	r.byNumber.Store(number, entry)
	return number
}

// get returns nil for an unknown number. The caller's panic then fails its query.
func (r *registry) get(number int64) any {
	entry, _ := r.byNumber.Load(number)
	return entry
}

func (r *registry) remove(numbers []int64) {
	for _, number := range numbers {
		r.byNumber.Delete(number)
	}
}

func (r *rewriter) register(entry any) node {
	r.registered = append(r.registered, r.registry.add(entry))
	return integer(int(r.registered[len(r.registered)-1]))
}

func (r *rewriter) newQuestion(q question) node { return r.register(q) }

func (r *rewriter) ledgerNumber() node {
	if r.ledgerNode == nil {
		r.ledgerNode = r.register(r.ledger)
	}
	return r.ledgerNode
}

func overflow(label string) error {
	return fmt.Errorf("the estimate of %s is out of the range of a DOUBLE; scale the values down, or leave out infinite ones", label)
}

func finite(value float64, label string) (float64, error) {
	if math.IsInf(value, 0) {
		return 0, overflow(label)
	}
	return value, nil
}

// An estimator gathers a group's rows for a question.
type estimator struct {
	registry     *registry
	number       int64
	observations []stats.Observation
}

func (e *estimator) add(args []vector, row int) error {
	if e.observations == nil {
		e.number, e.observations = *at[int64](args[0], row), make([]stats.Observation, 0, 8)
	}
	e.observations = append(e.observations, stats.Observation{Row: int(*at[int64](args[1], row)), Value: *at[float64](args[2], row)})
	return nil
}

func (e *estimator) merge(from accumulator) error {
	other := from.(*estimator)
	e.number, e.observations = other.number, append(e.observations, other.observations...)
	return nil
}

func (e *estimator) result() (any, error) { return e.registry.get(e.number).(question)(e.observations) }

// A totaller gathers the figures of some groups.
type totaller struct {
	registry *registry
	ledger   *ledger
	figures  []int64
	// isLost says that the ledger has had too much work to follow it.
	isLost bool
}

func (t *totaller) add(args []vector, row int) error {
	if t.ledger == nil {
		t.ledger = t.registry.get(*at[int64](args[0], row)).(*ledger)
	}
	t.figures = append(t.figures, *at[int64](args[1], row))
	return nil
}

func (t *totaller) merge(from accumulator) error {
	other := from.(*totaller)
	t.ledger = other.ledger
	if t.isLost = t.isLost || other.isLost || !t.ledger.spend(len(other.figures)); !t.isLost {
		t.figures = append(t.figures, other.figures...)
	}
	return nil
}

func (t *totaller) result() (any, error) {
	if t.isLost {
		return float64(unknownFigure), nil
	}
	return float64(t.ledger.total(t.figures)), nil
}

// An ownScalar is a function that gets no NULL, and whose first argument is mostly a ledger's number.
type ownScalar struct {
	parameters []duckdb.Type
	returns    duckdb.Type
	apply      func(args []driver.Value) (any, error)
}

func (f ownScalar) Config() duckdb.ScalarFuncConfig {
	config := duckdb.ScalarFuncConfig{ResultTypeInfo: typeInfo(f.returns)}
	for kind := range slices.Values(f.parameters) {
		config.InputTypeInfos = append(config.InputTypeInfos, typeInfo(kind))
	}
	return config
}

func (f ownScalar) Executor() duckdb.ScalarFuncExecutor { return byRows(f.apply) }

func (e *Engine) ownScalars() map[string]ownScalar {
	ledgerOf := func(args []driver.Value) *ledger { return e.registry.get(args[0].(int64)).(*ledger) }
	return map[string]ownScalar{
		overflowFunction: {[]duckdb.Type{varchar, double}, double, func(args []driver.Value) (any, error) { return nil, overflow(args[0].(string)) }},
		applyFunction: {[]duckdb.Type{bigint, bigint, bigint, double, bigint, double}, bigint, func(args []driver.Value) (any, error) {
			l := ledgerOf(args)
			a, b := l.figure(args[2].(int64), args[3].(float64)), l.figure(args[4].(int64), args[5].(float64))
			return l.apply(stats.Operation(args[1].(int64)), a, b), nil
		}},
		boundFunction: {[]duckdb.Type{bigint, bigint, double, bigint}, double, func(args []driver.Value) (any, error) {
			f := ledgerOf(args).figure(args[1].(int64), args[2].(float64))
			switch {
			case !f.Known():
				return nil, nil
			case args[3].(int64) < 0:
				return f.Low, nil
			}
			return f.High, nil
		}},
	}
}
