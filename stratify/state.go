package stratify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/strata/internal/base/infer"
	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/reserve"
)

// A State is a sample that stays current. It reads each input once, and keeps the exact statistics
// of all of them and a reserve of rows, from which it draws. Its size follows the budget and the
// strata, and not the rows that it has seen. A method that fails leaves it as it was. Add, Merge and
// Forget must not run beside any other.
type State struct {
	// Spec gets the input's own names with the first rows. After that only its limits may be changed.
	Spec Spec
	// Budget is the sample that the reserve is kept for. It serves other methods and draws too, and
	// samples a few times as large. A change applies to the rows that come after it.
	Budget Budget
	// Seed decides which rows the reserve has.
	Seed uint64

	// steps has one holding for each [Input.Time], in order.
	steps      []*holding
	isResolved bool
	// forgotten keeps the columns and the rules of reading once all steps have been dropped.
	forgotten *rows.Schema
}

// A holding is what a state knows of some inputs. It never changes.
type holding struct {
	time time.Time
	// sums has one stratum for each spelling of a key, and no γ.
	sums *Statistics
	// forms has what the inference of each column's type saw.
	forms []infer.Forms
	rows  reserve.Rows
}

// An Input is rows that a state has not had before.
type Input struct {
	rows.Source
	// Name decides the luck of its rows, with the seed. It must differ from that of every other
	// input of the state, and of the states that will be merged with it.
	Name string
	// Time is set for rows that [State.Forget] is to drop one day. Each time is held apart, so
	// there should be few of them.
	Time time.Time
	// Continues says that the rows go on from those before, as in a stream, and so have their decimal marks.
	Continues bool
}

// Schema describes the rows so far, and is nil if there have never been any.
func (s *State) Schema() *rows.Schema {
	if len(s.steps) == 0 {
		return s.forgotten
	}
	return &s.steps[len(s.steps)-1].sums.Schema
}

// Rows returns how many rows the state stands for, and how many of them it holds.
func (s *State) Rows() (seen, held int64) {
	for _, step := range s.steps {
		seen += step.sums.Report.Rows
		held += int64(step.rows.Len())
	}
	return seen, held
}

// Clone returns a state that later changes of this one do not affect. It copies no rows.
func (s *State) Clone() *State {
	clone := *s
	clone.steps = slices.Clone(s.steps)
	return &clone
}

// Added describes one input of a state by itself.
type Added struct {
	Report     rows.Report
	Aggregates []Aggregate
	// Strata has one for each spelling of a key, without γi.
	Strata []Stratum
}

// Add reads an input once. The input may have other columns than those before,
// but for the keys and aggregates.
func (s *State) Add(ctx context.Context, input Input, run Run) (*Added, error) {
	next := s.Clone()
	if err := next.resolve(ctx, input.Source, run.Workers); err != nil {
		return nil, err
	}
	added, err := next.read(ctx, input, run)
	if err != nil {
		return nil, err
	}
	if added.sums.Report.Rows > 0 || next.stepAt(input.Time) != nil {
		if err := next.insert(ctx, added); err != nil {
			return nil, err
		}
	}
	next.isResolved = len(next.steps) > 0 || s.isResolved
	if !next.isResolved {
		next.Spec = s.Spec // An input without rows may not have shown its columns.
	}
	*s = *next
	return &Added{added.sums.Report, s.Spec.Aggregates, added.sums.Strata}, nil
}

func (s *State) resolve(ctx context.Context, source rows.Source, workers int) (err error) {
	if err := s.Spec.Check(s.Budget); err != nil {
		return err
	}
	if earlier := s.Schema(); earlier != nil {
		if err := table.Repeat(ctx, source, earlier, workers); err != nil {
			return err
		}
	}
	if s.isResolved {
		_, err = s.Spec.plain().resolve(ctx, source, workers)
		return err
	}
	s.Spec.NoBands, s.Spec.NoTypes, s.isResolved = false, false, true
	s.Spec, err = s.Spec.resolve(ctx, source, workers)
	return err
}

// plain returns the spec of a holding's sums, which leaves out all that can be applied later.
func (s Spec) plain() Spec {
	return Spec{Keys: s.Keys, GroupBys: [][]string{s.Keys}, Aggregates: s.Aggregates, MaxStrata: s.MaxStrata, MaxMemory: s.MaxMemory}
}

// CheckSpec refuses a spec that asks for other keys, aggregates or weights than the state has.
func (s *State) CheckSpec(ctx context.Context, spec Spec) error {
	if s.Schema() == nil {
		return nil
	}
	schema := (&Statistics{Spec: s.Spec, Schema: *s.Schema()}).rowSchema()
	spec, err := spec.resolve(ctx, messages.NewMemory(schema, 0, nil), 1)
	if err == nil {
		err = s.checkSame(&spec)
	}
	return err
}

// ErrOtherSpec says that a state was made for other keys, aggregates or weights.
var ErrOtherSpec = errors.New("the state was made for other")

func (s *State) checkSame(spec *Spec) error {
	if difference := s.Spec.difference(spec); difference != "" {
		return fmt.Errorf("%w %s: it groups by %q, and averages %q", ErrOtherSpec, difference, s.Spec.GroupBys, s.Spec.aggregateNames())
	}
	return nil
}

func (s *Spec) aggregateNames() (names []string) {
	for _, aggregate := range s.Aggregates {
		names = append(names, aggregate.Column)
	}
	return names
}

// Merge adds the rows of another state, which must be of other inputs. The statistics are then
// those of one pass over all, to the bit.
func (s *State) Merge(ctx context.Context, other *State) error {
	if len(other.steps) == 0 {
		return nil
	}
	next := s.Clone()
	if !next.isResolved {
		next.Spec, next.isResolved = other.Spec, true
	}
	if err := next.checkSame(&other.Spec); err != nil {
		return err
	}
	for _, step := range other.steps {
		if err := next.insert(ctx, step); err != nil {
			return err
		}
	}
	*s = *next
	return nil
}

// Forget drops the inputs whose [Input.Time] is before a moment, and reports whether there were any.
func (s *State) Forget(before time.Time) bool {
	count, schema := len(s.steps), s.Schema()
	s.steps = slices.DeleteFunc(s.steps, func(step *holding) bool { return step.time.Before(before) })
	if s.forgotten = nil; len(s.steps) == 0 && schema != nil {
		s.forgotten = new(*schema)
	}
	return len(s.steps) < count
}

func (s *State) find(moment time.Time) (at int, exists bool) {
	return slices.BinarySearchFunc(s.steps, moment, func(step *holding, moment time.Time) int { return step.time.Compare(moment) })
}

func (s *State) stepAt(moment time.Time) *holding {
	if at, exists := s.find(moment); exists {
		return s.steps[at]
	}
	return nil
}

// insert joins a holding to that of its time, and lets go of the rows that are no longer needed.
func (s *State) insert(ctx context.Context, added *holding) (err error) {
	at, exists := s.find(added.time)
	if exists {
		if added, err = join(s.steps[at], added); err != nil {
			return err
		}
		s.steps[at] = added
	} else {
		s.steps = slices.Insert(s.steps, at, added)
	}
	if err := s.Spec.checkSize(added.sums.size()); err != nil {
		return err
	}
	if len(s.steps) > 1 {
		// A conflict must show now, and not in every later draw.
		if _, err := joinColumns(s.steps); err != nil {
			return err
		}
	}
	first := at
	if !exists {
		first = 0
	}
	return s.lower(ctx, first, at)
}

// lower thins the steps from first to last. Older steps are dropped first, so each needs only its
// share of a reserve of itself and all later ones.
func (s *State) lower(ctx context.Context, first, last int) error {
	var later []Stratum
	spec := s.Spec.plain()
	for at := len(s.steps) - 1; at >= first; at-- {
		step := *s.steps[at]
		var places [][]int32
		var err error
		if later, places, err = spec.mergeParts(s.bandsToPlanWith(), step.sums.Strata, later); err != nil {
			return err
		}
		if at > last {
			continue
		}
		rules, err := s.rules(ctx, step.sums.withStrata(later))
		if err != nil {
			return err
		}
		step.rows = step.rows.Lower(rules.Take(places[0]))
		s.steps[at] = &step
	}
	return nil
}

// bandsToPlanWith spares the work on bands, which only a target error depends on.
func (s *State) bandsToPlanWith() int {
	if s.Budget.TargetCV > 0 {
		return stats.MaxBands
	}
	return 1
}

// withStrata returns the same header over other strata.
func (s *Statistics) withStrata(strata []Stratum) *Statistics {
	other := &Statistics{Spec: s.Spec, Schema: s.Schema, Report: s.Report, Strata: strata}
	other.Report.Rows = 0
	for c := range strata {
		other.Report.Rows += strata[c].Rows
	}
	return other
}

func (s *Statistics) size() size {
	of := size{strata: int64(len(s.Strata))}
	for c := range s.Strata {
		of.keyBytes += int64(len(s.Strata[c].Key))
	}
	return of
}
