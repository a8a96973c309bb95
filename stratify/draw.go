package stratify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/reservoir"
	"example.com/strata/stratify/internal/shortlist"
)

// Draw runs both passes, and gives the sample that [Measure], [Statistics.Plan] and [Plan.Draw]
// would. Since pass 1 then knows the seed, pass 2 can mostly read from files the drawn rows alone.
func Draw(ctx context.Context, source rows.Source, spec Spec, budget Budget, seed uint64, run Run) (*Sample, error) {
	if err := cmp.Or(spec.Check(budget), CheckColumns(source.Schema())); err != nil {
		return nil, err
	}
	spec.NoTypes = spec.NoTypes && budget.Draw != stats.Balanced
	var newObserver func() *shortlist.List
	if shortlist.Suits(budget.Draw, budget.Rows) {
		newObserver = func() *shortlist.List { return shortlist.New(seed, budget.Rows, parallel.Workers(run.Workers)) }
	}
	run.wantsRows = budget.Rows == 0 || budget.Rows >= int64(source.SplitCount())
	m, err := measure(ctx, source, spec, run, newObserver)
	if err != nil {
		return nil, err
	}
	plan, err := m.statistics.PlanContext(ctx, budget, run)
	if err != nil {
		return nil, err
	}
	run.Reject = nil
	if plan.forReservoir().HasOutliers() {
		return plan.Draw(ctx, source, seed, run)
	}
	drawn, isWhole := m.draw(plan)
	if !isWhole {
		return plan.Draw(ctx, source, seed, run)
	}
	if err := CheckColumns(&plan.Schema); err != nil {
		return nil, err
	}
	if err := fetchTexts(ctx, m.index, drawn, run); err != nil {
		return nil, err
	}
	return &Sample{Design: Design{Plan: plan, Seed: seed}, Rows: drawn}, nil
}

func fetchTexts(ctx context.Context, index *table.Index, drawn []Row, run Run) error {
	positions := make([]int64, len(drawn))
	for i := range drawn {
		positions[i] = drawn[i].Position
	}
	texts, err := index.Fetch(ctx, positions, rows.Query{Workers: run.Workers, Progress: run.Progress})
	for i, text := range texts {
		drawn[i].Text = text
	}
	return err
}

func (p *Plan) forReservoir() *reservoir.Plan {
	plan := &reservoir.Plan{Draw: p.Budget.Draw, Sizes: p.Sizes, Reserve: p.Budget.Reserve, Population: func(c int) *stats.Population { return &p.Strata[c].Population }}
	plan.FindOutliers(func(c int) []stats.Summary { return p.Strata[c].Others })
	return plan
}

// Draw is pass 2. It reads source again and keeps, in each cell of each stratum, the rows with
// the smallest keyed hash of their position. It fails with [rows.ErrChanged] unless source has
// the rows that pass 1 read. Memory follows the sample's size, whatever the number of workers.
func (p *Plan) Draw(ctx context.Context, source rows.Source, seed uint64, run Run) (*Sample, error) {
	if err := CheckColumns(&p.Schema); err != nil {
		return nil, err
	}
	if p.Rows() > math.MaxUint32 {
		return nil, fmt.Errorf("a sample is held in memory, and can have up to %d rows", uint32(math.MaxUint32))
	}
	complete := *p
	if p.Spec.NoTypes && p.Budget.Draw == stats.Balanced {
		// Balancing needs the types, and so they are inferred after all.
		complete.Statistics = new(*p.Statistics)
		complete.Spec.NoTypes = false
	}
	var err error
	if complete.Statistics, err = complete.completed(ctx, source, run); err != nil {
		return nil, err
	}
	design := &Design{Plan: &complete, Seed: seed}
	query, err := design.replayQuery(source, run)
	if err != nil {
		return nil, err
	}
	query.Sparse = design.isSparse(design.forReservoir())
	shared, newPicker := design.newPickers()
	_, report, err := cluster.Fold(ctx, source, query, design.recipe, newPicker)
	if err := design.checkReplay(report, err); err != nil {
		return nil, err
	}
	drawn, isWhole := shared.Rows()
	if !isWhole {
		return nil, errOtherRows
	}
	if p.Budget.Draw == stats.Balanced {
		return design.thinReserve(ctx, drawn, run)
	}
	return &Sample{Design: *design, Rows: drawn}, nil
}

// isSparse reports that pass 2 needs few rows' numbers. Otherwise any of them may make a row bad,
// or an outlier.
func (d *Design) isSparse(plan *reservoir.Plan) bool { return d.Report.Bad == 0 && !plan.HasOutliers() }

// A picker is one worker of pass 2.
type picker struct {
	*reservoir.Picker
	finder *strataFinder
	sparse bool
	// others is the number of further aggregates.
	others int
}

// newPickers returns a reservoir, and what makes pickers that share it.
func (d *Design) newPickers() (*reservoir.Reservoir, func() *picker) {
	plan := d.forReservoir()
	var shared *reservoir.Reservoir
	var group sync.WaitGroup
	group.Go(func() { shared = reservoir.New(plan, d.Seed) })
	index := d.newIndex()
	group.Wait()
	return shared, func() *picker {
		return &picker{shared.NewPicker(), index.newFinder(), d.isSparse(plan), d.Spec.Summed() - 1}
	}
}

func (p *picker) Add(batch *rows.Batch) error {
	ids, err := p.finder.find(batch)
	if err != nil || len(ids) == 0 {
		return err
	}
	offered := reservoir.Batch{Strata: ids, Hashes: p.HashesOf(batch), AppendRow: batch.AppendKept}
	if p.sparse {
		offered.ValuesAt = func(rows []int32) []float64 { return batch.NumbersAt(0, rows) }
	} else {
		offered.Values = batch.Numbers(0)
		for j := range p.others {
			offered.Others = append(offered.Others, batch.Numbers(j+1))
		}
	}
	p.Pick(offered)
	return nil
}
