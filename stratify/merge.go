package stratify

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"

	"example.com/strata/internal/base/keys"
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
	var names keys.Table
	var parts [][]*Stratum
	limit := stats.MaxBands
	merged.Spec.NoBands = s.Spec.NoBands || other.Spec.NoBands
	if merged.Spec.NoBands {
		limit = 1
	}
	for _, part := range []*Statistics{s, other} {
		for i := range part.Strata {
			stratum := &part.Strata[i]
			id := int(names.Add([]byte(s.identity(stratum.Key))))
			if id == len(parts) {
				parts = append(parts, nil)
			}
			parts[id] = append(parts[id], stratum)
			if stratum.Bands == nil && stratum.Values.Min != stratum.Values.Max {
				limit = 1
			}
		}
	}
	strata := make([]Stratum, len(parts))
	for id, same := range parts {
		var err error
		if strata[id], err = mergeStrata(same, min(limit, bands.Limit(len(parts)))); err != nil {
			return nil, err
		}
	}
	for _, id := range keys.Order(len(strata), func(id int) string { return string(strata[id].Key) }) {
		merged.Strata = append(merged.Strata, strata[id])
	}
	return merged, merged.computeGammas(unwatched(), nil)
}

func (s *Statistics) checkMerge(other *Statistics) error {
	a, b := &s.Spec, &other.Spec
	switch {
	case s.isFormat1 || other.isFormat1:
		return errNotExact
	case !reflect.DeepEqual(a.GroupBys, b.GroupBys) || !slices.Equal(a.Aggregates, b.Aggregates) || a.FoldKeys != b.FoldKeys:
		return errors.New("the statistics have other keys or aggregates")
	case !slices.EqualFunc(a.GroupWeights, b.GroupWeights, GroupWeight.equal):
		return errors.New("the statistics have other weights of groups")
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

func (w GroupWeight) equal(other GroupWeight) bool {
	return w.Weight == other.Weight && maps.Equal(w.Key, other.Key)
}

var errNotExact = errors.New("the statistics of a design, or of format 1, lack the exact sums that merging needs")

// identity returns what the keys of one stratum have in common.
func (s *Statistics) identity(key Key) string {
	if s.Spec.FoldKeys {
		return string(keys.AppendFolded(nil, string(key)))
	}
	return string(key)
}

// mergeStrata joins the parts of one stratum, in at most so many bands.
func mergeStrata(parts []*Stratum, limit int) (Stratum, error) {
	largest := slices.MaxFunc(parts, func(a, b *Stratum) int { return cmp.Compare(a.Rows, b.Rows) })
	merged := Stratum{Key: largest.Key}
	summaries := make([]stats.Summary, 1+len(largest.Others))
	var counter bands.Counter
	for _, part := range parts {
		merged.Rows += part.Rows
		for j := range summaries {
			var ok bool
			if summaries[j], ok = summaries[j].Merge(part.Aggregate(j)); !ok {
				return merged, errNotExact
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
	return merged, nil
}
