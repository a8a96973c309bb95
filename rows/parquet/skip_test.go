package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
)

// unreadable writes a row group of two rows with some statistics, and spoils its pages. So a fold
// succeeds only if it skips the group.
func unreadable(t *testing.T, kind arrow.DataType, statistics format.Statistics, hasOrder bool) string {
	values := array.MakeArrayOfNull(memory.DefaultAllocator, kind, 2)
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: kind, Nullable: true}}, nil)
	var out bytes.Buffer
	writer, err := NewWriter(&out, schema)
	testkit.Check(t, err)
	testkit.Check(t, writer.Write(array.NewRecord(schema, []arrow.Array{values}, 2)))
	testkit.Check(t, writer.flush())
	meta := &writer.meta.RowGroups[0].Columns[0].MetaData
	meta.Statistics, meta.DataPageOffset, writer.meta.ColumnOrders = statistics, 1<<40, nil
	if hasOrder {
		writer.meta.ColumnOrders = append(writer.meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	testkit.Check(t, writer.Close())
	return out.String()
}

func TestStatisticsSkipOnlyWhatCannotMatch(t *testing.T) {
	word := func(bits uint64) []byte { return binary.LittleEndian.AppendUint64(nil, bits) }
	between := func(least, greatest []byte) format.Statistics {
		return format.Statistics{MinValue: least, MaxValue: greatest}
	}
	floats := func(least, greatest float64) format.Statistics {
		return between(word(math.Float64bits(least)), word(math.Float64bits(greatest)))
	}
	integer, unsigned, float, text := arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Uint64, arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	for _, c := range []struct {
		kind          arrow.DataType
		statistics    format.Statistics
		hasOrder      bool
		skipped, read string
	}{
		{integer, between(word(math.MaxUint64), word(5)), false, "v > 5;v < -1", "v >= 5;v = -1;v IS NULL"},
		{integer, format.Statistics{Min: word(1), Max: word(5)}, true, "1 = 2", "v > 5"},
		{integer, format.Statistics{NullCount: 2}, true, "v = 1;v IS NOT NULL", "v IS NULL;coalesce(v, 1) = 1"},
		{integer, between(word(1)[:4], word(5)[:4]), true, "1 = 2", "v > 5"},
		{unsigned, between(word(1), word(math.MaxUint64)), true, "v < 1", "v > 5"},
		{unsigned, between(word(3), word(5)), false, "1 = 2", "v > 5"},
		{float, floats(1, 2), true, "v < 1", "v > 2;v <> 1;NOT v < 3"},
		{float, floats(1, math.NaN()), true, "1 = 2", "v < 1"},
		{float, floats(math.NaN(), 2), true, "1 = 2", "v < 1;v = 1"},
		{text, between([]byte("b"), []byte("d\xc3")), true, "v < 'b';v >= 'e'", "v = 'dé';v = 'b'"},
		{text, between([]byte("b"), []byte("d")), false, "1 = 2", "v = 'a'"},
		{text, format.Statistics{}, true, "1 = 2", "v = 'a'"},
	} {
		content := unreadable(t, c.kind, c.statistics, c.hasOrder)
		for filters, isSkipped := range map[string]bool{c.skipped: true, c.read: false} {
			for filter := range strings.SplitSeq(filters, ";") {
				source, err := open(t, table.Rules{Filter: filter}, content)
				testkit.Check(t, err)
				report, err := table.Scan(t.Context(), source, table.Query{})
				if !isSkipped {
					t.Run(filter, func(t *testing.T) { testkit.Fails(t, err, "damaged") })
				} else if err != nil || report.Excluded != 2 {
					t.Errorf("%s with %+v, %s: %+v, %v", c.kind, c.statistics, filter, report, err)
				}
			}
		}
	}
}
