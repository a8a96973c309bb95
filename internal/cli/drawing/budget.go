package drawing

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

func BudgetFlags() []urfave.Flag {
	const category = cli.SampleCategory
	return []urfave.Flag{
		&urfave.StringFlag{Name: "M", Category: category, Value: "20", Usage: "the sample's size in `ROWS`, or a share such as 1%"},
		&urfave.StringFlag{Name: "target-cv", Category: category, Usage: "instead of -M, the smallest sample with at most this standard `ERROR` in every group, such as 2%"},
		&urfave.IntFlag{Name: "rows-each", Category: category, Usage: "instead of -M, draw `N` rows of every stratum, or all that it has", DefaultText: "none"},
		&urfave.IntFlag{Name: "min-rows", Category: category, Usage: "give every stratum at least `N` rows", DefaultText: "M / (4 · strata), at least 1; 1 if proportional"},
		&urfave.StringFlag{Name: "method", Category: category, Usage: "share the rows by `METHOD`: " + list(stratify.Methods), DefaultText: "cvopt; proportional without -aggr"},
		&urfave.StringFlag{Name: "draw", Category: category, Usage: "choose a stratum's rows by `DRAW`: " + list(stats.Draws), DefaultText: string(stats.Spread)},
		&urfave.StringSliceFlag{Name: "balance", Category: category, Usage: "with -draw balanced, balance on these `COLUMNS`, comma-separated", DefaultText: "the first 24 that are neither key nor aggregate"},
		&urfave.StringFlag{Name: "report", Category: category, Usage: "write each group's error, with charts, to this HTML `FILE`"},
	}
}

func list[T ~string](names []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(names), "[]"), " ", ", ")
}

func ReadBudget(job *cli.Job) stratify.Budget {
	budget := stratify.Budget{MinRows: int64(job.Positive("min-rows")), Method: stratify.Method(job.String("method")), Draw: stats.Draw(job.String("draw"))}
	if budget.Balance = job.List("balance"); job.IsSet("balance") && budget.Draw != stats.Balanced {
		job.Refuse("-balance needs -draw balanced")
	}
	given := slices.DeleteFunc([]string{"M", "target-cv", "rows-each"}, func(flag string) bool { return !job.IsSet(flag) })
	if len(given) > 1 {
		job.Refuse("give -%s or -%s, not both", given[0], given[1])
	}
	switch {
	case job.IsSet("rows-each"):
		budget.RowsEach = int64(job.Positive("rows-each"))
	case job.IsSet("target-cv"):
		readSize(job, "target-cv", &budget)
	default:
		readSize(job, "M", &budget)
	}
	if err := budget.Validate(); err != nil {
		job.Refuse("%w", err)
	}
	return budget
}

// readSize reads -M or -target-cv.
func readSize(job *cli.Job, flag string, budget *stratify.Budget) {
	text := strings.TrimSpace(job.String(flag))
	value, isPercent, err := cli.ParseShare(text)
	switch {
	case err != nil || !(value > 0):
		job.Refuse("-%s takes a positive number or a share such as 2%%, not %q", flag, job.String(flag))
	case flag == "M" && isPercent:
		budget.Share = value
	case flag == "M":
		budget.Rows = int64(min(value, 1<<62))
		if !isWholeNumber(text) {
			job.Refuse("-M takes a whole number of rows or a share such as 2%%, not %q", text)
		}
	case isPercent:
		budget.TargetCV = value
	default:
		if budget.TargetCV = value; value >= 1 {
			job.Refuse("-target-cv %s would be %g%%; write %[1]s%% if that is meant", text, 100*value)
		}
	}
}

// isWholeNumber looks at the exact value, which a float could round. It refuses 1.000, which may mean a thousand.
func isWholeNumber(text string) bool {
	if strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") {
		return false
	}
	exact, ok := new(big.Rat).SetString(text)
	return ok && exact.IsInt()
}

func SeedFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "seed", Category: cli.SampleCategory, Usage: "the same `NUMBER` and input give the same sample", DefaultText: "picked at random, and printed"}
}

func ReadSeed(job *cli.Job) uint64 {
	if !job.IsSet("seed") {
		return rand.Uint64N(1e12)
	}
	seed, err := strconv.ParseUint(job.String("seed"), 10, 64)
	if err != nil {
		job.Refuse("-seed takes a whole number of at least 0, not %q", job.String("seed"))
	}
	return seed
}
