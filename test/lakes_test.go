//go:build system

package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/output"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/storetest"
	"example.com/strata/rows"
	"example.com/strata/rows/files"
	_ "example.com/strata/rows/remote"
)

// A lakeJob has DuckDB's count and sum for each group of a folder under a filter.
type lakeJob struct {
	Folder, Filter string
	Groups         map[string][2]float64
}

func writeLakes(t *testing.T, jobsEach int) (dir string, jobs []lakeJob) {
	dir = t.TempDir()
	for _, line := range run(t, "%s lakes.py %s %d", python, dir, jobsEach).OK(t).Lines() {
		var job lakeJob
		testkit.Check(t, json.Unmarshal([]byte(line), &job))
		jobs = append(jobs, job)
	}
	return dir, jobs
}

// check runs the job on its folder under a root.
func (job *lakeJob) check(t *testing.T, root string) {
	t.Helper()
	got := prepare(t, "strata", "stats", root+"/"+job.Folder, "-filter", job.Filter, "-keys", "day,shop", "-aggr", "amount", "-json").start().wait()
	if len(job.Groups) == 0 {
		got.Refused(t, 1, "no rows")
		return
	}
	groups := map[string][2]float64{}
	for _, line := range got.OK(t).Lines() {
		var stratum struct {
			Key   map[string]string
			Count float64
			Aggr  map[string]struct{ Mean float64 }
		}
		testkit.Check(t, json.Unmarshal([]byte(line), &stratum))
		groups[stratum.Key["day"]+"|"+stratum.Key["shop"]] = [2]float64{stratum.Count, math.Round(stratum.Count * stratum.Aggr["amount"].Mean)}
	}
	if !maps.Equal(groups, job.Groups) {
		t.Errorf("%s, %s:\n got %v\nwant %v", job.Folder, job.Filter, groups, job.Groups)
	}
}

func TestFoldersGiveDuckDBsCountsAndSums(t *testing.T) {
	dir, jobs := writeLakes(t, 30)
	for _, job := range jobs {
		job.check(t, dir)
	}
}

// seaweed starts SeaweedFS, and makes a proxy before it the test's S3.
func seaweed(t *testing.T) *storetest.Proxy {
	const port = 19900
	t.Cleanup(func() { run(t, "%s/scripts/s3 stop %d", root, port).OK(t) })
	run(t, "%s/scripts/s3 start %d", root, port).OK(t)
	proxy := storetest.NewProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", port)})
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	storetest.Use(t, server.URL)
	return proxy
}

func put(t *testing.T, url, content string) {
	testkit.Check(t, store.Put(t.Context(), url, io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), store.AnyVersion))
}

// replace writes an object that has some version.
func replace(t *testing.T, url, version string, data []byte) error {
	var set output.Set
	defer set.Discard()
	file, err := set.Replace(url, version)
	if err != nil {
		return err
	}
	_, _ = file.Write(data) // Commit reports any error.
	return set.Commit(t.Context())
}

func upload(t *testing.T, dir, prefix string) {
	testkit.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			put(t, prefix+path, testkit.Read(t, filepath.Join(dir, path)))
		}
		return err
	}))
}

func TestObjectStore(t *testing.T) {
	proxy := seaweed(t)
	dir, jobs := writeLakes(t, 2)
	upload(t, dir, "s3://lake/")

	t.Run("a listing of several pages", func(t *testing.T) {
		const count = 1050
		for i := range count {
			put(t, fmt.Sprintf("s3://lake/many/%d.csv", i), "k,v\na,1\n")
		}
		run(t, "strata stats s3://lake/many -keys k -aggr v").OK(t, "Read 1,050 rows")
	})

	t.Run("only one of two writers replaces an object", func(t *testing.T) {
		for range 2 {
			_, version, _ := files.ReadWhole(t.Context(), "s3://lake/state")
			results := make(chan error)
			for writer := range 2 {
				go func() { results <- replace(t, "s3://lake/state", version, fmt.Append(nil, version, writer)) }()
			}
			if a, b := <-results, <-results; a != nil && b != nil || !errors.Is(errors.Join(a, b), output.ErrReplaced) {
				t.Errorf("version %q: %v and %v", version, a, b)
			}
		}
	})

	t.Run("a replaced object is refused", func(t *testing.T) {
		put(t, "s3://lake/a.csv", "k,v\na,1\n")
		entries, err := files.List(t.Context(), []string{"s3://lake/a.csv"}, rows.Options{})
		testkit.Check(t, err)
		put(t, "s3://lake/a.csv", "k,v\na,2\n")
		if _, err := rows.OpenEntries(t.Context(), entries, rows.Options{}); !errors.Is(err, rows.ErrChanged) {
			t.Error(err)
		}
	})

	t.Run("a wrong secret is not printed", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "hush")
		got := run(t, "strata stats s3://lake/many/ -keys k -aggr v")
		if got.Refused(t, 1, "403", "check the credentials"); strings.Contains(got.Notes, "hush") {
			t.Error(got.Notes)
		}
	})

	proxy.Delay.Store(int64(5 * time.Millisecond))
	proxy.CutEvery.Store(11)
	proxy.ThrottleEvery.Store(13)
	t.Run("DuckDB's answers through faults", func(t *testing.T) {
		for _, job := range jobs {
			job.check(t, "s3://lake")
		}
		if proxy.Faults.Load() < 20 {
			t.Errorf("there were only %d faults", proxy.Faults.Load())
		}
	})

	t.Run("every command, and the sample of the local files", func(t *testing.T) {
		embeddedBroker(t)
		got := shell(t, dir, `
			job='-keys shop -aggr amount'
			for draw in spread balanced; do
				strata sample s3://lake/pyarrow-parquet/ $job -M 300 -draw $draw -seed 1 -out s3://lake/out/s.csv
				strata sample pyarrow-parquet $job -M 300 -draw $draw -seed 1 -out s.csv
				cmp <(strata-sql -sample s=s.csv 'SELECT * FROM s_rows') <(strata-sql -sample s=s3://lake/out/s.csv 'SELECT * FROM s_rows')
			done
			strata plan s3://lake/duckdb-csv $job -M 100 >&2
			strata evaluate 's3://lake/duckdb-parquet/*/*/*.parquet' $job -M 100 -method cvopt -draw plain >&2
			strata sketch s3://lake/pyarrow-ipc -keys shop -hll amount -out s3://lake/out/sketches
			strata sketch merge s3://lake/out/sketches >&2
			csvload s3://lake/duckdb-parquet -topic lake
			strata cat lake | wc -l
			strata-sql -format csv -table t=s3://lake/duckdb-parquet 'SELECT count(*) AS n, typeof(min(day)) AS day FROM t'`).OK(t)
		testkit.Contains(t, got.Out, "6000\nn,day\n6000,DATE\n")
	})
}
