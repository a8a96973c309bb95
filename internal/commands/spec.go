// Package commands holds the commands that measure, plan and draw samples, on files and topics.
package commands

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

func specFlags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringSliceFlag{Name: "keys", Usage: "the `COLUMNS` to group by, comma-separated"},
		&urfave.StringSliceFlag{Name: "aggr", Usage: "the `COLUMNS` to average, each with an optional priority: price,qty:4"},
		&urfave.StringSliceFlag{Name: "group-by", Usage: "serve a grouping by these `COLUMNS` too; may be repeated"},
		&urfave.BoolFlag{Name: "cube", Usage: "serve a grouping by every subset of the keys", DisableDefaultText: true},
		&urfave.StringFlag{Name: "group-weights", Usage: "a CSV `FILE` of key columns and a weight, which gives groups priorities"},
		&urfave.BoolFlag{Name: "fold-keys", Usage: "merge keys that differ only in case or outer spaces", DisableDefaultText: true},
		&urfave.IntFlag{Name: "max-strata", Category: cli.InputCategory, Value: stratify.DefaultMaxStrata,
			Usage: "refuse more than `N` strata; each takes about 400 bytes in each worker"},
	}
}

// readSpec reads the flags that need no input. See completeSpec for the rest.
func readSpec(job *cli.Job) stratify.Spec {
	spec := stratify.Spec{Keys: job.List("keys"), Cube: job.Bool("cube"), FoldKeys: job.Bool("fold-keys"), MaxStrata: job.Positive("max-strata")}
	for _, text := range job.StringSlice("group-by") {
		spec.GroupBys = append(spec.GroupBys, job.SplitList("group-by", text))
	}
	for _, name := range job.List("aggr") {
		spec.Aggregates = append(spec.Aggregates, stratify.Aggregate{Column: name})
	}
	if len(spec.Keys)+len(slices.Concat(spec.GroupBys...)) == 0 {
		job.Refuse("-keys is required")
	}
	if len(spec.Aggregates) == 0 {
		job.Refuse("-aggr is required")
	}
	return spec
}

// completeSpec reads what depends on the input's columns: a name may itself have a comma or a colon.
func completeSpec(job *cli.Job, spec *stratify.Spec, schema *rows.Schema) (err error) {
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

// readGroupWeights reads a table of key columns and a weight, in which * matches any value.
func readGroupWeights(job *cli.Job, input *rows.Schema) ([]stratify.GroupWeight, error) {
	files, err := job.OpenFiles([]string{job.String("group-weights")}, rows.Options{})
	if err != nil {
		return nil, err
	}
	names := files.Schema().Names()
	weight, err := files.Schema().Find("weight")
	if err != nil {
		weight = len(names) - 1
	}
	query, reader := rows.Query{Numbers: []int{weight}, Workers: 1}, &weightReader{}
	for i, name := range names {
		if i == weight {
			continue
		}
		column, err := input.Find(name)
		if err != nil {
			return nil, err
		}
		query.Text, reader.columns = append(query.Text, i), append(reader.columns, input.Names()[column])
	}
	_, _, err = rows.Fold(job.Ctx(), files, query, func() *weightReader {
		reader.weights = nil
		return reader
	})
	return reader.weights, err
}

type weightReader struct {
	columns []string
	weights []stratify.GroupWeight
}

func (r *weightReader) Add(batch *rows.Batch) error {
	for row, weight := range batch.Numbers(0) {
		key := map[string]string{}
		for i, column := range r.columns {
			if offsets, data := batch.Text(i); string(data[offsets[row]:offsets[row+1]]) != "*" {
				key[column] = string(data[offsets[row]:offsets[row+1]])
			}
		}
		r.weights = append(r.weights, stratify.GroupWeight{Key: key, Weight: weight})
	}
	return nil
}

func budgetFlags() []urfave.Flag {
	const category = cli.SampleCategory
	return []urfave.Flag{
		&urfave.StringFlag{Name: "M", Category: category, Value: "20", Usage: "the sample's size in `ROWS`, or a share such as 1%"},
		&urfave.StringFlag{Name: "target-cv", Category: category, Usage: "instead of -M, the smallest sample with at most this standard `ERROR` in every group, such as 2%"},
		&urfave.IntFlag{Name: "min-rows", Category: category, Usage: "give every stratum at least `N` rows", DefaultText: "M / (4 · strata), at least 1"},
		&urfave.StringFlag{Name: "method", Category: category, Usage: "share the rows by `METHOD`: " + list(stratify.Methods), DefaultText: string(stratify.CVOPT)},
		&urfave.StringFlag{Name: "draw", Category: category, Usage: "choose a stratum's rows by `DRAW`: " + list(stats.Draws), DefaultText: string(stats.Spread)},
		&urfave.StringFlag{Name: "report", Category: category, Usage: "write charts of the sample's quality to this HTML `FILE`"},
	}
}

func list[T ~string](names []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(names), "[]"), " ", ", ")
}

func readBudget(job *cli.Job) stratify.Budget {
	budget := stratify.Budget{MinRows: int64(job.Positive("min-rows")), Method: stratify.Method(job.String("method")), Draw: stats.Draw(job.String("draw"))}
	flag := "M"
	if job.IsSet("target-cv") {
		if flag = "target-cv"; job.IsSet("M") {
			job.Refuse("give -M or -target-cv, not both")
		}
	}
	text, isPercent := strings.CutSuffix(strings.TrimSpace(job.String(flag)), "%")
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || !(value > 0):
		job.Refuse("-%s takes a positive number or a share such as 2%%, not %q", flag, job.String(flag))
	case flag == "M" && isPercent:
		budget.Share = value / 100
	case flag == "M":
		if budget.Rows = int64(min(value, 1<<62)); strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") || value < 1 {
			job.Refuse("-M takes a whole number of rows or a share such as 2%%, not %q", text)
		}
	case isPercent:
		budget.TargetCV = value / 100
	default:
		if budget.TargetCV = value; value >= 1 {
			job.Refuse("-target-cv %s would be %g%%; write %[1]s%% if that is meant", text, 100*value)
		}
	}
	if err := budget.Validate(); err != nil {
		job.Refuse("%w", err)
	}
	return budget
}

func seedFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "seed", Category: cli.SampleCategory, Usage: "the same `NUMBER` and input give the same sample", DefaultText: "picked at random, and printed"}
}

func readSeed(job *cli.Job) uint64 {
	if !job.IsSet("seed") {
		return rand.Uint64N(1e12)
	}
	seed, err := strconv.ParseUint(job.String("seed"), 10, 64)
	if err != nil {
		job.Refuse("-seed takes a whole number of at least 0, not %q", job.String("seed"))
	}
	return seed
}

func jsonFlag() urfave.Flag {
	return &urfave.BoolFlag{Name: "json", Usage: "print one JSON object on each line instead of a table", DisableDefaultText: true}
}

func flags(groups ...[]urfave.Flag) []urfave.Flag {
	return append(slices.Concat(groups...), cli.WorkersFlag())
}
