package stratify

import (
	"cmp"
	"context"
	"errors"

	"example.com/strata/stats"
	"example.com/strata/stratify/internal/bands"
	"example.com/strata/stratify/internal/reserve"
)

const (
	// leastReserve keeps room for a draw of the whole budget, however large that is.
	leastReserve = 4
	// hedge is how much of its share of the reserve a stratum has under any other method.
	hedge = 0.25
	// mostHedgedKeys bounds the subsets of keys that the congressional method goes through.
	mostHedgedKeys = 4
	// presumedSize stands for a size that only the rows can tell.
	presumedSize = 1 << 16
)

// view returns a holding's sums as the spec asks for them, and where each of their strata went.
func (s *Spec) view(work task, sums *Statistics) (*Statistics, []int32, error) {
	view := sums.withStrata(sums.Strata)
	view.Spec = *s
	var places [][]int32
	var err error
	if view.Strata, places, err = s.mergeParts(bands.Limit(len(sums.Strata)), sums.Strata); err != nil {
		return nil, nil, err
	}
	admit := func(groupings, groups int64) error { return s.checkGroups(sums.size(), groupings, groups) }
	return view, places[0], view.computeGammas(work, admit)
}

// rules returns a rule for each of the strata, by which the reserve serves the budget.
func (s *State) rules(ctx context.Context, sums *Statistics) (*reserve.Rules, error) {
	size, each := cmp.Or(s.Budget.Rows, presumedSize), max(s.Budget.RowsEach, s.Budget.MinRows)
	rules := reserve.NewRules(s.Spec.Summed(), reserve.Outlook{All: float64(size) * maxReserve, Each: float64(each) * maxReserve})
	if len(sums.Strata) == 0 {
		return rules, nil
	}
	work := task{ctx: ctx}
	view, places, err := s.Spec.view(work, sums)
	if _, isEarly := errors.AsType[*unknownGroupError](err); isEarly {
		// A group that has a weight may still come. A draw will ask for it.
		unweighted := s.Spec
		unweighted.GroupWeights = nil
		view, places, err = unweighted.view(work, sums)
	}
	if err != nil {
		return nil, err
	}
	kept, err := view.rowsToKeep(work, s.Budget)
	if err != nil {
		return nil, err
	}
	for c := range view.Strata {
		rules.Add(kept[c], view.Strata[c].Rows, view.Strata[c].Aggregate)
	}
	return rules.Take(places), nil
}

// rowsToKeep returns how many rows of each stratum a reserve is to have.
func (s *Statistics) rowsToKeep(work task, budget Budget) ([]float64, error) {
	if budget.Draw == stats.Balanced {
		budget.Draw = stats.Tail // It has the same sizes, and asks nothing of the columns.
	}
	plan, err := s.plan(work, budget)
	if tooSmall, is := errors.AsType[*BudgetError](err); is {
		// The rows are kept all the same, so that a draw with a larger budget can follow.
		budget.Rows, budget.Share, budget.MinRows = tooSmall.Needed, 0, tooSmall.Floor
		plan, err = s.plan(work, budget)
	}
	if err != nil {
		return nil, err
	}
	times := float64(max(s.reserveFor(plan.Rows()), leastReserve))
	kept := make([]float64, len(s.Strata))
	for c, size := range plan.Sizes {
		kept[c] = times * float64(size)
	}
	methods := []Method{CVOPT, Neyman, Proportional, Equal}
	if len(s.Spec.Keys) > 1 && len(s.Spec.Keys) <= mostHedgedKeys {
		methods = append(methods, Congressional)
	}
	for _, method := range methods {
		scores, err := s.scores(work, method)
		if err != nil {
			return nil, err
		}
		raiseToShares(kept, scores, hedge*times*float64(plan.Rows()))
	}
	return kept, nil
}

func raiseToShares(kept, scores []float64, total float64) {
	sum := 0.0
	for _, score := range scores {
		sum += score
	}
	for c, score := range scores {
		if share := total * (score / sum); share > kept[c] {
			kept[c] = share
		}
	}
}
