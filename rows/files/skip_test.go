package files_test

import (
	"testing"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
)

func filtered(t *testing.T, filter string, skipped int, want ...string) *table.Schema {
	t.Helper()
	source, err := openAny(t, table.Options{Rules: table.Rules{Filter: filter}}, ".")
	testkit.Check(t, err)
	checkLines(t, source, want)
	if source.Skipped() != skipped {
		t.Errorf("%s skips %d files", filter, source.Skipped())
	}
	schema := *source.Schema()
	schema.Types, err = table.Types(t.Context(), source, table.Query{Infer: table.AllColumns})
	testkit.Check(t, err)
	return &schema
}

func TestAFilterLeavesFilesUnopened(t *testing.T) {
	for _, format := range []string{"csv", "jsonl", "parquet", "arrow"} {
		data := write(t, format, []string{"a"})
		enterFolder(t, map[string]string{"m=09/n=1/f": data, "m=10/n=NULL/f": data, "m=11/n=20/f": data, "m=12/n=3/f.parquet": "damaged"})
		filtered(t, "n > 3", 3, "1,11,20")
		filtered(t, "N IS NULL OR m = '09' AND a = 1", 2, "1,09,1", "1,10,")
		filtered(t, "n = 2", 3)
		// Without 09, the months would be integers.
		if schema := filtered(t, "m > '09' AND m < '12'", 2, "1,10,", "1,11,20"); schema.Types[1].String() != "text" {
			t.Errorf("%s: the months are %s", format, schema.Types[1])
		}
	}
}

func TestPathsThatMayMisleadSkipNothing(t *testing.T) {
	enterFolder(t, map[string]string{"v=1/a.csv": "k,v\na,2\n", "v=2/a.csv": "k,v\nb,2\n"})
	filtered(t, "v = 2", 0, "a,2", "b,2")
	// As text, 10 would come before 5.
	enterFolder(t, map[string]string{"v=10/a.csv": "k,w\na,1\n", "v=NA/a.csv": "k,w\nb,1\n"})
	filtered(t, "v > '5'", 0, "a,1,10")
}
