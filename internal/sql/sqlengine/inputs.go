//go:build cgo

package sqlengine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/strata/internal/sql/sqltext"
)

const mainSchema = "main"

// An input is one loading of a table or a sample. A server keeps each in a schema of its own, so
// that a newer one can take its name while queries still read it.
type input struct {
	name                  string
	schema, privateSchema string
	// tables has the columns of its plain tables, by their names.
	tables map[string][]string
	// sample is nil for a table.
	sample *sample
	loaded time.Time
	// users counts the statements that may read it, and the shelf.
	users int
}

func (in *input) qualified(table string) string { return in.schema + "." + sqltext.Name(table) }

// inputs are those that one statement sees.
type inputs []*input

func (all inputs) withSample(name string) *input {
	for _, in := range all {
		if in.sample != nil && strings.EqualFold(in.name, name) {
			return in
		}
	}
	return nil
}

func (all inputs) withTable(name string) (*input, []string) {
	for _, in := range all {
		for table, columns := range in.tables {
			if strings.EqualFold(table, name) {
				return in, columns
			}
		}
	}
	return nil, nil
}

// A Status tells where an input comes from, and how fresh it is.
type Status struct {
	Source string
	// Written is when the loaded rows were, as far as that is known.
	Written time.Time
	// Problem says why newer ones could not be loaded, or is empty.
	Problem string
}

// A shelf has the newest loading of each input.
type shelf struct {
	mutex    sync.Mutex
	current  inputs
	statuses map[string]Status
	loadings int
}

// borrow returns the inputs of a snapshot, or else the current ones. They stay until they are given back.
func (e *Engine) borrow(from *Snapshot) inputs {
	e.shelf.mutex.Lock()
	defer e.shelf.mutex.Unlock()
	borrowed := e.shelf.current
	if from != nil {
		borrowed = from.inputs
	}
	for _, in := range borrowed {
		in.users++
	}
	return slices.Clone(borrowed)
}

func (e *Engine) giveBack(borrowed ...*input) {
	for _, in := range borrowed {
		e.shelf.mutex.Lock()
		in.users--
		isUnused := in.users == 0
		e.shelf.mutex.Unlock()
		if isUnused && in.schema != mainSchema {
			e.doubts.drop(in.schema)
			_ = e.exec(context.Background(), "DROP SCHEMA IF EXISTS %s CASCADE", in.schema) // A failure only costs memory.
		}
	}
}

// addInput loads an input. While serving, it then replaces any of the same name. If it fails, that stays.
func (e *Engine) addInput(ctx context.Context, name string, load func(*input) error) (err error) {
	in := &input{name: name, schema: mainSchema, privateSchema: "strata", tables: map[string][]string{}, loaded: time.Now(), users: 1}
	if e.options.Serving {
		e.shelf.mutex.Lock()
		e.shelf.loadings++
		in.schema = fmt.Sprint("strata_input", e.shelf.loadings)
		e.shelf.mutex.Unlock()
		in.privateSchema = in.schema
		err = e.exec(ctx, "CREATE SCHEMA %s", in.schema)
	}
	if err == nil {
		err = load(in)
	}
	unused := in
	if err == nil {
		unused, err = e.shelf.put(in)
	}
	if unused != nil {
		e.giveBack(unused)
	}
	if err != nil {
		return err
	}
	return e.listInputs(ctx)
}

// put returns the input that is not on the shelf afterwards, if there is one.
func (s *shelf) put(in *input) (unused *input, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	others := slices.DeleteFunc(slices.Clone(s.current), func(other *input) bool {
		if other.name == in.name {
			unused = other
		}
		return other.name == in.name
	})
	for table := range in.tables {
		if other, _ := others.withTable(table); other != nil {
			return in, fmt.Errorf("the name %s is taken by %s", table, other.name)
		}
	}
	s.current = append(others, in)
	return unused, nil
}

// publish makes a table known, and gives it its twin. The rewriting narrows that to the columns that a query selects.
func (e *Engine) publish(ctx context.Context, in *input, name string, columns []string) error {
	in.tables[name], in.tables[name+groupedSuffix] = columns, append(slices.Clip(columns), countColumn)
	return e.exec(ctx, "CREATE VIEW %s AS SELECT *, count(*) AS %s FROM %s GROUP BY ALL", in.qualified(name+groupedSuffix), countColumn, in.qualified(name))
}

// SetStatus records that of an input, for the table strata_inputs. While it has a problem, each
// query of the input gets a note.
func (e *Engine) SetStatus(ctx context.Context, name string, status Status) error {
	e.shelf.mutex.Lock()
	e.shelf.statuses[name] = status
	e.shelf.mutex.Unlock()
	return e.listStatuses(ctx)
}

func (e *Engine) statusOf(in *input) Status {
	e.shelf.mutex.Lock()
	defer e.shelf.mutex.Unlock()
	status := e.shelf.statuses[in.name]
	if status.Written.IsZero() {
		status.Written = in.loaded
	}
	return status
}

func (r *rewriter) noteAge(in *input) {
	if status := r.statusOf(in); status.Problem != "" {
		r.note(fmt.Sprintf("%s is %v old, and cannot be brought up to date: %s", in.name, time.Since(status.Written).Round(time.Second), status.Problem))
	}
}
