package stratify

import (
	"strings"

	"example.com/strata/internal/base/keys"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// Statistics is the result of pass 1. It is exact, and so merges to the same bits in any order.
type Statistics struct {
	// Spec has the input's own column names, and lists every grouping in GroupBys.
	Spec   Spec
	Schema rows.Schema
	Report rows.Report
	// Strata are ordered by key.
	Strata []Stratum
	// Gamma is γ, the sum of all γi.
	Gamma float64

	// groupings are kept from the working out of γ, since a cube has hundreds.
	groupings []*Grouping
	// isFormat1 says that the first release saved it, whose fingerprint of a file was another.
	isFormat1 bool
}

// A Stratum is the rows that share one value of every key.
type Stratum struct {
	Key Key
	// Population has the number of rows, and describes the first aggregate.
	stats.Population
	// Others describes the further aggregates.
	Others []stats.Summary
	// Gamma is γi. A sample of s rows adds γi²/s to the sum of squared relative errors.
	Gamma float64
}

// Aggregate describes the j-th aggregate.
func (s *Stratum) Aggregate(j int) stats.Summary {
	if j == 0 {
		return s.Values
	}
	return s.Others[j-1]
}

// Missing counts the rows that have no value of the j-th aggregate.
func (s *Statistics) Missing(j int) int64 {
	missing := s.Report.Rows
	for c := range s.Strata {
		missing -= s.Strata[c].Aggregate(j).Count
	}
	return missing
}

// A Key holds one value for each key column.
type Key string

// NewKey returns the key with those values.
func NewKey(values ...string) Key { return Key(keys.Join(values)) }

// Values returns the text of each key column. That of null is empty; see [Statistics.IsNull].
func (k Key) Values() []string { return keys.Split(strings.ReplaceAll(string(k), keys.EmptyText, "")) }

// IsNull reports whether one column of a key is null and not empty text. Only a source that
// declares its types tells those apart.
func (s *Statistics) IsNull(key Key, column int) bool {
	return s.Schema.Declared && keys.Value(string(key), column) == ""
}

func (k Key) String() string { return strings.Join(k.Values(), ", ") }
