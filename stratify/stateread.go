package stratify

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
	"example.com/strata/stratify/internal/lottery"
	"example.com/strata/stratify/internal/reserve"
)

// A reading is one pass over an input of a state. It goes in rounds, between which the rules of
// the reserve are worked out anew from all rows so far.
type reading struct {
	ctx   context.Context
	state *State
	spec  Spec
	key   uint64
	// before is what the state already has for the input's time.
	before *Statistics

	intakes []*intake
	// names numbers the strata for the rules and the rows.
	names keys.Table
	rules *reserve.Rules
	rows  reserve.Rows
}

// read returns the holding of one input.
func (s *State) read(ctx context.Context, input Input, run Run) (*holding, error) {
	r := &reading{ctx: ctx, state: s, spec: s.Spec.plain(), before: &Statistics{Schema: *input.Schema()}}
	_, r.key = lottery.New(xxh3.HashStringSeed(input.Name, s.Seed))
	if step := s.stepAt(input.Time); step != nil {
		r.before = step.sums
	}
	query, err := r.spec.query(input.Schema(), run)
	if err != nil {
		return nil, err
	}
	query.Infer, query.Pause = table.AllColumns, r.pause
	query.Begin = func(int) { r.intakes, r.names, r.rows = nil, keys.Table{}, nil }
	if input.Continues && len(s.steps) > 0 {
		query.Conventions = s.steps[len(s.steps)-1].sums.provenConventions()
	}
	for {
		columns := len(input.Schema().Columns)
		query.WantsRows = true
		_, report, err := rows.Fold(ctx, input.Source, query, r.newIntake)
		if err != nil {
			return nil, err
		}
		if len(input.Schema().Columns) == columns || !input.Schema().MayGrow() {
			return r.finish(input, report)
		}
		// The rows that were kept lack the keys of JSON that the fold has found.
		query.Reject = nil
	}
}

// provenConventions returns nil while an aggregate has had only whole numbers.
func (s *Statistics) provenConventions() []table.Convention {
	for j := range s.Spec.Aggregates {
		if !s.provesConvention(j) {
			return nil
		}
	}
	return slices.Clone(s.Report.Conventions)
}

func (s *Statistics) provesConvention(aggregate int) bool {
	column := slices.Index(s.Schema.Names(), s.Spec.Aggregates[aggregate].Column)
	hasValues := func(stratum Stratum) bool { return stratum.Aggregate(aggregate).Count > 0 }
	return s.Schema.Types[column].Kind != value.Integer && slices.ContainsFunc(s.Strata, hasValues)
}

// An intake is one worker of a reading.
type intake struct {
	*reading
	tally *tally
	gate  reserve.Gate
	// places has the reading's number for the strata that the tally had when the round began.
	places []int32

	hashes []uint64
	values [][]float64
}

func (r *reading) newIntake() *intake {
	r.intakes = append(r.intakes, &intake{reading: r, tally: newTally(&r.spec)})
	return r.intakes[len(r.intakes)-1]
}

func (in *intake) Add(batch *rows.Batch) error {
	if err := in.tally.Add(batch); err != nil {
		return err
	}
	in.hashes = lottery.HashesOf(in.hashes, in.key, batch)
	in.values = in.values[:0]
	for j := range in.spec.Summed() {
		in.values = append(in.values, batch.Numbers(j))
	}
	in.gate.Admit(reserve.Batch{Split: batch.Split(), Strata: in.tally.ids, Hashes: in.hashes, Values: in.values, AppendRow: batch.AppendRow}, in.tally.Len())
	return nil
}

func (in *intake) placeOf(id int32) int32 {
	if int(id) < len(in.places) {
		return in.places[id]
	}
	return in.names.Find(in.tally.table.Key(int(id)))
}

// endRound gathers what the workers have admitted, in the order of the input.
func (r *reading) endRound() {
	var admitted []reserve.Admitted
	for _, in := range r.intakes {
		for id := len(in.places); id < in.tally.Len(); id++ {
			in.places = append(in.places, r.names.Add(in.tally.table.Key(id)))
		}
		admitted = append(admitted, in.gate.Close(in.places)...)
	}
	slices.SortFunc(admitted, func(a, b reserve.Admitted) int { return a.Split - b.Split })
	for _, some := range admitted {
		r.rows = append(r.rows, some.Segment)
	}
}

func (r *reading) pause(done int) (splits int, err error) {
	r.endRound()
	sums, err := r.sumsSoFar()
	if err != nil {
		return 0, err
	}
	rules, err := r.state.rules(r.ctx, sums)
	if err != nil {
		return 0, err
	}
	r.rules = rules.Take(r.placesIn(sums.Strata))
	if float64(r.rows.Len()) > 2*r.rules.Total() {
		r.rows = r.rows.Lower(r.rules)
	}
	for _, in := range r.intakes {
		in.gate.Open(r.rules, in.placeOf)
	}
	return r.roundAfter(done, sums), nil
}

// placesIn returns where each of the reading's strata is in a list, all of which it then numbers.
func (r *reading) placesIn(strata []Stratum) []int32 {
	ids := make([]int32, len(strata))
	for c := range strata {
		ids[c] = r.names.Add([]byte(strata[c].Key))
	}
	places := make([]int32, r.names.Len())
	for c, id := range ids {
		places[id] = int32(c)
	}
	return places
}

// sumsSoFar returns the statistics of the state and of the rounds done, without bands.
func (r *reading) sumsSoFar() (*Statistics, error) {
	spec := r.spec
	spec.NoBands = true
	copied := newTally(&spec)
	var bytes int64
	for _, in := range r.intakes {
		ids := make([]int32, in.tally.Len())
		for id := range ids {
			ids[id] = int32(id)
		}
		copied.copyStrata(in.tally, ids)
		bytes += spec.tallyBytes(in.tally.size())
	}
	if err := spec.checkSize(copied.size()); err != nil {
		return nil, err
	}
	if bytes > spec.memoryLimit() {
		return nil, fault.New(fault.MaxMemory, "%d workers need more than %.6g MiB of memory for %d strata; would fewer workers do?", len(r.intakes), mebibytes(spec.memoryLimit()), copied.Len())
	}
	own, _ := totals{copied}.strata()
	all, _, err := spec.mergeParts(1, r.before.Strata, own)
	return r.before.withStrata(all), err
}

// roundAfter returns how many splits the next round has. Rules that lag by a third of the rows admit
// few too many, and a round must be worth the plan that follows it.
func (r *reading) roundAfter(done int, sums *Statistics) int {
	const (
		mostRows       = 4 << 20
		rowsPerStratum = 100
		leastSplits    = 8
	)
	if done == 0 {
		return 1
	}
	rowsPerSplit := (sums.Report.Rows-r.before.Report.Rows)/int64(done) + 1
	wanted := max(min(sums.Report.Rows/3, mostRows), int64(rowsPerStratum*len(sums.Strata)*len(r.state.Spec.GroupBys)))
	// Until there are rows, as under a filter, nothing tells how many a split may have.
	most := 4*done + leastSplits*leastSplits
	return max(min(int(wanted/rowsPerSplit), most), min(done, leastSplits))
}

func (r *reading) finish(input Input, report *rows.Report) (*holding, error) {
	if err := CheckColumns(input.Schema()); err != nil {
		return nil, err
	}
	r.endRound()
	var tallies []*tally
	for _, in := range r.intakes {
		tallies = append(tallies, in.tally)
	}
	sums := &Statistics{Spec: r.spec, Schema: *input.Schema(), Report: *report}
	sums.Strata, _ = totals{parallel.Reduce(tallies, (*tally).merge)}.strata()
	sums.Schema.Columns, sums.Schema.Types = slices.Clone(sums.Schema.Columns), report.Types
	sums.Report.Types, sums.Report.Forms, sums.Report.Origins = nil, nil, nil
	// The input may spell the names in another case.
	for _, name := range slices.Concat(r.spec.Keys, r.spec.aggregateNames()) {
		if column, err := sums.Schema.Find(name); err == nil && sums.Schema.Names()[column] != name {
			sums.Schema.Columns[column] = name
		}
	}
	return &holding{input.Time, sums, report.Forms, r.rows.Renumber(r.placesIn(sums.Strata))}, nil
}
