package stratify

import (
	"cmp"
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

// A Budget says how large a sample is, by one of Rows, Share and TargetCV, and how it is drawn.
type Budget struct {
	Rows int64 `json:"rows,omitempty"`
	// Share is the size as a fraction of the input's rows.
	Share float64 `json:"share,omitempty"`
	// TargetCV asks for the smallest sample in which the standard error of every group's mean
	// is at most this fraction of the group's mean |x|.
	TargetCV float64 `json:"target_cv,omitempty"`
	// MinRows is the floor for each stratum. If it is 0, the floor is a quarter of an equal
	// share, so that even a constant group can still be filtered, and at least 1.
	MinRows int64      `json:"min_rows,omitempty"`
	Method  Method     `json:"method,omitempty"`
	Draw    stats.Draw `json:"draw"`
}

// A Plan gives each stratum its number of rows.
type Plan struct {
	*Statistics
	// Budget has the method, the draw and the floor that were used.
	Budget Budget
	Sizes  []int64

	asked Budget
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
func (s *Statistics) Plan(b Budget) (*Plan, error) {
	if err := b.Validate(); err != nil {
		return nil, err
	}
	asked := b
	b.Draw = cmp.Or(b.Draw, stats.Spread)
	total := b.Rows
	if b.Share > 0 {
		total = max(1, int64(math.Round(b.Share*float64(s.Report.Rows))))
	}
	b.MinRows = cmp.Or(b.MinRows, max(1, total/int64(4*len(s.Strata))))
	low, high := make([]int64, len(s.Strata)), make([]int64, len(s.Strata))
	for i := range s.Strata {
		low[i], high[i] = min(b.MinRows, s.Strata[i].Rows), s.Strata[i].Rows
	}
	if b.TargetCV > 0 {
		return &Plan{s, b, s.meetTarget(b, low, high), asked}, nil
	}
	if needed := allocate.Sum(low); total < needed {
		return nil, &fault.Error{Err: &BudgetError{total, needed, b.MinRows, len(s.Strata)}, Cure: fault.Rows}
	}
	b.Method, total = cmp.Or(b.Method, CVOPT), min(total, s.Report.Rows)
	if b.Method == Minimax {
		return &Plan{s, b, s.minimax(low, high, total), asked}, nil
	}
	scores, err := s.scores(b.Method)
	if err != nil {
		return nil, err
	}
	return &Plan{s, b, allocate.Optimal(scores, low, high, total), asked}, nil
}

// Validate checks what can be checked without statistics.
func (b Budget) Validate() error {
	given := slices.DeleteFunc([]float64{float64(b.Rows), b.Share, b.TargetCV}, func(x float64) bool { return x == 0 })
	switch {
	case len(given) != 1 || !(given[0] > 0) || b.Share > 1 || math.IsInf(b.TargetCV, 0):
		return errors.New("the budget must be one of: a positive number of rows, a share up to 100%, or a target error")
	case b.MinRows < 0:
		return errors.New("the floor of a stratum must be at least 1")
	case b.Method != "" && !slices.Contains(Methods, b.Method):
		return fmt.Errorf("unknown method %q; the methods are %v", b.Method, Methods)
	case b.Draw != "" && !slices.Contains(stats.Draws, b.Draw):
		return fmt.Errorf("unknown draw %q; the draws are %v", b.Draw, stats.Draws)
	case b.TargetCV > 0 && b.Method != "":
		return errors.New("a target error decides every group's rows itself, and takes no method")
	}
	return nil
}

// scores returns numbers to which the method makes the sizes proportional, within their bounds.
func (s *Statistics) scores(method Method) ([]float64, error) {
	scores := make([]float64, len(s.Strata))
	if method == Congressional {
		return scores, s.congress(scores)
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

func (s *Statistics) congress(scores []float64) error {
	subsets, err := subsetsOf(s.Spec.Keys)
	for _, columns := range subsets {
		g := s.grouping(columns)
		groupRows := make([]float64, g.Len())
		for c := range s.Strata {
			groupRows[g.Of(c)] += float64(s.Strata[c].Rows)
		}
		for c := range s.Strata {
			scores[c] = max(scores[c], float64(s.Strata[c].Rows)/groupRows[g.Of(c)]/float64(g.Len()))
		}
	}
	return err
}
