package stratify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/strata/internal/base/fault"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/allocate"
)

// A Method is a rule for sharing the budget among strata.
type Method string

const (
	// CVOPT minimises the sum of the groups' squared relative errors.
	CVOPT Method = "cvopt"
	// Minimax minimises the worst group's relative error.
	Minimax Method = "minimax"
	// Neyman gives rows in proportion to N·σ, which is best for the overall mean.
	Neyman Method = "neyman"
	// Proportional gives rows in proportion to N.
	Proportional Method = "proportional"
	// Equal gives every stratum as many rows.
	Equal Method = "equal"
	// Congressional gives a stratum its largest share under any subset of the keys, with equal
	// groups and proportional strata within each (Acharya, Gibbons and Poosala, 2000).
	Congressional Method = "congressional"
)

// Methods lists all methods, the default first.
var Methods = []Method{CVOPT, Minimax, Neyman, Proportional, Equal, Congressional}

// A Budget says how large a sample is, by one of Rows, Share, RowsEach and TargetCV, and how it is drawn.
type Budget struct {
	Rows int64 `json:"rows,omitempty"`
	// Share is the size as a fraction of the input's rows.
	Share float64 `json:"share,omitempty"`
	// RowsEach asks for so many rows of every stratum, or all that it has.
	RowsEach int64 `json:"rows_each,omitempty"`
	// TargetCV asks for the smallest sample in which the standard error of every group's mean
	// is at most this fraction of the group's mean |x|.
	TargetCV float64 `json:"target_cv,omitempty"`
	// MinRows is the floor for each stratum. If it is 0, the floor is a quarter of an equal
	// share, so that even a constant group can still be filtered, and at least 1. That of
	// [Proportional] is 1.
	MinRows int64 `json:"min_rows,omitempty"`
	// Method is [CVOPT] by default, and [Proportional] if there is no aggregate.
	Method Method     `json:"method,omitempty"`
	Draw   stats.Draw `json:"draw"`
	// Balance names the columns of a [stats.Balanced] draw. By default they are the first 24 that
	// are neither key nor aggregate.
	Balance []string `json:"balance,omitempty"`
	// Reserve is set by the plan: a balanced draw thins so many times the sample's rows.
	Reserve int `json:"reserve,omitempty"`
}

// A Plan gives each stratum its number of rows.
type Plan struct {
	*Statistics
	// Budget has the method, the draw and the floor that were used.
	Budget Budget
	Sizes  []int64

	asked Budget
	// reserves has each stratum's own [Budget.Reserve], if a [State] gave the rows.
	reserves []float64
}

// Rows returns the size of the sample.
func (p *Plan) Rows() int64 { return allocate.Sum(p.Sizes) }

// A BudgetError says that the budget cannot give every stratum its floor.
type BudgetError struct {
	Rows, Needed, Floor int64
	Strata              int
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("%d rows are too few for %d strata with at least %d each; the smallest size that leaves no group out is %d",
		e.Rows, e.Strata, e.Floor, e.Needed)
}

// Plan shares a budget among the strata.
func (s *Statistics) Plan(b Budget) (*Plan, error) { return s.plan(unwatched(), b) }

// PlanContext is [Statistics.Plan] that can be cancelled, and that reports to [Run.Planning]. With many
// groupings and strata, [Minimax] and a target error take long.
func (s *Statistics) PlanContext(ctx context.Context, b Budget, run Run) (*Plan, error) {
	return s.plan(task{ctx, run.Planning}, b)
}

func (s *Statistics) plan(work task, b Budget) (*Plan, error) {
	if err := b.Validate(); err != nil {
		return nil, err
	}
	asked := b
	var err error
	if b.Method, err = s.Spec.methodFor(b); err != nil {
		return nil, err
	}
	b.Draw = cmp.Or(b.Draw, stats.Spread)
	total := b.Rows
	if b.Share > 0 {
		total = max(1, int64(math.Round(b.Share*float64(s.Report.Rows))))
	}
	if b.Method == Proportional {
		b.MinRows = cmp.Or(b.MinRows, 1)
	}
	b.MinRows = cmp.Or(b.MinRows, b.RowsEach, max(1, total/int64(4*len(s.Strata))))
	low, high := make([]int64, len(s.Strata)), make([]int64, len(s.Strata))
	for i := range s.Strata {
		low[i], high[i] = min(b.MinRows, s.Strata[i].Rows), s.Strata[i].Rows
	}
	var sizes []int64
	switch needed := allocate.Sum(low); {
	case b.RowsEach > 0:
		sizes = low
	case b.TargetCV > 0:
		sizes, err = s.meetTarget(work, b, low, high)
	case total < needed:
		err = &fault.Error{Err: &BudgetError{total, needed, b.MinRows, len(s.Strata)}, Cure: fault.Rows}
	default:
		sizes, err = s.allocate(work, b.Method, low, high, min(total, s.Report.Rows))
	}
	if err != nil {
		return nil, err
	}
	if err := s.planBalance(&b, allocate.Sum(sizes)); err != nil {
		return nil, err
	}
	return &Plan{Statistics: s, Budget: b, Sizes: sizes, asked: asked}, nil
}

// methodFor returns the method that a budget stands for, which is none for a target error.
func (s *Spec) methodFor(b Budget) (Method, error) {
	needsAggregate := b.TargetCV > 0 || b.Method == CVOPT || b.Method == Minimax || b.Method == Neyman
	switch {
	case needsAggregate && len(s.Aggregates) == 0:
		return "", fault.New(fault.Aggregates, "%s is about the errors of averages, and so needs an aggregate", cmp.Or(b.Method, "a target error"))
	case b.Method != "" || b.TargetCV > 0:
		return b.Method, nil
	case b.RowsEach > 0:
		return Equal, nil
	case len(s.Aggregates) == 0:
		return Proportional, nil
	}
	return CVOPT, nil
}

// Check refuses a budget that no statistics of the spec could serve.
func (s *Spec) Check(b Budget) error {
	_, err := s.methodFor(b)
	return cmp.Or(b.Validate(), err)
}

func (s *Statistics) allocate(work task, method Method, low, high []int64, total int64) ([]int64, error) {
	if method == Minimax {
		return s.minimax(work, low, high, total)
	}
	scores, err := s.scores(work, method)
	if err != nil {
		return nil, err
	}
	return allocate.Optimal(scores, low, high, total), nil
}

// Validate checks what can be checked without statistics.
func (b Budget) Validate() error {
	given := slices.DeleteFunc([]float64{float64(b.Rows), b.Share, float64(b.RowsEach), b.TargetCV}, func(x float64) bool { return x == 0 })
	switch {
	case len(given) != 1 || !(given[0] > 0) || b.Share > 1 || math.IsInf(b.TargetCV, 0):
		return errors.New("the budget must be one of: a positive number of rows, a share up to 100%, a number for each stratum, or a target error")
	case b.MinRows < 0:
		return errors.New("the floor of a stratum must be at least 1")
	case b.Method != "" && !slices.Contains(Methods, b.Method):
		return fmt.Errorf("unknown method %q; the methods are %v", b.Method, Methods)
	case b.Draw != "" && !slices.Contains(stats.Draws, b.Draw):
		return fmt.Errorf("unknown draw %q; the draws are %v", b.Draw, stats.Draws)
	case b.RowsEach > 0 && (b.Method != "" || b.MinRows > 0):
		return errors.New("a number of rows for each stratum takes no method and no floor")
	case b.TargetCV > 0 && b.Method != "":
		return errors.New("a target error decides every group's rows itself, and takes no method")
	}
	return nil
}

// scores returns numbers to which the method makes the sizes proportional, within their bounds.
func (s *Statistics) scores(work task, method Method) ([]float64, error) {
	scores := make([]float64, len(s.Strata))
	if method == Congressional {
		return scores, s.congress(work, scores)
	}
	var whole *Grouping
	if method == Neyman {
		whole = s.grouping(nil)
	}
	for c := range s.Strata {
		switch stratum := &s.Strata[c]; method {
		case Proportional:
			scores[c] = float64(stratum.Rows)
		case Equal:
			scores[c] = 1
		case Neyman:
			for j := range s.Spec.Aggregates {
				share := whole.share(c, j)
				scores[c] += float64(whole.priority(0, j) * share * share * stratum.need(j))
			}
			scores[c] = math.Sqrt(scores[c])
		default:
			scores[c] = stratum.Gamma
		}
	}
	return scores, nil
}

func (s *Statistics) congress(work task, scores []float64) error {
	subsets, err := subsetsOf(s.Spec.Keys)
	if err != nil {
		return err
	}
	counts := s.counts()
	return s.eachGrouping(work, subsets, func(_ int, g *Grouping) error {
		groupRows := g.sum(counts)
		for c, count := range counts {
			scores[c] = max(scores[c], float64(count)/float64(groupRows[g.Of(c)])/float64(g.Len()))
		}
		return nil
	})
}

// counts returns each stratum's rows.
func (s *Statistics) counts() []int64 {
	counts := make([]int64, len(s.Strata))
	for c := range counts {
		counts[c] = s.Strata[c].Rows
	}
	return counts
}
