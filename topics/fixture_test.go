package topics

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

type fixture struct {
	*kafkatest.Cluster
	t      *testing.T
	client *Client
	topic  string
}

func newFixture(t *testing.T) *fixture { return on(t, kafkatest.New(t)) }

func on(t *testing.T, cluster *kafkatest.Cluster) *fixture {
	t.Parallel()
	client, err := Connect(t.Context(), Config{Brokers: []string{cluster.Address}})
	testkit.Check(t, err)
	t.Cleanup(client.Close)
	return &fixture{cluster, t, client, cluster.Topic("in")}
}

func (f *fixture) impatient(patience time.Duration) {
	f.client.config.Patience, f.client.silence = patience, patience/3
}

func numbered(key string, count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("%s,%d", key, i))
	}
	return lines
}

func (f *fixture) load(ctx context.Context, lines []string, options LoadOptions) (*LoadResult, error) {
	files, err := rows.Open(ctx, []string{testkit.File(f.t, "in.csv", "k,v\n"+strings.Join(lines, "\n"))}, rows.Options{SplitBytes: 2000})
	testkit.Check(f.t, err)
	defer files.Close()
	return f.client.Load(ctx, f.topic, files, options)
}

func (f *fixture) mustLoad(lines []string, options LoadOptions) *LoadResult {
	f.t.Helper()
	result, err := f.load(f.t.Context(), lines, options)
	testkit.Check(f.t, err)
	return result
}

// abandon stops a load half way through its writing.
func (f *fixture) abandon(lines []string, mode Mode) {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	_, err := f.load(ctx, lines, LoadOptions{Mode: mode, Workers: 1, Progress: func(done float64) {
		if done > 0.7 {
			cancel()
		}
	}})
	testkit.Fails(f.t, err, "canceled")
}

type lister struct {
	all     *[]string
	pending []string
}

func (l *lister) Add(batch *rows.Batch) error {
	for row := range int(batch.NumRows()) {
		l.pending = append(l.pending, string(batch.AppendRow(nil, row)))
	}
	return nil
}

func (l *lister) EndSplit() error {
	*l.all, l.pending = append(*l.all, l.pending...), nil
	return nil
}

func (f *fixture) list(source *Source, err error) (all []string, _ *rows.Report, _ error) {
	if err != nil {
		return nil, nil, err
	}
	_, report, err := rows.Fold(f.t.Context(), source, rows.Query{Workers: 3}, func() *lister { return &lister{all: &all} })
	return all, report, err
}

func (f *fixture) open(window Window) (*Source, error) {
	return f.client.Open(f.t.Context(), f.topic, window, rows.Options{Columns: []string{"k", "v"}})
}

func (f *fixture) holds(want ...[]string) {
	f.t.Helper()
	got, _, err := f.list(f.open(Window{}))
	if testkit.Check(f.t, err); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(slices.Concat(want...)))) {
		f.t.Fatalf("the topic holds %d rows, want %d: %.300q", len(got), len(slices.Concat(want...)), strings.Join(got, " "))
	}
}

func (f *fixture) refuses(phrases ...string) {
	f.t.Helper()
	_, _, err := f.list(f.open(Window{}))
	testkit.Fails(f.t, err, phrases...)
}
