package table

import (
	"strings"

	"example.com/strata/rows/expr"
)

// A Skipper tells from bounds alone that no row of a partition or a row group passes a filter. A
// nil one skips nothing. It is safe for concurrent use.
type Skipper struct {
	filter *expr.Expressions
	rules  Rules
}

// NewSkipper returns nil unless the rules have a filter. A mistake in it is left for [Bind] to report.
func NewSkipper(rules Rules) *Skipper {
	filter, err := expr.Parse(rules.Filter, rules.Derive)
	if err != nil || rules.Filter == "" {
		return nil
	}
	return &Skipper{filter, rules}
}

// Skipper returns that of the fold, which is nil if it must see every row.
func (f *Feed) Skipper() *Skipper { return f.skipper }

// MayMatch is [expr.Expressions.MayMatch]. It distrusts the bounds of a column whose values the rules change.
func (s *Skipper) MayMatch(boundsOf func(column string) (expr.Bounds, bool)) bool {
	if s == nil {
		return true
	}
	return s.filter.MayMatch(func(column string) (expr.Bounds, bool) {
		bounds, isKnown := boundsOf(column)
		for name, given := range s.rules.Types {
			if strings.EqualFold(strings.TrimSpace(name), column) && !given.Equal(bounds.Type) {
				return bounds, false
			}
		}
		if len(s.rules.Missing) > 0 && !bounds.Type.TakesAnyText() {
			bounds.HasNulls = true
		}
		return bounds, isKnown
	})
}
