package messages

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/strata/internal/base/encode"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/wire"
	"example.com/strata/rows/protobuf"
)

// mostWriters bounds the requests that messages of garbage can cause.
const mostWriters = 2000

// A Census gathers the writers of framed messages, since the columns depend on all of them.
type Census struct {
	lookUp func(ID) (table.Writer, error)
	// earlier is the schema of the messages before these, if there were any.
	earlier *table.Schema

	mutex   sync.Mutex
	found   *directory
	adopted int // how many of them are those of earlier
	schemas map[ID]table.Writer
}

// NewCensus returns one that asks lookUp for a writer without its frame, or refuses new writers if
// that is nil. Earlier is the schema of the stream so far, or nil.
func NewCensus(earlier *table.Schema, lookUp func(ID) (table.Writer, error)) *Census {
	c := &Census{lookUp: lookUp, earlier: earlier, found: newDirectory(nil), schemas: map[ID]table.Writer{}}
	if earlier != nil && earlier.Framing != nil {
		for _, w := range earlier.Framing.Writers {
			// A schema that was missing may have reached the registry since.
			if w.Format != "" {
				c.found.add(w)
			}
		}
	}
	c.adopted = len(c.found.writers)
	return c
}

// NewVisitor returns what shows messages to the census. Each goroutine needs its own.
func (c *Census) NewVisitor() func(message []byte, offset int64) error {
	seen := newDirectory(nil)
	return func(message []byte, _ int64) error {
		if seen.find(message) != unknown {
			return nil
		}
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.found.find(message) == unknown {
			if err := c.add(message); err != nil {
				return err
			}
		}
		if at := c.found.find(message); at >= 0 {
			seen.add(c.found.writers[at])
		}
		return nil
	}
}

func (c *Census) add(message []byte) (err error) {
	if c.lookUp == nil {
		return RefuseFramed(message)
	}
	if len(c.found.writers) >= mostWriters {
		return fmt.Errorf("its messages name more than %d schemas", mostWriters)
	}
	id := ID(idOf(message))
	w, isKnown := c.schemas[id]
	if !isKnown {
		if w, err = c.lookUp(id); err != nil {
			return err
		}
		c.schemas[id] = w
	}
	w.Frame = []byte(id)
	if w.Format == table.Protobuf {
		_, end, ok := cutIndexes(message)
		if w.Frame = slices.Clone(message[:end]); !ok {
			// With this the id is known, and the message's indexes are found to be bad.
			w.Frame = append([]byte(id), 0)
		}
		if _, err := layoutOf(&w); errors.Is(err, protobuf.ErrNoMessage) {
			w = table.Writer{Frame: w.Frame, ID: w.ID, Fault: err.Error()}
		}
	}
	c.found.add(w)
	return nil
}

// Len counts the writers, those of bad messages too.
func (c *Census) Len() int { return len(c.found.writers) }

// HasSchemas reports whether the registry knew any of them.
func (c *Census) HasSchemas() bool {
	return slices.ContainsFunc(c.found.writers, func(w table.Writer) bool { return w.Format != "" })
}

// Describe is [Describe] for the messages that the census has seen, of which head gives the first.
// It extends the earlier schema, whose own columns keep their places and names.
func (c *Census) Describe(head func() ([][]byte, error), options table.Options) (*table.Schema, error) {
	if c.earlier != nil && (c.Len() == c.adopted || c.earlier.Framing == nil && !c.HasSchemas()) {
		return c.earlier, nil
	}
	writers := slices.Clone(c.found.writers)
	slices.SortFunc(writers[c.adopted:], func(a, b table.Writer) int { return cmp.Or(cmp.Compare(a.ID, b.ID), bytes.Compare(a.Frame, b.Frame)) })
	format, err := c.commonFormat(writers)
	if err != nil {
		return nil, err
	}
	framing := &table.Framing{Writers: writers}
	switch {
	case isBinary(format):
		return c.describeBinary(format, framing, options)
	case c.earlier != nil:
		schema := *c.earlier
		schema.Framing = framing
		return &schema, nil
	}
	first, err := head()
	if err != nil {
		return nil, err
	}
	return c.describeText(first, framing, options)
}

func isBinary(format table.Format) bool { return format == table.Avro || format == table.Protobuf }

// commonFormat lets Avro and Protobuf share a table, since both declare their types.
func (c *Census) commonFormat(writers []table.Writer) (format table.Format, err error) {
	if c.earlier != nil {
		format = c.earlier.Format
	}
	for _, w := range writers {
		format = cmp.Or(format, w.Format)
		if w.Format != "" && w.Format != format && (!isBinary(format) || !isBinary(w.Format)) {
			return "", fmt.Errorf("it has messages of %s, and others of %s with %s, which cannot be read as one table",
				formatNames[format], formatNames[w.Format], ID(idOf(w.Frame)))
		}
	}
	return format, nil
}

// describeText serves JSON, whose types are inferred as if it had no schema, and topics without frames.
func (c *Census) describeText(head [][]byte, framing *table.Framing, options table.Options) (*table.Schema, error) {
	if !c.HasSchemas() {
		schema, err := Describe(head, options)
		if errors.Is(err, ErrFramed) && len(framing.Writers) > 0 {
			return nil, fmt.Errorf("%s; is it the registry of these messages?", framing.Writers[0].Fault)
		}
		return schema, err
	}
	for i, message := range head {
		head[i] = message[len(idOf(message)):]
	}
	schema, err := Describe(head, table.Options{Rules: options.Rules})
	if err != nil {
		return nil, err
	}
	if schema.Format != table.JSONLines {
		return nil, errors.New("it has messages with a JSON schema, but its first ones are not JSON objects")
	}
	schema.Framing = framing
	return schema, nil
}

func (c *Census) describeBinary(format table.Format, framing *table.Framing, options table.Options) (*table.Schema, error) {
	columns, _, err := join(framing)
	if err != nil {
		return nil, err
	}
	if len(columns.Fields) == 0 {
		return nil, errors.New("its schemas have no fields")
	}
	if c.earlier != nil {
		options.Rules = c.earlier.Rules
	}
	schema, err := table.DeclaredSchema(format, columns.Fields, options.Rules)
	if err != nil {
		return nil, err
	}
	framing.Defaults = defaultsOf(columns)
	if schema.Framing = framing; c.earlier == nil {
		return schema, schema.Name(options.Columns)
	}
	before := c.earlier.Input()
	framing.Retyped = slices.Clone(before.Framing.Retyped)
	for column := range min(len(before.Types), len(schema.Types)) {
		schema.Columns[column] = before.Columns[column]
		if !wire.HaveSameText(&before.Types[column].Type, &schema.Types[column].Type) {
			framing.Retyped = append(framing.Retyped, column)
		}
	}
	return schema, nil
}

func defaultsOf(columns *wire.Table) (defaults map[int]string) {
	for column := range columns.Fields {
		text, ok := columns.Default(column)
		if !ok {
			continue
		}
		if defaults == nil {
			defaults = map[int]string{}
		}
		defaults[column] = cmp.Or(string(encode.Field(nil, text)), encode.EmptyText)
	}
	return defaults
}

// join returns the table of binary writers, and the number of each writer's layout there.
func join(framing *table.Framing) (columns *wire.Table, numbers []int, err error) {
	var layouts []*wire.Layout
	for i := range framing.Writers {
		numbers = append(numbers, len(layouts))
		if w := &framing.Writers[i]; isBinary(w.Format) {
			layout, err := layoutOf(w)
			if err != nil {
				return nil, nil, err
			}
			layouts = append(layouts, layout)
		}
	}
	return wire.Join(layouts...), numbers, nil
}
