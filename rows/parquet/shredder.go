package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/value"
	"example.com/strata/rows/parquet/internal/pages"
)

// A page ends after the row with which it has so many bytes of values, or so many entries.
const (
	pageBytes   = 1 << 20
	pageEntries = 1 << 15
)

// A shredder takes the values of one column apart, into the entries of its leaves.
type shredder struct {
	root   *node
	leaves []entries
	err    error
}

// entries are those of one leaf, page by page.
type entries struct {
	*pages.Leaf
	full []page
	page
}

type page struct {
	definitions, repetitions []uint8
	// plain has a byte for each boolean, and any other value as Parquet stores it.
	plain []byte
	// A page of a sparse column has its definitions as encoded runs instead, and counts them.
	runs           []byte
	entries, nulls int
}

func newShredder(root *node, leaves []pages.Leaf) *shredder {
	s := &shredder{root: root}
	for leaf := root.firstLeaf; leaf < root.endLeaf; leaf++ {
		s.leaves = append(s.leaves, entries{Leaf: &leaves[leaf]})
	}
	return s
}

func (s *shredder) addAll(values arrow.Array) {
	for row := range values.Len() {
		s.add(s.root, values, row, 0)
		for i := range s.leaves {
			if e := &s.leaves[i]; len(e.plain) >= pageBytes || len(e.definitions) >= pageEntries {
				e.full, e.page = append(e.full, e.page), page{}
			}
		}
	}
}

// encode sets the chunks of the column's leaves.
func (s *shredder) encode(chunks []chunk) error {
	if s.err != nil {
		return fmt.Errorf("column %q: %w", s.root.Name, s.err)
	}
	for i := range s.leaves {
		if err := chunks[s.root.firstLeaf+i].encode(&s.leaves[i]); err != nil {
			return err
		}
	}
	return nil
}

// mark gives each leaf below a node an entry.
func (s *shredder) mark(n *node, definition, repetition int32) {
	for leaf := n.firstLeaf; leaf < n.endLeaf; leaf++ {
		e := &s.leaves[leaf-s.root.firstLeaf]
		e.definitions = append(e.definitions, uint8(definition))
		if e.MaxRepetition > 0 {
			e.repetitions = append(e.repetitions, uint8(repetition))
		}
	}
}

func (s *shredder) add(n *node, values arrow.Array, i int, repetition int32) {
	switch {
	case n.Kind == value.Null || values.IsNull(i):
		s.mark(n, n.definedAt-1, repetition)
	case n.children == nil:
		s.mark(n, n.definedAt, repetition)
		e := &s.leaves[n.firstLeaf-s.root.firstLeaf]
		e.plain = s.appendPlain(e.plain, e.Leaf, values, i)
	case n.Kind == value.Struct:
		for field, child := range n.children {
			s.add(child, values.(*array.Struct).Field(field), i, repetition)
		}
	default:
		lists := values.(array.ListLike)
		begin, end := lists.ValueOffsets(i)
		if begin == end {
			s.mark(n, n.definedAt, repetition)
		}
		for item := begin; item < end; item++ {
			s.add(n.children[0], lists.ListValues(), int(item), repetition)
			repetition = n.repeatsAt
		}
	}
}

func (s *shredder) appendPlain(dst []byte, leaf *pages.Leaf, values arrow.Array, i int) []byte {
	le := binary.LittleEndian
	switch typed := values.(type) {
	case *array.String:
		return appendSized(dst, typed.Value(i))
	case *array.Int64:
		return le.AppendUint64(dst, uint64(typed.Value(i)))
	case *array.Float64:
		return le.AppendUint64(dst, math.Float64bits(typed.Value(i)))
	case *array.Binary:
		return appendSized(dst, typed.Value(i))
	case *array.Boolean:
		if typed.Value(i) {
			return append(dst, 1)
		}
		return append(dst, 0)
	case *array.Int8:
		return le.AppendUint32(dst, uint32(typed.Value(i)))
	case *array.Int16:
		return le.AppendUint32(dst, uint32(typed.Value(i)))
	case *array.Uint8:
		return le.AppendUint32(dst, uint32(typed.Value(i)))
	case *array.Uint16:
		return le.AppendUint32(dst, uint32(typed.Value(i)))
	case *array.Time32:
		return le.AppendUint32(dst, uint32(s.atLeastMillis(int64(typed.Value(i)), typed.DataType())))
	case *array.Timestamp:
		return le.AppendUint64(dst, uint64(s.atLeastMillis(int64(typed.Value(i)), typed.DataType())))
	case *array.MonthDayNanoInterval:
		return s.appendInterval(dst, typed.Value(i))
	}
	width := values.DataType().(arrow.FixedWidthDataType).Bytes()
	stored := values.Data().Buffers()[1].Bytes()[(values.Data().Offset()+i)*width:][:width]
	switch {
	case leaf.Stored == format.Int32:
		return append(dst, stored[:4]...)
	case leaf.Stored == format.Int64:
		return append(dst, stored[:8]...)
	case leaf.Type.Kind == value.Decimal:
		dst = append(dst, stored...)
		slices.Reverse(dst[len(dst)-width:])
		return dst
	}
	return append(dst, stored...)
}

// atLeastMillis converts seconds, a unit that Parquet lacks.
func (s *shredder) atLeastMillis(ticks int64, kind arrow.DataType) int64 {
	if kind.(arrow.TemporalWithUnit).TimeUnit() != arrow.Second {
		return ticks
	}
	if ticks*1000/1000 != ticks {
		s.err = errors.New("a time lies beyond those of Parquet; write Arrow instead")
	}
	return ticks * 1000
}

func (s *shredder) appendInterval(dst []byte, interval arrow.MonthDayNanoInterval) []byte {
	millis := interval.Nanoseconds / 1e6
	if interval.Nanoseconds != 1e6*int64(uint32(millis)) {
		s.err = errors.New("an interval is negative or finer than Parquet's milliseconds; write Arrow instead")
	}
	for _, part := range [...]uint32{uint32(interval.Months), uint32(interval.Days), uint32(millis)} {
		dst = binary.LittleEndian.AppendUint32(dst, part)
	}
	return dst
}
