package sketch

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	"example.com/strata/sketch"
)

// LoadFile reads saved sketches, or a checkpoint with its position.
func LoadFile(path string) (*sketch.Table, json.RawMessage, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	return load(file, path)
}

// LoadEntry reads the saved sketches of a listed file or object.
func LoadEntry(ctx context.Context, entry *rows.Entry) (*sketch.Table, error) {
	file, err := entry.Open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", entry.Name, err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	table, _, err := load(file, entry.Name)
	return table, err
}

func load(file io.Reader, path string) (*sketch.Table, json.RawMessage, error) {
	table, position, err := sketch.Load(file)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, position, nil
}

// loadRolledUp merges files, by -keys if that is given.
func loadRolledUp(job *cli.Job, patterns ...string) (*sketch.Table, error) {
	entries, err := job.ListFiles(patterns, rows.Options{NoPathColumns: true})
	if err != nil {
		return nil, err
	}
	var total *sketch.Table
	for _, entry := range entries {
		table, err := LoadEntry(job.Ctx(), &entry)
		if err != nil {
			return nil, err
		}
		tables := []*sketch.Table{table}
		if total != nil {
			tables = []*sketch.Table{total, table}
		}
		keys := tables[0].Keys
		if job.IsSet("keys") {
			keys = job.List("keys")
			for i, name := range keys {
				if at, err := (&rows.Schema{Columns: table.Keys}).Find(name); err == nil {
					keys[i] = table.Keys[at]
				}
			}
		} else if len(table.Keys) != len(keys) {
			return nil, fmt.Errorf("%s is by %q, and %s by %q; name the keys to roll up to with -keys", entries[0].Name, keys, entry.Name, table.Keys)
		}
		if total, err = sketch.Merge(keys, tables...); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return total, nil
}

func merge(job *cli.Job) error {
	if job.NArg() < 2 {
		job.Refuse("name the saved sketches to merge")
	}
	result, err := newResult(job)
	if err != nil {
		return err
	}
	table, err := loadRolledUp(job, job.Args().Tail()...)
	if err != nil {
		return err
	}
	return result.deliver(table)
}

// pick returns the table's only sketch of a kind, or the one of the named column.
func pick(table *sketch.Table, path string, kind sketch.Kind, name string) (int, error) {
	var found []int
	var names []string
	for i, column := range table.Columns {
		if column.Kind == kind {
			if names = append(names, column.Of); name == "" || strings.EqualFold(name, column.Of) {
				found = append(found, i)
			}
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(names) == 0:
		return 0, fmt.Errorf("%s has no %s sketch", path, kind)
	}
	return 0, fmt.Errorf("%s has %s sketches of %q; choose one with -%[2]s", path, kind, names)
}

func combine(job *cli.Job, operation sketch.Operation) error {
	names := job.List("theta")
	if job.NArg() != 3 || len(names) > 2 {
		job.Refuse("%s takes two files of saved sketches, and up to two -theta columns", operation)
	}
	result, err := newResult(job)
	if err != nil {
		return err
	}
	var tables [2]*sketch.Table
	var columns [2]int
	for side, path := range job.Args().Tail() {
		name := ""
		if len(names) > 0 {
			name = names[min(side, len(names)-1)]
		}
		if tables[side], err = loadRolledUp(job, path); err != nil {
			return err
		}
		if columns[side], err = pick(tables[side], store.Redact(path), sketch.KindTheta, name); err != nil {
			return err
		}
	}
	table, err := sketch.Combine(operation, tables[0], columns[0], tables[1], columns[1])
	if err != nil {
		return fmt.Errorf("%s and %s: %w", store.Redact(job.Args().Get(1)), store.Redact(job.Args().Get(2)), err)
	}
	return result.deliver(table)
}

func contains(job *cli.Job) error {
	if job.NArg() < 3 {
		return cli.Usagef("contains takes a file of saved sketches, and the values to look up")
	}
	path := job.Args().Get(1)
	table, err := loadRolledUp(job, path)
	if err != nil {
		return err
	}
	column, err := pick(table, store.Redact(path), sketch.KindBloom, strings.Join(job.List("bloom"), ","))
	if err != nil {
		return err
	}
	var lines [][]string
	encoder := json.NewEncoder(term.Guard(job.App.Writer))
	for _, value := range job.Args().Slice()[2:] {
		// A filter of integers has no other text.
		item, isItem := table.Columns[column].Hash.Item([]byte(value))
		for _, group := range table.Groups {
			filter := group.Sketches[column].(*sketch.Bloom)
			found := isItem && filter.Contains(item)
			if !job.Bool("json") {
				lines = append(lines, append(keyCells(group), value, map[bool]string{true: "probably", false: "no"}[found], term.Percent(filter.FalsePositiveRate())))
			} else if err := encoder.Encode(map[string]any{"key": table.KeyOf(group), "value": value, "contains": found, "fpp": filter.FalsePositiveRate()}); err != nil {
				return err
			}
		}
	}
	if job.Bool("json") {
		return nil
	}
	return term.NewTable(slices.Concat(table.Keys, []string{"value", "present", "false positives"}), len(table.Keys)+2, lines).Write(job.App.Writer)
}

func readRanks(job *cli.Job) (ranks []float64) {
	for _, text := range job.SplitList("ranks", job.String("ranks")) {
		rank, _, err := cli.ParseShare(text)
		if err != nil || !(rank >= 0 && rank <= 1) {
			job.Refuse("-ranks takes numbers from 0 to 1, not %q", text)
		}
		rank, _ = strconv.ParseFloat(strconv.FormatFloat(rank, 'g', 15, 64), 64) // 99.9% is 0.999
		ranks = append(ranks, rank)
	}
	return ranks
}
