package topics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	"example.com/strata/topics/internal/registry"
)

// headMessages is how many messages tell the form of a topic.
const headMessages = 200

// describeOthers returns the schema of messages that no load describes. With a registry, it reads
// them all for their schemas' ids. Earlier is the schema of the messages before, if there are any.
func (v *view) describeOthers(ctx context.Context, earlier *rows.Schema, options rows.Options) (*rows.Schema, error) {
	census, release := v.newCensus(ctx, earlier)
	defer release()
	if v.client.config.Registry != nil || earlier != nil && earlier.Framing != nil {
		all := newSource(v, nil)
		if err := v.survey(ctx, census, all.SplitCount(), all.Split); err != nil {
			return nil, err
		}
	}
	return v.describeCensus(ctx, census, options)
}

func (v *view) describeCensus(ctx context.Context, census *messages.Census, options rows.Options) (*rows.Schema, error) {
	return census.Describe(func() ([][]byte, error) { return v.head(ctx, headMessages) }, options)
}

// newCensus returns one that turns to the registry, and reads its settings, only if it has to.
func (v *view) newCensus(ctx context.Context, earlier *rows.Schema) (census *messages.Census, release func()) {
	config := &v.client.config
	if config.Registry == nil {
		return messages.NewCensus(earlier, nil), func() {}
	}
	var client *registry.Client
	lookUp := func(id messages.ID) (table.Writer, error) {
		if client == nil {
			settings, err := config.Registry()
			if err == nil {
				client, err = registry.New(settings, config.Patience)
			}
			if err != nil {
				client = nil
				return table.Writer{}, err
			}
		}
		w, err := client.LookUp(ctx, id)
		if errors.Is(err, registry.ErrUnreachable) {
			err = marked(ErrUnreachable, "%w", err)
		}
		return w, err
	}
	return messages.NewCensus(earlier, lookUp), func() {
		if client != nil {
			client.Close()
		}
	}
}

// survey shows the messages of so many splits to a census.
func (v *view) survey(ctx context.Context, census *messages.Census, count int, split func(int) rows.Split) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), count) {
		group.Go(func() error {
			w := v.newWalker()
			visit := w.withFrames(census.NewVisitor())
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				s := split(i)
				if err := w.walk(ctx, s.Part, Range{s.Begin, s.End}, visit); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// withFrames puts a frame that is in a header before its message. JSON can do without.
func (w *walker) withFrames(visit func(message []byte, offset int64) error) func(message []byte, offset int64) error {
	var framed []byte
	return func(message []byte, offset int64) error {
		header := w.scanner.records.FindHeader(messages.FrameHeader)
		if header == nil || message == nil || len(message) > 0 && message[0] == '{' && json.Valid(message) {
			return visit(message, offset)
		}
		framed = messages.AppendFramed(framed[:0], header, message)
		return visit(framed, offset)
	}
}

// A glance looks at so many offsets. It costs a whole batch, so glances are far apart.
const (
	glanceOffsets = 200
	glanceSpacing = 250_000
	mostGlances   = 64
)

// Read calls read with the source that [Client.Open] would return, and mostly reads a topic with
// registered schemas once less. It takes the schemas from a few places of the topic. If read fails
// and the topic has more, it is called again.
func (c *Client) Read(ctx context.Context, topic string, window Window, options rows.Options, read func(*Source) error) error {
	v, err := c.bound(ctx, topic, window)
	if err != nil {
		return err
	}
	census, release := v.newCensus(ctx, nil)
	defer release()
	all := newSource(v, nil)
	if c.config.Registry != nil && len(v.Loads) == 0 {
		err = v.glance(ctx, census, all)
	}
	var schema *rows.Schema
	if err == nil && !census.HasSchemas() {
		schema, err = v.describe(ctx, options)
	} else if err == nil {
		schema, err = v.describeCensus(ctx, census, options)
	}
	if err != nil {
		return fmt.Errorf("topic %q: %w", topic, err)
	}
	guessed := census.Len()
	failure := read(newSource(v, schema))
	if failure == nil || !census.HasSchemas() || ctx.Err() != nil || errors.Is(failure, ErrUnreachable) {
		return failure
	}
	if err = v.survey(ctx, census, all.SplitCount(), all.Split); err == nil && census.Len() == guessed {
		return failure
	}
	if err == nil {
		schema, err = v.describeCensus(ctx, census, options)
	}
	if err != nil {
		return fmt.Errorf("topic %q: %w", topic, err)
	}
	return read(newSource(v, schema))
}

// glance surveys some places that are spread evenly from the first message to the last.
func (v *view) glance(ctx context.Context, census *messages.Census, all *Source) error {
	total := all.firstPosition[len(v.Ranges)]
	if total == 0 {
		return nil
	}
	count := min(2+total/glanceSpacing, mostGlances)
	return v.survey(ctx, census, int(count), func(i int) rows.Split {
		position := max(total-glanceOffsets, 0) * int64(i) / (count - 1)
		after, _ := slices.BinarySearch(all.firstPosition, position+1)
		r := v.Ranges[after-1]
		begin := r.Begin + position - all.firstPosition[after-1]
		return rows.Split{Part: after - 1, Begin: begin, End: min(begin+glanceOffsets, r.End)}
	})
}

// newPrinter returns what gives the messages of a view as text, after it has given header the
// columns of Avro or Protobuf.
func (v *view) newPrinter(ctx context.Context, header func(columns []string) error) (func(message []byte) ([]byte, error), error) {
	if len(v.Loads) > 0 {
		return func(message []byte) ([]byte, error) { return message, nil }, nil
	}
	census, release := v.newCensus(ctx, nil)
	defer release()
	if all := newSource(v, nil); v.client.config.Registry != nil {
		if err := v.survey(ctx, census, all.SplitCount(), all.Split); err != nil {
			return nil, err
		}
	}
	if census.Len() == 0 {
		return messages.NewPrinter(nil)
	}
	schema, err := v.describeCensus(ctx, census, rows.Options{})
	if err == nil && schema.Declared && header != nil {
		err = header(schema.Names())
	}
	if err != nil {
		return nil, err
	}
	return messages.NewPrinter(schema)
}
