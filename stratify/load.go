package stratify

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/table"
	"example.com/strata/stats"
)

// storedStrata holds one array for each field, which is small and quick to read.
type storedStrata struct {
	Keys       [][]*string `json:"key"`
	Rows       []int64     `json:"count"`
	Drawn      []int64     `json:"drawn"`
	Aggregates []struct {
		Count []int64 `json:"count"`
		// Sum has null where it overflows.
		Sum     []*float64 `json:"sum"`
		Exact   [][]byte   `json:"exact"`
		Mean    []float64  `json:"mean"`
		MeanAbs []float64  `json:"mean_abs"`
		StdDev  []float64  `json:"stddev"`
		Min     []float64  `json:"min"`
		Max     []float64  `json:"max"`
	} `json:"aggr"`
	// Each entry is the shift, then for each band the step from the ID before, and the count.
	Bands [][]uint64 `json:"bands"`
}

// LoadStatistics reads what [Statistics.Save] or [Design.Save] wrote.
func LoadStatistics(data []byte) (*Statistics, error) {
	design, err := load(data)
	if err != nil {
		return nil, err
	}
	return design.Statistics, nil
}

// LoadDesign reads what [Design.Save] wrote.
func LoadDesign(data []byte) (*Design, error) {
	design, err := load(data)
	if err == nil && design.Sizes == nil {
		return nil, errors.New("these are statistics, not the design of a sample")
	}
	return design, err
}

func load(data []byte) (*Design, error) {
	var stored struct {
		storedHead
		Strata storedStrata `json:"strata"`
	}
	err := json.Unmarshal(data, &stored)
	if stored.Format > formatVersion {
		return nil, fmt.Errorf("the statistics have format %d, but this release reads up to %d; upgrade Strata", stored.Format, formatVersion)
	}
	s := &Statistics{Spec: stored.Spec, Schema: stored.Schema, Report: stored.Report, isFormat1: stored.Format == 1}
	design := &Design{Plan: &Plan{Statistics: s, reserves: stored.Reserves}, digest: stored.Digest}
	if err == nil {
		err = s.restore(&stored.Strata)
	}
	if err == nil && stored.Budget != nil && stored.Seed != nil {
		design.Budget, design.Seed, design.Sizes = *stored.Budget, *stored.Seed, stored.Strata.Drawn
		if len(design.Sizes) != len(s.Strata) || !slices.Contains(stats.Draws, design.Budget.Draw) || !design.hasItsReserve() {
			err = errUneven
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the stored statistics are damaged: %w", err)
	}
	return design, nil
}

var errUneven = errors.New("parts are missing")

func (s *Statistics) restore(stored *storedStrata) error {
	if err := s.Spec.validate(); err != nil {
		return err
	}
	count, more := len(stored.Rows), s.Spec.Summed()-1
	lengths := []int{count}
	for _, column := range stored.Keys {
		lengths = append(lengths, len(column))
	}
	for j := range stored.Aggregates {
		a := &stored.Aggregates[j]
		if a.MeanAbs == nil {
			a.MeanAbs = a.Mean
		}
		lengths = append(lengths, len(a.Count), len(a.Mean), len(a.MeanAbs), len(a.StdDev), len(a.Min), len(a.Max))
	}
	if count == 0 || slices.Min(lengths) != slices.Max(lengths) || stored.Bands != nil && len(stored.Bands) != count ||
		len(stored.Keys) != len(s.Spec.Keys) || len(stored.Aggregates) != more+1 || len(s.Report.Conventions) != len(s.Spec.Aggregates) ||
		slices.ContainsFunc(s.Report.Conventions, func(c table.Convention) bool { return c.Decimal == "" }) {
		return errUneven
	}
	if err := s.checkSchema(); err != nil {
		return err
	}
	s.Strata = make([]Stratum, count)
	values := make([]string, len(stored.Keys))
	for c := range s.Strata {
		stratum := &s.Strata[c]
		for i, column := range stored.Keys {
			values[i] = s.restoreKeyValue(column[c])
		}
		stratum.Key, stratum.Rows, stratum.Others = NewKey(values...), stored.Rows[c], make([]stats.Summary, 0, more)
		for j := range stored.Aggregates {
			a := &stored.Aggregates[j]
			summary := stats.Summary{Count: a.Count[c], Mean: a.Mean[c], MeanAbs: a.MeanAbs[c], StdDev: a.StdDev[c], Min: a.Min[c], Max: a.Max[c]}
			summary.Sum = float64(summary.Count) * summary.Mean
			if c < len(a.Sum) && a.Sum[c] != nil {
				summary.Sum = *a.Sum[c]
			}
			if c < len(a.Exact) {
				summary.Exact = string(a.Exact[c])
			}
			if j == 0 {
				stratum.Values = summary
			} else {
				stratum.Others = append(stratum.Others, summary)
			}
		}
		if stored.Bands != nil {
			stratum.Bands = restoreBands(stored.Bands[c])
		}
		if err := stratum.Validate(); err != nil {
			return err
		}
	}
	return s.computeGammas(unwatched(), nil)
}

func restoreBands(stored []uint64) *stats.Bands {
	if len(stored) == 0 {
		return nil
	}
	bands, id := &stats.Bands{Shift: uint8(stored[0])}, uint64(0)
	for i := 1; i+1 < len(stored); i += 2 {
		id += stored[i]
		bands.List = append(bands.List, stats.Band{ID: id, Count: int64(stored[i+1])})
	}
	return bands
}

func (s *Statistics) restoreKeyValue(text *string) string {
	switch {
	case text == nil:
		return ""
	case *text == "" && s.Schema.Declared:
		return keys.EmptyText
	}
	return *text
}

// checkSchema holds the stored spec and types to the stored columns.
func (s *Statistics) checkSchema() error {
	names := s.Schema.Names()
	for _, name := range slices.Concat(s.Spec.Keys, s.Spec.aggregateNames()) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%q is not among its columns", name)
		}
	}
	if s.Schema.Types != nil && len(s.Schema.Types) != len(names) {
		return errUneven
	}
	for i := range s.Schema.Types {
		if !s.Schema.Types[i].IsValid() {
			return fmt.Errorf("the type of %q is unknown", names[i])
		}
	}
	return nil
}
