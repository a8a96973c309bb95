package strata_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/stats"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/internal/testkit/typedtable"
)

func TestDeclaredTypesSurviveTopics(t *testing.T) {
	specs := []string{"key -aggr money", "day,flag -aggr real,big", "code,small -aggr single", "single,pair -aggr small", "list -aggr id"}
	for seed, spec := range specs {
		t.Run(spec, func(t *testing.T) {
			table, j := typedtable.New(t, uint64(seed), 3000), newJobs(kafkatest.New(t))
			path, spec := table.WriteParquet(t), " -keys "+spec
			clitest.Run(t, csvload.Command(), j.load, path).OK(t)
			want := clitest.Run(t, stats.Command(), spec+" -json", path).OK(t).Out
			if got := clitest.Run(t, pass1.Command(), j.first+spec+" -json").OK(t).Out; got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
			for _, format := range []string{"csv", "jsonl", "parquet", "arrow"} {
				budget := fmt.Sprintf(" -M 400 -seed %d -format %s", seed, format)
				got := clitest.Run(t, pass2.Command(), j.second+budget).OK(t).Out
				if got != clitest.Run(t, sample.Command(), spec+budget, path).OK(t).Out {
					t.Errorf("the samples differ as %s", format)
				}
				if format == "arrow" {
					table.CheckSample(t, got, 400)
				}
			}
		})
	}
}

func TestAppendingKeepsDeclaredTypes(t *testing.T) {
	table, j := typedtable.New(t, 1, 600), newJobs(kafkatest.New(t))
	part := func(from, to int64) string { return typedtable.Table{Record: table.NewSlice(from, to)}.WriteParquet(t) }
	clitest.Run(t, csvload.Command(), j.load, part(0, 200)).OK(t)
	clitest.Run(t, csvload.Command(), j.load+"-append", part(200, 600)).OK(t)
	clitest.Run(t, pass1.Command(), j.first+"-keys key -aggr money").OK(t, "6 strata")
	table.CheckSample(t, clitest.Run(t, pass2.Command(), j.second+"-M 100% -format arrow").OK(t).Out, 600)

	text := testkit.File(t, "more.csv", "id,key,day,money,code,small,big,real,single,flag,local,zoned,raw,list,pair\n600,,,,,,,,,,,,,,\n")
	clitest.Run(t, csvload.Command(), j.load+"-append", text).Refused(t, cli.Failed, "declared", "-replace")
	clitest.Run(t, csvload.Command(), j.load+"-replace", text).OK(t)
	clitest.Run(t, csvload.Command(), j.load+"-append", part(0, 200)).OK(t)
	clitest.Run(t, pass1.Command(), j.first+"-keys key -aggr money").OK(t, "Read 201 rows", "5 strata")
}

func TestGivenAndInferredTypesSurviveTopics(t *testing.T) {
	path := testkit.File(t, "in.csv", "k,v,day,zip\na,1,2024-01-01,10115\nb,2,2024-01-02,80331\n")
	const spec, budget = " -keys k -aggr v ", " -M 2 -seed 1 -format jsonl "
	for _, typed := range []struct{ load, first string }{{"-type zip=text", ""}, {"", "-type zip=text"}} {
		j := newJobs(kafkatest.NewFake(t))
		clitest.Run(t, csvload.Command(), j.load+typed.load, path).OK(t)
		clitest.Run(t, pass1.Command(), j.first+spec+typed.first).OK(t)
		testkit.Contains(t, clitest.Run(t, pass2.Command(), j.second+budget).OK(t).Out, `{"k":"a","v":1,"day":"2024-01-01","zip":"10115",`)
	}
}

func TestLoadingTheSameRowsWithOtherTypesIsNotPassedOver(t *testing.T) {
	j, path := newJobs(kafkatest.New(t)), testkit.File(t, "in.csv", "k,v,zip\na,1,10115\n")
	drawn := func(format string) string {
		clitest.Run(t, pass1.Command(), j.first+"-keys k -aggr v").OK(t)
		return clitest.Run(t, pass2.Command(), j.second+"-format "+format).OK(t).Out
	}
	clitest.Run(t, csvload.Command(), j.load, path).OK(t)
	clitest.Run(t, csvload.Command(), j.load+"-type zip=text", path).Refused(t, cli.Failed, "-type", "-replace")
	clitest.Run(t, csvload.Command(), j.load+"-type zip=text -append", path).Refused(t, cli.Failed, "-type")
	clitest.Run(t, csvload.Command(), j.load+"-type zip=text -replace", path).OK(t, "Loaded 1 row")
	clitest.Run(t, csvload.Command(), j.load+"-type zip=text", path).OK(t, "nothing was written")
	testkit.Contains(t, drawn("jsonl"), `"zip":"10115"`)
}

func TestRandomTypesSurviveTopicsAsValuesAndAsKeys(t *testing.T) {
	typed.ForSeeds(t, 25, func(t *testing.T, random *rand.Rand) {
		const rows, spec, budget = 60, " -keys c0 -aggr id ", " -M 100% -seed 1 -format arrow "
		ids, more := typedtable.New(t, 0, rows), typed.RandomTable(t, random, 8, rows)
		schema := arrow.NewSchema(append(more.Schema().Fields(), ids.Schema().Field(0)), nil)
		path := typedtable.Table{Record: array.NewRecord(schema, append(more.Columns(), ids.Column(0)), rows)}.WriteParquet(t)
		j := newJobs(kafkatest.NewFake(t))
		clitest.Run(t, csvload.Command(), j.load, path).OK(t)
		clitest.Run(t, pass1.Command(), j.first+spec).OK(t)
		if clitest.Run(t, pass2.Command(), j.second+budget).OK(t).Out != clitest.Run(t, sample.Command(), spec+budget, path).OK(t).Out {
			t.Errorf("the samples differ for %v", schema)
		}
	})
}
