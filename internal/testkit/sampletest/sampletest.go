// Package sampletest draws samples for the tests of what shows or writes them.
package sampletest

import (
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// Spec groups by k and averages those columns.
func Spec(aggregates ...string) stratify.Spec {
	spec := stratify.Spec{Keys: []string{"k"}}
	for _, column := range aggregates {
		spec.Aggregates = append(spec.Aggregates, stratify.Aggregate{Column: column})
	}
	return spec
}

// Draw samples the content of a file, with the seed 1.
func Draw(t testing.TB, content string, spec stratify.Spec, budget stratify.Budget) *stratify.Sample {
	t.Helper()
	source, err := rows.Read(t.Context(), strings.NewReader(content), rows.Options{})
	testkit.Check(t, err)
	defer source.Close()
	sample, err := stratify.Draw(t.Context(), source, spec, budget, 1, stratify.Run{})
	testkit.Check(t, err)
	return sample
}
