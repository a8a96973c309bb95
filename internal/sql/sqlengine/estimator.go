//go:build cgo

package sqlengine

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"example.com/strata/stats"
)

const (
	// estimateFunction takes a question's number, a row's number, and its value or NaN.
	estimateFunction = "strata_estimate"
	rowColumn        = "_strata_row"
)

type part int

const (
	centre part = iota
	low
	high
)

// A question is what one call of estimateFunction is to compute.
type question struct {
	sample    *sample
	statistic stats.Statistic
	part      part
	// call is the aggregate as the user wrote it.
	call string
	// isExact says that each group is made of whole strata, of which the design has the answer.
	isExact bool
	// summaries is nil for a value that is the same in all rows of a stratum.
	summaries func(stratum int) stats.Summary
	// bounds is nil if the answer is exact, or only its centre is wanted.
	bounds *bounds
}

// questions has those of the queries that are running, and of all views.
type questions struct {
	mutex    sync.Mutex
	byNumber map[int64]*question
	last     int64
}

func (qs *questions) add(q *question) int64 {
	qs.mutex.Lock()
	defer qs.mutex.Unlock()
	if qs.byNumber == nil {
		qs.byNumber = map[int64]*question{}
	}
	qs.last++
	qs.byNumber[qs.last] = q
	return qs.last
}

func (qs *questions) get(number int64) *question {
	qs.mutex.Lock()
	defer qs.mutex.Unlock()
	return qs.byNumber[number]
}

func (qs *questions) remove(numbers []int64) {
	qs.mutex.Lock()
	defer qs.mutex.Unlock()
	for _, number := range numbers {
		delete(qs.byNumber, number)
	}
}

// finish ends a query, whose result is computed. It passes on what the query has to say of its bounds.
func (e *Engine) finish(asked []int64, mode Mode) {
	var notes []string
	for _, number := range slices.Concat(asked, e.viewQuestions) {
		if b := e.questions.get(number).bounds; b != nil && b.hasLongTail.Swap(false) && !slices.Contains(notes, b.note) {
			notes = append(notes, b.note)
		}
	}
	e.questions.remove(asked)
	for _, note := range notes {
		if mode.Note != nil {
			mode.Note(note)
		}
	}
}

// An estimator gathers a group's rows for the stats package.
type estimator struct {
	engine       *Engine
	number       int64
	observations []stats.Observation
}

func (e *estimator) add(args []vector, row int) error {
	e.number = *at[int64](args[0], row)
	e.observations = append(e.observations, stats.Observation{Row: int(*at[int64](args[1], row)), Value: *at[float64](args[2], row)})
	return nil
}

func (e *estimator) merge(from accumulator) error {
	other := from.(*estimator)
	e.number, e.observations = other.number, append(e.observations, other.observations...)
	return nil
}

func (e *estimator) result() (any, error) {
	q := e.engine.questions.get(e.number)
	if q == nil {
		return nil, fmt.Errorf("%s is not for queries to call", estimateFunction)
	}
	answer := q.answer(e.observations)
	if math.IsInf(answer, 0) {
		return nil, fmt.Errorf("the estimate of %s is out of the range of a DOUBLE; scale the values down, or leave out infinite ones", q.call)
	}
	return answer, nil
}

func (q *question) answer(observations []stats.Observation) float64 {
	switch {
	case q.isExact:
		return q.exactly(observations)
	case q.part == centre:
		return q.sample.estimator.Value(q.statistic, observations)
	}
	estimate := q.bounds.estimate(q.statistic, observations)
	if q.part == low {
		return estimate.Low
	}
	return estimate.High
}

// exactly finds the group's strata from its rows, since every stratum has some in the sample.
func (q *question) exactly(observations []stats.Observation) float64 {
	valueIn := map[int]float64{}
	var strata []int
	for _, o := range observations {
		stratum := q.sample.strata[o.Row]
		if _, isKnown := valueIn[stratum]; !isKnown {
			valueIn[stratum] = o.Value
			strata = append(strata, stratum)
		}
	}
	slices.Sort(strata)
	summaries := q.summaries
	if summaries == nil {
		summaries = func(stratum int) stats.Summary {
			return stats.Constant(valueIn[stratum], q.sample.design.Strata[stratum].Rows)
		}
	}
	return stats.Exact(q.statistic, strata, summaries).Value
}
