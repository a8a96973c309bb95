package evaluate

import (
	"context"
	"math"
	"slices"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// A Suite is queries that were generated on a census, with their exact answers. It judges the
// intervals of queries that no sample was planned for.
type Suite struct {
	census  *Census
	queries []*query
}

// NewSuite reads the other columns of the census's source, and generates so many queries of each [Family].
func NewSuite(ctx context.Context, c *Census, each int, seed uint64) (*Suite, error) {
	columns, err := c.queryColumns(ctx)
	if err != nil {
		return nil, err
	}
	s := &Suite{c, newGenerator(c, columns, seed).queries(each)}
	return s, c.answerAll(ctx, s.queries)
}

// Judge draws as many samples as trials, with the seeds from seed on, and answers every query from
// each. It returns one verdict for each query.
func (s *Suite) Judge(ctx context.Context, plan *stratify.Plan, trials int, seed uint64) ([]Verdict, error) {
	return s.judgeOver(ctx, trials, func(i uint64) (*trial, error) { return s.census.draw(ctx, plan, false, seed+i, true) })
}

func (s *Suite) judgeOver(ctx context.Context, trials int, draw func(i uint64) (*trial, error)) ([]Verdict, error) {
	judges := make([]judge, len(s.queries))
	for i := range uint64(trials) {
		t, err := draw(i)
		if err != nil {
			return nil, err
		}
		variables := map[*subject]*stats.Variable{}
		for _, q := range s.queries {
			if variables[q.subject] == nil {
				variables[q.subject] = t.variable(q.subject)
			}
		}
		err = parallel.ForEach(len(s.queries), func(i int) error {
			q := s.queries[i]
			t.ask(q, variables[q.subject], &judges[i])
			return context.Cause(ctx)
		})
		if err != nil {
			return nil, err
		}
	}
	verdicts := make([]Verdict, len(judges))
	for i, q := range s.queries {
		verdicts[i] = judges[i].verdict(q, trials)
	}
	return verdicts, nil
}

// summaries returns what pass 1 knows of a subject, or nil.
func (c *Census) summaries(s *subject) func(stratum int) stats.Summary {
	switch {
	case s.values == nil:
		return func(stratum int) stats.Summary { return stats.Constant(1, c.Strata[stratum].Rows) }
	case s.aggregate < 0:
		return nil
	case s.isCounted:
		return c.Counts(s.aggregate)
	}
	return c.Summaries(s.aggregate)
}

func (t *trial) variable(s *subject) *stats.Variable {
	values := make([]float64, len(t.picked))
	for i, row := range t.picked {
		values[i] = s.at(row)
	}
	return t.estimator.Variable(values, t.summaries(s))
}

// ask answers a query as SQL on the sample would: for each group that has a row in it.
func (t *trial) ask(q *query, variable *stats.Variable, j *judge) {
	// Each entry is a group and a row of the sample, so that sorting brings a group's rows together.
	var entries []uint64
	for i, row := range t.picked {
		if q.passes(row) {
			entries = append(entries, uint64(q.group(row, t.rows[i].Stratum))<<32|uint64(i))
		}
	}
	slices.Sort(entries)
	groups := t.groupsOf(q)
	everywhere := variable.Within(nil).For(groups)
	summaries := t.summaries(q.subject)
	var observations []stats.Observation
	for at, entry := range entries {
		group, i := int(entry>>32), int(uint32(entry))
		observations = append(observations, stats.Observation{Row: i, Value: q.subject.at(t.picked[i])})
		if at+1 < len(entries) && int(entries[at+1]>>32) == group {
			continue
		}
		var e stats.Estimate
		switch {
		case q.members == nil:
			e = everywhere.Estimate(q.Statistic, observations)
		case groups.AreWhole && summaries != nil:
			e = stats.Exact(q.Statistic, q.members[group], summaries)
			e.Rows = len(observations)
		default:
			e = variable.Within(q.members[group]).For(groups).Estimate(q.Statistic, observations)
		}
		if !math.IsNaN(e.Value) {
			j.add(group, e, q.truths[group])
		}
		observations = observations[:0]
	}
}

func (t *trial) groupsOf(q *query) stats.Groups {
	if q.members != nil {
		return stats.Groups{AreWhole: len(q.filters) == 0}
	}
	type seen struct {
		stratum             int
		isRepeated, crosses bool
	}
	var groups stats.Groups
	byGroup := map[int]seen{}
	for i, row := range t.picked {
		stratum := t.rows[i].Stratum
		group := q.group(row, stratum)
		s, isKnown := byGroup[group]
		if !isKnown {
			s.stratum = stratum
		}
		if isKnown && !s.isRepeated {
			s.isRepeated = true
			groups.Repeated++
		}
		if s.stratum != stratum && !s.crosses {
			s.crosses = true
			groups.Crossing++
		}
		byGroup[group] = s
	}
	return groups
}
