package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/expr"
	"example.com/strata/rows/files"
	"example.com/strata/rows/parquet/internal/pages"
)

// mayMatch returns false if a row group's statistics show that no row of it passes a fold's filter.
func (p *part) mayMatch(feed *table.Feed, view *files.View, group int) bool {
	return feed.Skipper().MayMatch(func(name string) (expr.Bounds, bool) {
		column, err := feed.Schema().Find(name)
		if err != nil {
			return expr.Bounds{}, false
		}
		if constant := view.Constant(column); constant != nil {
			return constant.Bounds(view.Types[column]), true
		}
		return p.bounds(&p.groups[group], p.columns[view.Order[column]], view.Types[column])
	})
}

// bounds returns those of a column, as the type that it has in the table.
func (p *part) bounds(group *format.RowGroup, n *node, kind value.Type) (_ expr.Bounds, isKnown bool) {
	leaf := n.firstLeaf
	// A float that is widened may be read as another number than its text is.
	if n.children != nil || kind.Kind == value.Float && !kind.Equal(n.Type) {
		return expr.Bounds{}, false
	}
	statistics := &group.Columns[leaf].MetaData.Statistics
	// A count of nulls that was left out reads as 0, which so proves nothing.
	bounds := expr.Bounds{Type: kind, HasNulls: p.leaves[leaf].MaxDefinition > 0}
	if bounds.HasNulls && statistics.NullCount == group.NumRows {
		return bounds, true
	}
	if !p.isOrdered(leaf) {
		return bounds, false
	}
	least, hasLeast := pages.Text(&p.leaves[leaf], &kind, statistics.MinValue)
	greatest, hasGreatest := pages.Text(&p.leaves[leaf], &kind, statistics.MaxValue)
	bounds.Min, bounds.Max, bounds.HasValues = least, greatest, true
	// Some writers let a NaN spoil both bounds, and some cut a text short without raising it.
	isSpoilt := kind.Kind == value.Float && greatest == "NaN"
	if kind.Kind == value.Text && !statistics.IsMaxValueExact.V {
		bounds.Max += "\xff"
	}
	return bounds, hasLeast && hasGreatest && !isSpoilt
}

// isOrdered reports that a leaf's least and greatest value are those of its type. Writers have got
// the order of the other types wrong. The format's older fields for both are never used, since they
// compare bytes and unsigned numbers as signed.
func (p *part) isOrdered(leaf int) bool {
	stored, kind := p.leaves[leaf].Stored, &p.leaves[leaf].Type
	isSigned := (stored == format.Int32 || stored == format.Int64) && !kind.Unsigned
	if len(p.orders) != len(p.leaves) {
		return isSigned
	}
	_, isByType := p.orders[leaf].Value.(*format.TypeDefinedOrder)
	return isByType && (isSigned || kind.Unsigned || kind.Kind == value.Text || stored == format.Float || stored == format.Double)
}

// Ranges implements [files.Columnar].
func (p *part) Ranges(feed *table.Feed, view files.View, nth int, fields []int) (ranges []files.Range) {
	if !p.mayMatch(feed, &view, nth) {
		return nil
	}
	for _, field := range fields {
		for leaf := p.columns[field].firstLeaf; leaf < p.columns[field].endLeaf; leaf++ {
			begin, end := pages.Extent(&p.groups[nth].Columns[leaf].MetaData)
			if begin >= 0 && begin < end && end <= p.file.Size {
				ranges = append(ranges, files.Range{Begin: begin, End: end})
			}
		}
	}
	return ranges
}
