package cluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/shards"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

// A listing is a state that notes each row's position and number.
type listing struct{ lines []string }

func (l *listing) Add(batch *rows.Batch) error {
	for row, x := range batch.Numbers(0) {
		l.lines = append(l.lines, fmt.Sprint(batch.Positions()[row], ":", x))
	}
	return nil
}

func (l *listing) Export(int) ([][]byte, error) {
	return [][]byte{[]byte(strings.Join(l.lines, " "))}, nil
}

func (l *listing) Import(shard []byte) error {
	l.lines = append(l.lines, strings.Fields(string(shard))...)
	return nil
}

func init() {
	cluster.Register("listing", func([]byte, table.Source) (cluster.State, error) { return &listing{}, nil })
}

// inTasks is an executor with a task for each split, whose outcomes travel as they would on a cluster.
func inTasks(t *testing.T) cluster.Executor {
	return func(ctx context.Context, source table.Source, q table.Query, recipe cluster.Recipe) (states [][]byte, outcomes []*cluster.Outcome, err error) {
		var stretches []table.Stretch
		var guessed []*cluster.Outcome
		for i := range source.SplitCount() {
			stretches = append(stretches, table.Stretch{From: i, To: i + 1})
			guessed = append(guessed, cluster.FoldStretch(ctx, source, table.Query{}, stretches[i], table.Discard{}))
		}
		stretches, err = cluster.Locate(ctx, source, stretches, guessed)
		testkit.Check(t, err)
		for _, stretch := range stretches {
			state, err := recipe.NewState(source)
			if err != nil {
				return nil, nil, err
			}
			sent, err := shards.Encode(cluster.FoldStretch(ctx, source, q, stretch, state))
			testkit.Check(t, err)
			outcome, err := shards.Decode[cluster.Outcome](sent)
			testkit.Check(t, err)
			exported, err := state.Export(1)
			testkit.Check(t, err)
			states, outcomes = append(states, exported...), append(outcomes, &outcome)
		}
		return states, outcomes, nil
	}
}

func list(ctx context.Context, t *testing.T, text, recipe string) ([]string, error) {
	source, err := rows.Read(ctx, strings.NewReader(text), rows.Options{SplitBytes: 97})
	testkit.Check(t, err)
	defer source.Close()
	makeRecipe := func() (cluster.Recipe, error) { return cluster.Recipe{Name: recipe}, nil }
	states, _, err := cluster.Fold(ctx, source, rows.Query{Numbers: []int{0}, Workers: 1}, makeRecipe, func() *listing { return &listing{} })
	if err != nil {
		return nil, err
	}
	return states[0].lines, nil
}

func TestTasksSeeTheRowsOfALocalFold(t *testing.T) {
	for seed := range uint64(20) {
		random, text := rand.New(rand.NewPCG(seed, 0)), "v,note\n"
		for i := range 100 {
			// Quoted lines that look like rows make the tasks guess their starts wrongly.
			text += fmt.Sprintf("%d,\"%s\"\n", i, strings.Repeat("7,x\n", random.IntN(1<<random.IntN(7))))
		}
		want, err := list(t.Context(), t, text, "listing")
		testkit.Check(t, err)
		got, err := list(cluster.With(t.Context(), inTasks(t)), t, text, "listing")
		testkit.Check(t, err)
		if !slices.Equal(got, want) || len(want) != 100 {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestFaultsKeepTheirPlaceAndCure(t *testing.T) {
	remote, text := cluster.With(t.Context(), inTasks(t)), "v,note\n"+strings.Repeat("1,x\n", 90)
	_, err := list(remote, t, text+"one,x\n2,x\n", "listing")
	testkit.Fails(t, err, "line 92", "-bad-rows skip")
	_, err = list(remote, t, text, "other")
	testkit.Fails(t, err, `no state "other"`)
}
