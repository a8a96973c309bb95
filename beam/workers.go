package beam

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/shards"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/cli"
	"example.com/strata/rows"
	_ "example.com/strata/rows/remote" // for URLs
	_ "example.com/strata/sketch"      // for its recipe
	_ "example.com/strata/stratify"    // for its recipes
	"example.com/strata/topics"
)

func init() {
	register.DoFn3x1[context.Context, int, func(int, []byte), error](&foldFn{})
	register.DoFn3x1[context.Context, int, func(*[]byte) bool, error](&mergeFn{})
	register.Emitter2[int, []byte]()
	register.Iter1[[]byte]()
}

// orders is all that workers are told. It has no credentials.
type orders struct {
	// The input is Files, or else Bounds.
	Files   []rows.Entry
	Options rows.Options
	Bounds  *topics.Bounds
	Brokers []string
	Schema  rows.Schema

	Parts []table.Stretch
	Query rows.Query
	// Infers stands for the query's Infer, which asks for all columns or none.
	Infers bool
	Recipe cluster.Recipe
	// Shards is 0 if only the outcomes are wanted.
	Shards int
}

// outcomesShard is the key under which the tasks' outcomes are gathered.
const outcomesShard = -1

// A piece is what one task sends to one shard. Beam's own coder would drop unexported fields.
type piece struct {
	Task    int
	State   []byte
	Outcome *cluster.Outcome
}

func (o *orders) open(ctx context.Context) (source rows.Source, release func(), err error) {
	if o.Bounds == nil {
		files, err := rows.OpenEntries(ctx, o.Files, o.Options)
		if err != nil {
			return nil, nil, err
		}
		*files.Schema() = o.Schema
		return files, files.Close, nil
	}
	config, err := cli.KafkaConfig(func(flag string) string { return os.Getenv(cli.Variable(flag)) })
	if err != nil {
		return nil, nil, err
	}
	config.Brokers = o.Brokers
	client, err := topics.Connect(ctx, config)
	if err != nil {
		return nil, nil, fmt.Errorf("a worker, which takes its credentials from its environment: %w", err)
	}
	if source, err = client.Reopen(ctx, o.Bounds, &o.Schema, nil); err != nil {
		client.Close()
	}
	return source, client.Close, err
}

// afterTask lets a test fail a bundle that has already emitted.
var afterTask = func() error { return nil }

// foldFn reads one part of the input, and emits its state by shard.
type foldFn struct{ Dir workDir }

func (f *foldFn) ProcessElement(ctx context.Context, task int, emit func(int, []byte)) error {
	var o orders
	if err := f.Dir.get(ctx, ordersFile, &o); err != nil {
		return err
	}
	source, release, err := o.open(ctx)
	if err != nil {
		return err
	}
	defer release()
	var state rows.State = table.Discard{}
	if o.Shards > 0 {
		if state, err = o.Recipe.NewState(source); err != nil {
			return err
		}
	}
	if o.Infers {
		o.Query.Infer = table.AllColumns
	}
	outcome := cluster.FoldStretch(ctx, source, o.Query, o.Parts[task], state)
	pieces := map[int]piece{outcomesShard: {Task: task, Outcome: outcome}}
	if o.Shards > 0 && outcome.Failure == nil {
		exported, err := state.(cluster.State).Export(o.Shards)
		if err != nil {
			return err
		}
		for shard, part := range exported {
			pieces[shard] = piece{Task: task, State: part}
		}
	}
	for shard, p := range pieces {
		encoded, err := shards.Encode(p)
		if err != nil {
			return err
		}
		emit(shard, encoded)
	}
	return cmp.Or(ctx.Err(), afterTask())
}

// mergeFn merges one shard of all states. Writing the result again does no harm.
type mergeFn struct{ Dir workDir }

func (m *mergeFn) ProcessElement(ctx context.Context, shard int, next func(*[]byte) bool) (err error) {
	var o orders
	var state cluster.State
	if shard != outcomesShard {
		if err = m.Dir.get(ctx, ordersFile, &o); err == nil {
			state, err = o.Recipe.NewState(nil)
		}
	}
	seen := map[int]*cluster.Outcome{}
	for encoded := []byte(nil); err == nil && next(&encoded); {
		var p piece
		p, err = shards.Decode[piece](encoded)
		if _, repeat := seen[p.Task]; !repeat && err == nil && state != nil {
			err = state.Import(p.State)
		}
		seen[p.Task] = p.Outcome
	}
	if err != nil || state == nil {
		return cmp.Or(err, m.Dir.put(ctx, shardFile(shard), seen))
	}
	merged, err := state.Export(1)
	if err != nil {
		return err
	}
	return m.Dir.put(ctx, shardFile(shard), merged[0])
}

// GobEncode uses JSON, since a gob turns a pointer to zero, such as -skip-rows 0, into nil.
func (o orders) GobEncode() ([]byte, error) { return json.Marshal(o) }

// GobDecode implements [gob.GobDecoder].
func (o *orders) GobDecode(data []byte) error { return json.Unmarshal(data, o) }
