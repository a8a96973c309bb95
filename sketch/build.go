package sketch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"example.com/strata/internal/keys"
	"example.com/strata/internal/shards"
	"example.com/strata/rows"
)

// DefaultMaxBytes is the default of [Spec.MaxBytes].
const DefaultMaxBytes = 4 << 30

// A Spec says which sketches to build.
type Spec struct {
	Keys    []string
	Columns []Column
	// MaxBytes is about the most memory that the sketches of all workers may take.
	MaxBytes int64
}

// A plan is a spec with the input's own column names, and where each sketch finds its values.
type plan struct {
	Spec
	source rows.Source
	query  rows.Query
	// ids and numbers index a batch's text and number columns, for each sketch that has them.
	ids, numbers []int
	used         atomic.Int64
}

func newPlan(ctx context.Context, source rows.Source, spec Spec, query rows.Query) (p *plan, err error) {
	p = &plan{Spec: Spec{slices.Clone(spec.Keys), slices.Clone(spec.Columns), cmp.Or(spec.MaxBytes, DefaultMaxBytes)}, source: source, query: query}
	p.query.Text, p.query.Numbers, p.query.Key = nil, nil, nil
	read := func(name *string, list *[]int) int {
		var found []int
		if err == nil {
			if found, err = rows.Find(ctx, source, []string{*name}, query.Workers); err == nil {
				*name, *list = source.Schema().Names()[found[0]], append(*list, found[0])
			}
		}
		return len(*list) - 1
	}
	for i := range p.Keys {
		read(&p.Keys[i], &p.query.Key)
	}
	p.ids, p.numbers = make([]int, len(p.Columns)), make([]int, len(p.Columns))
	for i := range p.Columns {
		c := &p.Columns[i]
		if c.Size = c.For(c.Kind); c.Kind == KindKLL {
			c.Hash, p.numbers[i] = "", read(&c.Of, &p.query.Numbers)
		} else {
			p.ids[i] = read(&c.Of, &p.query.Text)
		}
		if c.Kind == KindTuple {
			p.numbers[i] = read(&c.Value, &p.query.Numbers)
		}
		if err == nil && slices.ContainsFunc(p.Columns[:i], func(other Column) bool { return other.Name() == c.Name() }) {
			err = fmt.Errorf("the sketch %s is asked for twice", c.Name())
		}
	}
	return p, err
}

// Build reads source once. Of the query it takes only how the fold runs. An id that is empty, or
// a marker in the schema's [rows.Rules.Missing], is left out, and so is a missing number.
func Build(ctx context.Context, source rows.Source, spec Spec, query rows.Query) (*Table, *rows.Report, error) {
	isText, delivered := map[string]bool{}, 0
	for {
		p, err := newPlan(ctx, source, spec, query)
		if err != nil {
			return nil, nil, err
		}
		for i := range p.Columns {
			if c := &p.Columns[i]; c.Kind != KindKLL && c.Hash == "" {
				c.Hash = map[bool]Hash{false: Int64, true: Text}[isText[c.Of]]
			}
		}
		if seen := 0; query.Reject != nil {
			p.query.Reject = func(bad *rows.RowError) error {
				if seen++; seen <= delivered { // by an attempt before
					return nil
				}
				delivered++
				return query.Reject(bad)
			}
		}
		table, report, err := p.build(ctx)
		// A tag names a column that was presumed to hold integers.
		var wrong *rows.TaggedError
		if !errors.As(err, &wrong) || wrong.Tag == "" || isText[wrong.Tag] {
			return table, report, err
		}
		isText[wrong.Tag] = true
	}
}

func (p *plan) build(ctx context.Context) (*Table, *rows.Report, error) {
	settings, err := shards.Encode(portablePlan{p.Spec, p.ids, p.numbers})
	if err != nil {
		return nil, nil, err
	}
	p.query.Recipe = rows.Recipe{Name: Recipe, Settings: settings}
	states, report, err := rows.Fold(ctx, p.source, p.query, p.newState)
	if err != nil {
		return nil, nil, err
	}
	if report.Rows == 0 {
		return nil, nil, rows.ErrNoRows
	}
	for _, other := range states[1:] {
		if err := states[0].mergeAll(other.list); err != nil {
			return nil, nil, err
		}
	}
	return states[0].table(p.Keys), report, nil
}

// A state is one worker's sketches.
type state struct {
	*plan
	groups
	finder keys.Finder
	// magnitude bounds every sum of a tuple sketch.
	magnitude float64
}

func (p *plan) newState() *state {
	return &state{plan: p, groups: groups{keyCount: len(p.Keys), columns: p.Columns}}
}

// bytesAt returns about how much memory a group has after so many rows.
func (p *plan) bytesAt(count int64) (total int64) {
	for _, c := range p.Columns {
		switch total += 400; c.Kind {
		case KindBloom:
			total += int64(bloomBytes(c.Size))
		case KindHLL:
			total += min(8*count, 1<<c.LgK) + min(8*count, waitingBytes)
		case KindKLL:
			total += int64(4*c.K) + min(4*count, int64(12*c.K)) + min(4*count, waitingBytes)
		case KindTheta:
			total += min(64*count, 16<<c.LgK)
		case KindTuple:
			total += min(128*count, 32<<c.LgK)
		}
	}
	return total
}

func (s *state) reserve(bytes int64) error {
	if s.used.Add(bytes) > s.MaxBytes {
		return fmt.Errorf("the sketches of %d groups need more than %d MiB; use coarser keys, smaller sketches or a lower -p, or raise -max-memory", len(s.list), s.MaxBytes>>20)
	}
	return nil
}

func (s *state) Add(batch *rows.Batch) (err error) {
	groups := s.finder.Find(&s.index, batch, func(key []byte) (id int32) {
		if err == nil {
			err = s.reserve(s.bytesAt(0))
		}
		if err == nil {
			id, err = s.find(key)
		}
		return id
	})
	for i := 0; i < len(groups) && err == nil; i++ {
		group := &s.list[groups[i]]
		if group.Rows++; group.Rows&(group.Rows-1) == 0 {
			err = s.reserve(s.bytesAt(group.Rows) - s.bytesAt(group.Rows/2))
		}
	}
	for i := 0; i < len(s.Columns) && err == nil; i++ {
		if s.Columns[i].Kind == KindKLL {
			err = s.addNumbers(batch, groups, i)
		} else {
			err = s.addIDs(batch, groups, i)
		}
	}
	return err
}

func (s *state) errorAt(batch *rows.Batch, row int, column string, err error) error {
	return fmt.Errorf("%s: column %q: %w", s.source.Describe(batch.Place(row)), column, err)
}

func (s *state) addNumbers(batch *rows.Batch, groups []int32, column int) error {
	for row, x := range batch.Numbers(s.numbers[column]) {
		if err := s.list[groups[row]].Sketches[column].(*KLL).Add(x); err != nil {
			return s.errorAt(batch, row, s.Columns[column].Of, err)
		}
	}
	return nil
}

func (s *state) addIDs(batch *rows.Batch, groups []int32, column int) error {
	c, missing := s.Columns[column], s.source.Schema().Rules.Missing
	offsets, data := batch.Text(s.ids[column])
	var values []float64
	if c.Kind == KindTuple {
		values = batch.Numbers(s.numbers[column])
	}
	for row, group := range groups {
		id := data[offsets[row]:offsets[row+1]]
		if len(id) == 0 || len(missing) > 0 && slices.Contains(missing, string(id)) {
			continue
		}
		item, ok := c.Hash.Item(id)
		if !ok && s.source.Schema().Rules.IsMissing(id) {
			continue // among integers, NA is no country
		}
		if !ok {
			return &rows.TaggedError{Tag: c.Of, Message: s.errorAt(batch, row, c.Of, fmt.Errorf("%.100q is not a plain 64-bit integer; use -hash text", id)).Error()}
		}
		switch sketch := s.list[group].Sketches[column].(type) {
		case *HLL:
			sketch.Add(item)
		case *Tuple:
			value, err := s.wholeNumber(values[row])
			if err != nil {
				return s.errorAt(batch, row, c.Value, err)
			}
			sketch.Add(item, value)
		case Set:
			sketch.Add(item)
		}
	}
	return nil
}

func (s *state) wholeNumber(x float64) (int64, error) {
	if x != x {
		return 0, nil
	}
	if x != math.Trunc(x) || math.Abs(x) >= 1<<53 {
		return 0, fmt.Errorf("a tuple sketch sums whole numbers below 2^53, as BigQuery's does, not %v; give money in cents", x)
	}
	if s.magnitude += math.Abs(x); s.magnitude > 1<<59 {
		return 0, errors.New("the values add up to more than a tuple sketch's 64-bit sums can be trusted to hold")
	}
	return int64(x), nil
}
