package stratify

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// formatVersion is the version of stored statistics and designs. Format 2 has the types, the sums
// and the digest.
const formatVersion = 2

// storedHead is a stored design without its strata. Statistics alone have no budget.
type storedHead struct {
	Format int `json:"format"`
	Spec
	Schema   rows.Schema `json:"schema"`
	Report   rows.Report `json:"input"`
	Gamma    float64     `json:"gamma"`
	Budget   *Budget     `json:"budget,omitempty"`
	Seed     *uint64     `json:"seed,omitempty,string"`
	Digest   string      `json:"digest,omitempty"`
	Reserves []float64   `json:"reserves,omitempty"`
}

// Save writes the statistics as JSON, for [LoadStatistics].
func (s *Statistics) Save(w io.Writer) error { return s.save(w, storedHead{}, nil) }

// Save writes the design as JSON, for [LoadDesign].
func (d *Design) Save(w io.Writer) error {
	return d.save(w, storedHead{Budget: &d.Budget, Seed: &d.Seed, Digest: d.digest, Reserves: d.reserves}, d.Sizes)
}

func (s *Statistics) save(w io.Writer, head storedHead, sizes []int64) error {
	head.Format, head.Spec, head.Schema, head.Report, head.Gamma = formatVersion, s.Spec, s.Schema, s.Report, s.Gamma
	if s.isFormat1 {
		head.Format = 1
	}
	text, err := json.Marshal(head)
	if err != nil {
		return err
	}
	// The arrays are formatted here because encoding/json would use one core and hold them all.
	out := &arrayWriter{Writer: bufio.NewWriter(w), length: len(s.Strata)}
	out.text(string(text[:len(text)-1]) + ",\n" + `"strata":{"key":[`)
	for column := range s.Spec.Keys {
		out.array(comma(column), func(dst []byte, c int) []byte {
			return keys.AppendJSON(dst, keys.Value(string(s.Strata[c].Key), column), s.Schema.Declared)
		})
	}
	out.array("],\n"+`"count":`, func(dst []byte, c int) []byte { return strconv.AppendInt(dst, s.Strata[c].Rows, 10) })
	if sizes != nil {
		out.array(",\n"+`"drawn":`, func(dst []byte, c int) []byte { return strconv.AppendInt(dst, sizes[c], 10) })
	}
	out.text(",\n" + `"aggr":[`)
	for j := range s.Spec.Summed() {
		floats := func(name string, field func(stats.Summary) float64) {
			out.array(",\n\""+name+`":`, func(dst []byte, c int) []byte { return appendFinite(dst, field(s.Strata[c].Aggregate(j))) })
		}
		out.array(comma(j)+`{"count":`, func(dst []byte, c int) []byte { return strconv.AppendInt(dst, s.Strata[c].Aggregate(j).Count, 10) })
		floats("sum", func(v stats.Summary) float64 { return v.Sum })
		if sizes == nil && !s.isFormat1 {
			out.array(",\n"+`"exact":`, func(dst []byte, c int) []byte {
				return encode.QuoteJSON(base64.StdEncoding.AppendEncode(dst, []byte(s.Strata[c].Aggregate(j).Exact)), len(dst))
			})
		}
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

// comma returns what goes before the item of a list with that index.
func comma(index int) string {
	if index == 0 {
		return ""
	}
	return ","
}

func appendFinite(dst []byte, x float64) []byte {
	if math.IsInf(x, 0) {
		return append(dst, "null"...)
	}
	return encode.Float(dst, x, 64)
}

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
