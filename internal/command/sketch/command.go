// Package sketch is strata sketch.
package sketch

import (
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/follow"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	"example.com/strata/sketch"
)

const sketchCategory = "Sketches"

// buildFlags say which sketches to build, and what to do with them.
func buildFlags() []urfave.Flag {
	list := func(name sketch.Kind, usage string) urfave.Flag {
		return &urfave.StringSliceFlag{Name: string(name), Category: sketchCategory, Usage: usage}
	}
	return []urfave.Flag{
		&urfave.StringSliceFlag{Name: "keys", Usage: "keep sketches for each group of these `COLUMNS`", DefaultText: "one group of all rows"},
		&urfave.StringFlag{Name: "topic", Usage: "read this `TOPIC` instead of files"},
		&urfave.StringFlag{Name: "out", Usage: "save the sketches to `FILE`"},
		&urfave.StringFlag{Name: "ranks", Value: "0,0.5,0.9,0.99,1", Usage: "the `RANKS` of the quantiles to print; 0 and 1 are the exact min and max"},
		&urfave.BoolFlag{Name: "json", Usage: "print one JSON object for each group", DisableDefaultText: true},
		list(sketch.KindTheta, "count the distinct values of `COLUMNS`, in sketches that can be intersected"),
		list(sketch.KindHLL, "count the distinct values of `COLUMNS`, in the least space"),
		list(sketch.KindTDigest, "find quantiles of number `COLUMNS`, most precisely"),
		list(sketch.KindKLL, "find quantiles of number `COLUMNS`, with proven bounds and in BigQuery's form"),
		list(sketch.KindTuple, "count distinct ids, with the sum and average of their whole-number values: `ID:VALUE`"),
		list(sketch.KindBloom, "remember which values `COLUMNS` have"),
		&urfave.IntFlag{Name: "lg-k", Category: sketchCategory, Value: 12, Usage: "theta, tuple and HLL keep 2^`N` entries; 2 more halves the error"},
		&urfave.IntFlag{Name: "k", Category: sketchCategory, Usage: "the precision `N` of quantiles; 200 gives KLL a rank error of 1.3%", DefaultText: "200 for KLL, 400 for t-digest"},
		&urfave.IntFlag{Name: "capacity", Category: sketchCategory, Value: 1_000_000, Usage: "size each Bloom filter for `N` items, at 1.2 bytes each"},
		&urfave.StringFlag{Name: "fpp", Category: sketchCategory, Value: "1%", Usage: "a Bloom filter's false-positive `RATE` at its capacity"},
		&urfave.StringFlag{Name: "hash", Category: sketchCategory, Usage: "hash ids as `int64` or text", DefaultText: "int64 if all are integers; text with -follow"},
		&urfave.IntFlag{Name: "max-memory", Category: sketchCategory, Value: sketch.DefaultMaxBytes >> 20, Usage: "refuse sketches that need more than `MIB` mebibytes"},
	}
}

// Command is strata sketch.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "sketch", Usage: "distinct counts, set overlap, quantiles and membership by group, in one pass",
		UsageText: `strata sketch FILE... [-keys COLUMNS] -theta|-hll|-tdigest|-kll|-tuple|-bloom COLUMNS... [-out FILE]
strata sketch -topic TOPIC [-follow] ...
strata sketch merge SAVED... [-keys COLUMNS] [-ranks RANKS] [-out FILE]
strata sketch union|intersect|a-not-b SAVED SAVED [-theta COLUMN[,COLUMN]] [-keys COLUMNS] [-out FILE]
strata sketch contains SAVED VALUE... [-bloom COLUMN] [-keys COLUMNS]`,
		Description: `Estimates come with 95% bounds, and the quantiles of KLL with 99% bounds. Those of t-digest
are not proven. On saved sketches, -keys rolls the groups up, and -keys '' makes one group of all.

Examples:
  strata sketch testdata/population.csv -keys Year,Gender -theta Neighborhood.Name -kll Number -out people.sketches
  strata sketch merge people.sketches -keys Gender -ranks 0.25,0.75`,
		Flags: slices.Concat(buildFlags(), cli.FileFlags(), cli.KafkaFlags(), cli.WindowFlags(), follow.Flags("print and checkpoint this `OFTEN`"), []urfave.Flag{
			&urfave.StringFlag{Name: "checkpoint", Category: follow.Category, Usage: "keep sketches and offsets in `FILE`, and resume from it"},
			cli.WorkersFlag(),
		}),
		Action: cli.Action(run),
	}
}

func run(job *cli.Job) error {
	follow.CheckFlags(job, "checkpoint")
	switch verb := job.Args().First(); {
	case verb == "merge":
		return merge(job)
	case verb == "contains":
		return contains(job)
	case slices.Contains([]sketch.Operation{sketch.Union, sketch.Intersection, sketch.ANotB}, sketch.Operation(verb)):
		return combine(job, sketch.Operation(verb))
	case job.Bool("follow"):
		return followTopic(job)
	}
	return build(job)
}

func readSpec(job *cli.Job) sketch.Spec {
	spec := sketch.Spec{Keys: job.List("keys"), MaxBytes: int64(job.Positive("max-memory")) << 20}
	size, hash := sketch.Size{LgK: job.Int("lg-k"), K: job.Int("k"), Capacity: int64(job.Positive("capacity"))}, sketch.Hash(job.String("hash"))
	var err error
	if size.FPP, _, err = cli.ParseShare(job.String("fpp")); err != nil || !(size.FPP > 0 && size.FPP < 1) {
		job.Refuse("-fpp takes a rate such as 0.1%%, not %q", job.String("fpp"))
	}
	if hash != "" && hash != sketch.Int64 && hash != sketch.Text {
		job.Refuse("-hash takes int64 or text, not %q", hash)
	}
	for _, kind := range []sketch.Kind{sketch.KindTheta, sketch.KindHLL, sketch.KindKLL, sketch.KindTDigest, sketch.KindTuple, sketch.KindBloom} {
		for _, name := range job.List(string(kind)) {
			column := sketch.Column{Kind: kind, Of: name, Hash: hash, Size: size.For(kind)}
			if kind == sketch.KindTuple {
				if column.Of, column.Value, _ = strings.Cut(name, ":"); column.Value == "" {
					job.Refuse("-tuple takes ID:VALUE, not %q", name)
				}
			}
			if column.LgK != 0 && column.LgK != size.LgK || column.K != 0 && job.IsSet("k") && column.K != size.K {
				job.Refuse("-lg-k is from 5 to 26 (for HLL, 4 to 21), and -k from 8 (for t-digest, 10) to 65535")
			}
			spec.Columns = append(spec.Columns, column)
		}
	}
	if len(spec.Columns) == 0 {
		job.Refuse("name a sketch: -theta, -hll, -tdigest, -kll, -tuple or -bloom")
	}
	return spec
}

// build reads files or a topic once, and prints and saves the sketches.
func build(job *cli.Job) error {
	spec := readSpec(job)
	result, err := newResult(job)
	if err != nil {
		return err
	}
	source, name, err := job.OpenSource()
	if err != nil {
		return err
	}
	query := rows.Query{Workers: job.Workers(), Progress: job.Notes.Progress("reading")}
	if query.Reject, err = job.Rejecter(); err != nil {
		return err
	}
	table, report, err := sketch.Build(job.FoldCtx(), source, spec, query)
	if err != nil {
		return err
	}
	job.NoteRead("Read", "of "+name, report)
	for _, column := range table.Columns {
		if column.Hash != "" {
			job.Notes.Printf("%s hashes its ids as %s, in %s.", column.Name(), column.Hash, term.Plural(len(table.Groups), "group"))
		}
	}
	return result.deliver(table)
}
