package stratify

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/bands"
)

// Merge returns the statistics of the rows of both, which must have one spec and one schema. They
// equal those of one pass over both to the bit, and serve a draw from both inputs together.
//
// With [Spec.FoldKeys], a stratum keeps the spelling of the part that has more of its rows, and
// beyond 1,024 spellings its bands may be finer than those of one pass.
func (s *Statistics) Merge(other *Statistics) (*Statistics, error) {
	if err := s.checkMerge(other); err != nil {
		return nil, err
	}
	merged := &Statistics{Spec: s.Spec, Schema: s.Schema, Report: s.Report}
	merged.Report.Origins = nil
	merged.Report.Add(&other.Report)
	if !s.Schema.Declared || !reflect.DeepEqual(s.Schema.Types, other.Schema.Types) {
		merged.Schema.Types = nil // What each part shows of a column does not say what both do.
	}
	merged.Spec.NoBands = s.Spec.NoBands || other.Spec.NoBands
	var err error
	if merged.Strata, _, err = merged.Spec.mergeParts(stats.MaxBands, s.Strata, other.Strata); err != nil {
		return nil, err
	}
	return merged, merged.computeGammas(unwatched(), nil)
}

// mergeParts joins the strata that have one key, each in at most so many bands. It returns them in
// order, and where those of each part went.
func (s *Spec) mergeParts(limit int, parts ...[]Stratum) (strata []Stratum, places [][]int32, err error) {
	var names keys.Table
	var same [][]*Stratum
	places = make([][]int32, len(parts))
	for p, part := range parts {
		for i := range part {
			stratum := &part[i]
			id := names.Add([]byte(s.identity(stratum.Key)))
			if int(id) == len(same) {
				same = append(same, nil)
			}
			same[id], places[p] = append(same[id], stratum), append(places[p], id)
			if s.NoBands || stratum.Bands == nil && stratum.Values.Min != stratum.Values.Max {
				limit = 1
			}
		}
	}
	limit = min(limit, bands.Limit(len(same)))
	unordered := make([]Stratum, len(same))
	var isInexact atomic.Bool
	parallel.Ranges(len(same), func(from, to int) {
		for id := from; id < to; id++ {
			var ok bool
			if unordered[id], ok = mergeStrata(same[id], limit); !ok {
				isInexact.Store(true)
			}
			if s.FoldKeys {
				unordered[id].Key = trimmed(string(unordered[id].Key))
			}
		}
	})
	if isInexact.Load() {
		return nil, nil, errNotExact
	}
	order := keys.Order(len(unordered), func(id int) string { return string(unordered[id].Key) })
	strata = make([]Stratum, len(order))
	for place, id := range order {
		strata[place] = unordered[id]
	}
	placeOf := inverse(order)
	for _, ids := range places {
		for i, id := range ids {
			ids[i] = placeOf[id]
		}
	}
	return strata, places, nil
}

// inverse returns the place of each number in an order.
func inverse(order []int32) []int32 {
	places := make([]int32, len(order))
	for place, id := range order {
		places[id] = int32(place)
	}
	return places
}

func (s *Statistics) checkMerge(other *Statistics) error {
	a, b := &s.Spec, &other.Spec
	switch {
	case s.isFormat1 || other.isFormat1:
		return errNotExact
	case a.difference(b) != "":
		return errors.New("the statistics have other " + a.difference(b))
	case !slices.Equal(s.Schema.Columns, other.Schema.Columns) || s.Schema.Declared != other.Schema.Declared:
		return errors.New("the statistics are of inputs with other columns")
	case !s.Schema.SameExpressions(&other.Schema):
		return table.ErrOtherExpressions
	case !s.Schema.SameInputs(&other.Schema):
		return errors.New("the expressions have read a column as different types; give it one")
	case !slices.Equal(s.Report.Conventions, other.Report.Conventions):
		return errors.New("the statistics are of inputs with other decimal marks or currencies")
	}
	return nil
}

// difference names what keeps two resolved specs from being one, or is empty.
func (s *Spec) difference(other *Spec) string {
	switch {
	case !slices.Equal(s.Keys, other.Keys) || !slices.EqualFunc(s.GroupBys, other.GroupBys, slices.Equal) || s.FoldKeys != other.FoldKeys || !slices.Equal(s.Aggregates, other.Aggregates):
		return "keys or aggregates"
	case !slices.EqualFunc(s.GroupWeights, other.GroupWeights, GroupWeight.equal):
		return "weights of groups"
	}
	return ""
}

func (w GroupWeight) equal(other GroupWeight) bool {
	return w.Weight == other.Weight && maps.Equal(w.Key, other.Key)
}

var errNotExact = errors.New("the statistics of a design, or of format 1, lack the exact sums that merging needs")

// identity returns what the keys of one stratum have in common.
func (s *Spec) identity(key Key) string {
	if s.FoldKeys {
		return string(keys.AppendFolded(nil, string(key)))
	}
	return string(key)
}

// mergeStrata joins the parts of one stratum, in at most so many bands. It returns false if
// they lack their exact sums.
func mergeStrata(parts []*Stratum, limit int) (Stratum, bool) {
	if only := parts[0]; len(parts) == 1 && (only.Bands == nil || len(only.Bands.List) <= limit) {
		return *only, only.Values.Count == 0 || only.Values.Exact != ""
	}
	largest := slices.MaxFunc(parts, func(a, b *Stratum) int { return cmp.Compare(a.Rows, b.Rows) })
	merged := Stratum{Key: largest.Key}
	summaries := make([]stats.Summary, 1+len(largest.Others))
	var counter bands.Counter
	for _, part := range parts {
		merged.Rows += part.Rows
		for j := range summaries {
			var ok bool
			if summaries[j], ok = summaries[j].Merge(part.Aggregate(j)); !ok {
				return merged, false
			}
		}
		switch {
		case limit == 1 || part.Values.Count == 0:
		case part.Bands != nil:
			counter.MergeCounts(*part.Bands, limit)
		default:
			counter.MergeCounts(stats.Bands{List: []stats.Band{{ID: stats.BandOf(part.Values.Min, 0), Count: part.Values.Count}}}, limit)
		}
	}
	merged.Values, merged.Others, merged.Bands = summaries[0], summaries[1:], counter.Bands(limit)
	return merged, true
}
