package stratify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
)

// ErrOtherSample says that rows are not those that a design was saved with.
var ErrOtherSample = errors.New("the sample does not fit its design: rows were changed, or the design is another sample's")

// Save writes the sample's design as JSON, for [LoadDesign], with a digest of its rows.
func (s *Sample) Save(w io.Writer) (err error) {
	design := s.Design
	if source := s.Source(); source.Schema().Types != nil {
		if design.digest, err = digestOf(context.Background(), source, source.Schema().Types, 0); err != nil {
			return err
		}
	}
	return design.Save(w)
}

// Verify fails with [ErrOtherSample] unless a source has the rows that the design was saved with,
// in any order. The types are those of [Statistics.SampleSchema], as the source's format has them.
// A design without a digest, as of format 1, passes any rows; see [Design.CheckRows].
func (d *Design) Verify(ctx context.Context, source rows.Source, types []table.ColumnType, workers int) error {
	if d.digest == "" {
		return nil
	}
	digest, err := digestOf(ctx, source, types, workers)
	if bad, isBad := errors.AsType[*rows.RowError](err); isBad {
		return fmt.Errorf("%w (%s)", ErrOtherSample, bad.Error())
	}
	if err == nil && digest != d.digest {
		return ErrOtherSample
	}
	return err
}

// digestOf adds up a hash of each row's typed values, which every format of a sample keeps.
func digestOf(ctx context.Context, source rows.Source, types []table.ColumnType, workers int) (string, error) {
	query := rows.Query{Workers: workers, Borrows: true}
	for column, kind := range types {
		query.Typed, query.Types = append(query.Typed, column), append(query.Types, kind.Lossless())
	}
	states, _, err := rows.Fold(ctx, source, query, func() *digester { return &digester{types: query.Types} })
	var sum uint64
	for _, state := range states {
		sum += state.sum
	}
	return fmt.Sprintf("%016x", sum), err
}

type digester struct {
	types         []table.ColumnType
	sum           uint64
	hashes, words []uint64
	text          []byte
}

func (d *digester) Add(batch *rows.Batch) error {
	d.hashes = append(d.hashes[:0], make([]uint64, batch.NumRows())...)
	for column, values := range batch.Typed() {
		d.addColumn(&d.types[column].Type, values)
	}
	for _, hash := range d.hashes {
		d.sum += hash
	}
	return nil
}

// addColumn mixes one value into the hash of each row. Null counts as empty text, since CSV cannot
// tell them apart.
func (d *digester) addColumn(kind *value.Type, values arrow.Array) {
	d.words = append(d.words[:0], make([]uint64, len(d.hashes))...)
	// The common kinds are spared the making of their text.
	switch typed := values.(type) {
	case *array.Int64:
		for row, x := range typed.Int64Values() {
			d.words[row] = uint64(x)
		}
	case *array.Float64:
		for row, x := range typed.Float64Values() {
			if d.words[row] = math.Float64bits(x + 0); math.IsNaN(x) {
				d.words[row] = d.wordOf(kind, values, row)
			}
		}
	case *array.String:
		for row := range d.words {
			if d.words[row] = nullWord; typed.ValueLen(row) > 0 {
				d.words[row] = xxh3.HashString(typed.Value(row))
			}
		}
	default:
		for row := range d.words {
			d.words[row] = d.wordOf(kind, values, row)
		}
	}
	hasNulls := values.NullN() > 0
	for row, word := range d.words {
		if hasNulls && values.IsNull(row) {
			word = nullWord
		}
		d.hashes[row] = mix(mix(word) + d.hashes[row])
	}
}

const nullWord = 0x8f1bbcdc5a827999

func (d *digester) wordOf(kind *value.Type, values arrow.Array, row int) uint64 {
	if d.text = value.Append(d.text[:0], kind, values, row); len(d.text) == 0 {
		return nullWord
	}
	return xxh3.Hash(d.text)
}

// mix is the last step of SplitMix64, after an increment so that 0 does not stay 0.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
