package measuring

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

func Flags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringSliceFlag{Name: "keys", Usage: "the `COLUMNS` to group by, comma-separated", DefaultText: "all rows are one stratum"},
		&urfave.StringSliceFlag{Name: "aggr", Usage: "the `COLUMNS` to average, each with an optional priority: price,qty:4", DefaultText: "a proportional sample"},
		&urfave.StringSliceFlag{Name: "group-by", Usage: "serve a grouping by these `COLUMNS` too; may be repeated"},
		&urfave.BoolFlag{Name: "cube", Usage: "serve a grouping by every subset of the keys", DisableDefaultText: true},
		&urfave.StringFlag{Name: "group-weights", Usage: "a CSV `FILE` of key columns and a weight, which gives groups priorities"},
		&urfave.BoolFlag{Name: "fold-keys", Usage: "merge keys that differ only in case, outer spaces or Unicode composition", DisableDefaultText: true},
		&urfave.IntFlag{Name: "max-strata", Category: cli.InputCategory, Value: stratify.DefaultMaxStrata,
			Usage: "refuse more than `N` strata"},
		&urfave.IntFlag{Name: "max-memory", Category: cli.InputCategory, Value: stratify.DefaultMaxMemory >> 20,
			Usage: "refuse strata that need more than `MIB` mebibytes over all workers; each takes about 300 bytes, and 380 for each aggregate"},
	}
}

// ReadSpec reads the flags that need no input. See CompleteSpec for the rest.
func ReadSpec(job *cli.Job) stratify.Spec {
	spec := stratify.Spec{Keys: job.List("keys"), Cube: job.Bool("cube"), FoldKeys: job.Bool("fold-keys"), MaxStrata: job.Positive("max-strata")}
	spec.MaxMemory = min(int64(job.Positive("max-memory")), math.MaxInt64>>20) << 20
	for _, text := range job.StringSlice("group-by") {
		spec.GroupBys = append(spec.GroupBys, job.SplitList("group-by", text))
	}
	for _, name := range job.List("aggr") {
		spec.Aggregates = append(spec.Aggregates, stratify.Aggregate{Column: name})
	}
	// An unset variable in a script must not pass for a flag that was left out.
	for _, name := range []string{"keys", "aggr"} {
		if job.IsSet(name) && len(job.List(name)) == 0 {
			job.Refuse("-%s is empty", name)
		}
	}
	return spec
}

// CompleteSpec reads what depends on the input's columns: a name may itself have a comma or a colon.
func CompleteSpec(job *cli.Job, spec *stratify.Spec, schema *rows.Schema) (err error) {
	isColumn := func(name string) bool {
		_, err := schema.Find(name)
		return err == nil
	}
	if given := job.StringSlice("keys"); len(given) == 1 && isColumn(given[0]) {
		spec.Keys = given
	}
	if given := job.StringSlice("aggr"); len(given) == 1 && isColumn(given[0]) {
		spec.Aggregates = []stratify.Aggregate{{Column: given[0]}}
	}
	for i, aggregate := range spec.Aggregates {
		colon := strings.LastIndex(aggregate.Column, ":")
		if priority, err := strconv.ParseFloat(aggregate.Column[colon+1:], 64); colon > 0 && err == nil && !isColumn(aggregate.Column) {
			if !(priority > 0) {
				return cli.Usagef("the priority in -aggr %s must be above 0", aggregate.Column)
			}
			spec.Aggregates[i] = stratify.Aggregate{Column: aggregate.Column[:colon], Priority: priority}
		}
	}
	if job.IsSet("group-weights") {
		if spec.GroupWeights, err = readGroupWeights(job, schema); err != nil {
			return fmt.Errorf("-group-weights: %w", err)
		}
	}
	return nil
}
