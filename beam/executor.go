// Package beam runs Strata's folds on Apache Beam.
//
// It hands ranges of splits to workers, which read them and fold them into the same states as
// a local run. The states are cut into shards by stratum, and each shard is merged by one
// worker. Scheduling, the shuffle and retries are the runner's; no sampling logic is here.
package beam

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	"example.com/strata/topics"
)

// An Executor runs each fold as a pipeline, on the runner that Beam's flags name.
type Executor struct {
	// WorkDir is a directory that this process and all workers can reach. A pipeline gets its
	// orders there, and leaves its result.
	WorkDir string
	// Tasks is the number of ranges that the input is cut into, and Shards that of the state.
	Tasks, Shards int
	// Brokers are where workers find Kafka. They take all else from their own environment.
	Brokers []string
	// Resubmit is how often a failed pipeline is run again. Prism retries nothing itself, nor does Flink by default.
	Resubmit int

	// located has the parts of files once their starts are known, which takes a pipeline.
	located map[rows.Source][]table.Stretch
}

// Fold is a [cluster.Executor].
func (e *Executor) Fold(ctx context.Context, source rows.Source, q rows.Query, recipe cluster.Recipe) ([][]byte, []*cluster.Outcome, error) {
	o := orders{Schema: *source.Schema(), Brokers: e.Brokers, Shards: e.Shards}
	tasks := max(1, min(e.Tasks, source.SplitCount()))
	for i := range tasks {
		o.Parts = append(o.Parts, table.Stretch{From: source.SplitCount() * i / tasks, To: source.SplitCount() * (i + 1) / tasks})
	}
	var err error
	switch source := source.(type) {
	case *topics.Source:
		o.Bounds = source.Bounds()
	case *rows.Files:
		if o.Files, o.Options, err = source.Reopening(); err == nil {
			o.Parts, err = e.locate(ctx, source, o)
		}
	default:
		err = errors.New("only files and topics can be read on a cluster")
	}
	if err != nil {
		return nil, nil, err
	}
	o.Query, o.Infers, o.Recipe = q, q.Infer != nil, recipe
	return e.run(ctx, o)
}

// locate finds where each part's first row is. A line end may lie within quotes, and a row's
// position counts all rows before it, so no worker can tell alone.
func (e *Executor) locate(ctx context.Context, source rows.Source, o orders) (parts []table.Stretch, err error) {
	if e.located[source] == nil {
		o.Shards = 0
		_, guessed, err := e.run(ctx, o)
		if err != nil {
			return nil, err
		}
		if parts, err = cluster.Locate(ctx, source, o.Parts, guessed); err != nil {
			return nil, err
		}
		e.located = map[rows.Source][]table.Stretch{source: parts}
	}
	return slices.Clone(e.located[source]), nil
}

func (e *Executor) run(ctx context.Context, o orders) (merged [][]byte, outcomes []*cluster.Outcome, err error) {
	dir := workDir(e.WorkDir + "/strata-" + rand.Text())
	defer dir.remove(context.WithoutCancel(ctx), o.Shards)
	if err := dir.put(ctx, ordersFile, o); err != nil {
		return nil, nil, err
	}
	pipeline, scope := beam.NewPipelineWithRoot()
	tasks := make([]int, len(o.Parts))
	for i := range tasks {
		tasks[i] = i
	}
	states := beam.ParDo(scope, &foldFn{dir}, beam.Reshuffle(scope, beam.CreateList(scope, tasks)))
	beam.ParDo0(scope, &mergeFn{dir}, beam.GroupByKey(scope, states))
	err = beamx.Run(ctx, pipeline)
	for again := 0; err != nil && ctx.Err() == nil && again < e.Resubmit; again++ {
		err = beamx.Run(ctx, pipeline)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the pipeline failed: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	var byTask map[int]*cluster.Outcome
	if err := dir.get(ctx, shardFile(outcomesShard), &byTask); err != nil {
		return nil, nil, fmt.Errorf("the pipeline left no result; is -work-dir the same place for every worker? %w", err)
	}
	for task := range tasks {
		if byTask[task] == nil {
			return nil, nil, fmt.Errorf("the pipeline has no result of task %d", task)
		}
		outcomes = append(outcomes, byTask[task])
	}
	if slices.ContainsFunc(outcomes, func(outcome *cluster.Outcome) bool { return outcome.Failure != nil }) {
		return nil, outcomes, nil
	}
	merged = make([][]byte, o.Shards)
	for shard := 0; shard < o.Shards && err == nil; shard++ {
		err = dir.get(ctx, shardFile(shard), &merged[shard])
	}
	return merged, outcomes, err
}
