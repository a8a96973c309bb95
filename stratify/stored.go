package stratify

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// FormatVersion is the version of stored statistics and designs.
const FormatVersion = 1

// storedHead is a stored design without its strata. Statistics alone have no budget.
type storedHead struct {
	Format int `json:"format"`
	Spec
	Schema rows.Schema `json:"schema"`
	Report rows.Report `json:"input"`
	Gamma  float64     `json:"gamma"`
	Budget *Budget     `json:"budget,omitempty"`
	Seed   *uint64     `json:"seed,omitempty,string"`
}

// storedStrata holds one array for each field, which is small and quick to read.
type storedStrata struct {
	Keys       [][]string `json:"key"`
	Rows       []int64    `json:"count"`
	Drawn      []int64    `json:"drawn"`
	Aggregates []struct {
		Count   []int64   `json:"count"`
		Mean    []float64 `json:"mean"`
		MeanAbs []float64 `json:"mean_abs"`
		StdDev  []float64 `json:"stddev"`
		Min     []float64 `json:"min"`
		Max     []float64 `json:"max"`
	} `json:"aggr"`
	// Each entry is the shift, then for each band the step from the ID before, and the count.
	Bands [][]uint64 `json:"bands"`
}

// Save writes the statistics as JSON, for [LoadStatistics].
func (s *Statistics) Save(w io.Writer) error { return s.save(w, storedHead{}, nil) }

// Save writes the design as JSON, for [LoadDesign].
func (d *Design) Save(w io.Writer) error {
	return d.save(w, storedHead{Budget: &d.Budget, Seed: &d.Seed}, d.Sizes)
}

func (s *Statistics) save(w io.Writer, head storedHead, sizes []int64) error {
	head.Format, head.Spec, head.Schema, head.Report, head.Gamma = FormatVersion, s.Spec, s.Schema, s.Report, s.Gamma
	text, err := json.Marshal(head)
	if err != nil {
		return err
	}
	// The arrays are formatted here because encoding/json would use one core and hold them all.
	out := &arrayWriter{Writer: bufio.NewWriter(w), length: len(s.Strata)}
	out.text(string(text[:len(text)-1]) + ",\n" + `"strata":{"key":[`)
	for column := range s.Spec.Keys {
		out.array(comma(column), func(dst []byte, c int) []byte {
			return rows.AppendJSONString(dst, keys.Value(string(s.Strata[c].Key), column))
		})
	}
	out.array("],\n"+`"count":`, func(dst []byte, c int) []byte { return strconv.AppendInt(dst, s.Strata[c].Rows, 10) })
	if sizes != nil {
		out.array(",\n"+`"drawn":`, func(dst []byte, c int) []byte { return strconv.AppendInt(dst, sizes[c], 10) })
	}
	out.text(",\n" + `"aggr":[`)
	for j := range s.Spec.Aggregates {
		floats := func(name string, field func(stats.Summary) float64) {
			out.array(",\n\""+name+`":`, func(dst []byte, c int) []byte { return rows.AppendFloat(dst, field(s.Strata[c].Aggregate(j)), 64) })
		}
		out.array(comma(j)+`{"count":`, func(dst []byte, c int) []byte { return strconv.AppendInt(dst, s.Strata[c].Aggregate(j).Count, 10) })
		floats("mean", func(v stats.Summary) float64 { return v.Mean })
		if slices.ContainsFunc(s.Strata, func(c Stratum) bool { return c.Aggregate(j).Min < 0 }) {
			floats("mean_abs", func(v stats.Summary) float64 { return v.MeanAbs })
		}
		floats("stddev", func(v stats.Summary) float64 { return v.StdDev })
		floats("min", func(v stats.Summary) float64 { return v.Min })
		floats("max", func(v stats.Summary) float64 { return v.Max })
		out.text("}")
	}
	out.text("]")
	if slices.ContainsFunc(s.Strata, func(c Stratum) bool { return c.Bands != nil }) {
		out.array(",\n"+`"bands":`, func(dst []byte, c int) []byte { return appendBands(dst, s.Strata[c].Bands) })
	}
	out.text("}}\n")
	return out.Flush()
}

func comma(index int) string { return ","[:min(index, 1)] }

// An arrayWriter leaves errors to Flush, as bufio does.
type arrayWriter struct {
	*bufio.Writer
	length int
}

func (w *arrayWriter) text(text string) { _, _ = w.WriteString(text) }

func (w *arrayWriter) array(prefix string, appendItem func(dst []byte, i int) []byte) {
	w.text(prefix + "[")
	_ = parallel.Write(w, w.length, func(dst []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			dst = appendItem(append(dst, comma(i)...), i)
		}
		return dst
	})
	w.text("]")
}

func appendBands(dst []byte, bands *stats.Bands) []byte {
	if bands == nil {
		return append(dst, "[]"...)
	}
	dst = strconv.AppendUint(append(dst, '['), uint64(bands.Shift), 10)
	previous := uint64(0)
	for _, band := range bands.List {
		dst = strconv.AppendUint(append(dst, ','), band.ID-previous, 10)
		dst, previous = strconv.AppendInt(append(dst, ','), band.Count, 10), band.ID
	}
	return append(dst, ']')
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
	if stored.Format > FormatVersion {
		return nil, fmt.Errorf("the statistics have format %d, but this release reads up to %d; upgrade Strata", stored.Format, FormatVersion)
	}
	s := &Statistics{Spec: stored.Spec, Schema: stored.Schema, Report: stored.Report}
	design := &Design{Plan: &Plan{Statistics: s}}
	if err == nil {
		err = s.restore(&stored.Strata)
	}
	if err == nil && stored.Budget != nil && stored.Seed != nil {
		design.Budget, design.Seed, design.Sizes = *stored.Budget, *stored.Seed, stored.Strata.Drawn
		if len(design.Sizes) != len(s.Strata) || !slices.Contains(stats.Draws, design.Budget.Draw) {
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
	count, more := len(stored.Rows), len(s.Spec.Aggregates)-1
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
		len(stored.Keys) != len(s.Spec.Keys) || len(stored.Aggregates) != more+1 || len(s.Report.Conventions) != more+1 ||
		slices.ContainsFunc(s.Report.Conventions, func(c rows.Convention) bool { return c.Decimal == "" }) {
		return errUneven
	}
	s.Strata = make([]Stratum, count)
	values := make([]string, len(stored.Keys))
	for c := range s.Strata {
		stratum := &s.Strata[c]
		for i, column := range stored.Keys {
			values[i] = column[c]
		}
		stratum.Key, stratum.Rows, stratum.Others = NewKey(values...), stored.Rows[c], make([]stats.Summary, 0, more)
		for j := range stored.Aggregates {
			a := &stored.Aggregates[j]
			summary := stats.Summary{Count: a.Count[c], Mean: a.Mean[c], MeanAbs: a.MeanAbs[c], StdDev: a.StdDev[c], Min: a.Min[c], Max: a.Max[c]}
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
	return s.computeGammas()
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
