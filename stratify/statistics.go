package stratify

import (
	"strconv"
	"strings"

	"example.com/strata/internal/base/encode"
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

// appendKeyValue appends one value of a key as JSON.
func (s *Statistics) appendKeyValue(dst []byte, text string) []byte {
	if s.Schema.Declared && text == "" {
		return append(dst, "null"...)
	}
	return encode.JSONString(dst, strings.TrimPrefix(text, keys.EmptyText))
}

func (k Key) String() string { return strings.Join(k.Values(), ", ") }

// LookAlikes returns the pairs of keys that differ only in case or outer spaces.
func (s *Statistics) LookAlikes() (pairs [][2]Key) {
	for _, pair := range keys.LookAlikes(len(s.Strata), func(i int) string { return string(s.Strata[i].Key) }) {
		pairs = append(pairs, [2]Key{s.Strata[pair[0]].Key, s.Strata[pair[1]].Key})
	}
	return pairs
}

// JSONEncoder returns a function that appends the i-th stratum as one JSON object. A mean and
// a deviation of no values are null.
func (s *Statistics) JSONEncoder() func(dst []byte, i int) []byte {
	var keyNames, aggregateNames [][]byte
	opener := `{"key":{`
	for _, key := range s.Spec.Keys {
		keyNames, opener = append(keyNames, append(encode.JSONString([]byte(opener), key), ':')), ","
	}
	opener = `,"aggr":{`
	for _, aggregate := range s.Spec.Aggregates {
		aggregateNames, opener = append(aggregateNames, append(encode.JSONString([]byte(opener), aggregate.Column), `:{"count":`...)), ","
	}
	closer := append(encode.Float([]byte(`,"gamma":`), s.Gamma, 64), '}')
	return func(dst []byte, i int) []byte {
		stratum := &s.Strata[i]
		column := 0
		for text := range keys.Each(string(stratum.Key)) {
			dst = s.appendKeyValue(append(dst, keyNames[column]...), text)
			column++
		}
		dst = strconv.AppendInt(append(dst, `},"count":`...), stratum.Rows, 10)
		for j, name := range aggregateNames {
			summary := stratum.Aggregate(j)
			dst = strconv.AppendInt(append(dst, name...), summary.Count, 10)
			if summary.Count == 0 {
				dst = append(dst, `,"mean":null,"stddev":null}`...)
				continue
			}
			dst = encode.Float(append(dst, `,"mean":`...), summary.Mean, 64)
			dst = append(encode.Float(append(dst, `,"stddev":`...), summary.StdDev, 64), '}')
		}
		return append(encode.Float(append(dst, `},"gamma_i":`...), stratum.Gamma, 64), closer...)
	}
}
