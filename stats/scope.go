package stats

// A Scope is a variable in the strata that can hold rows of a group: those that neither the group's
// keys nor a filter on the keys rule out. It is safe for concurrent use.
type Scope struct {
	variable *Variable
	undrawnPart
	groups Groups
}

// Within returns the scope of some strata, or of all if the list is nil.
func (v *Variable) Within(strata []int) *Scope {
	scope := &Scope{variable: v, undrawnPart: emptyPart()}
	var knots []knot
	add := func(part *undrawnPart) {
		knots = append(knots, part.outline...)
		scope.rows += part.rows
		scope.weighted += part.weighted
		scope.least, scope.greatest = min(scope.least, part.least), max(scope.greatest, part.greatest)
		scope.negative += part.negative
		scope.positive += part.positive
	}
	for _, stratum := range strata {
		add(&v.strata[stratum])
	}
	if strata == nil {
		for stratum := range v.strata {
			add(&v.strata[stratum])
		}
	}
	scope.outline = outlineOf(knots)
	return scope
}

// Groups says what is known of a query's groups. The zero value claims nothing.
type Groups struct {
	// AreWhole says that each group is all the rows of some strata.
	AreWhole bool
	// Repeated counts the groups that have several rows in the sample, whatever the filter, and
	// Crossing those of them whose rows lie in several strata.
	Repeated, Crossing int
}

// For returns the scope for a query's groups.
func (s *Scope) For(groups Groups) *Scope {
	narrowed := *s
	narrowed.groups = groups
	return &narrowed
}

// foreignShare says how far to reckon with matches in strata where the sample shows none. That is
// in full, unless the groups keep to their strata, as invoices do to countries, so surely that
// the exceptions fit into the share of intervals that may miss.
func (g Groups) foreignShare() float64 {
	chance := float64(g.Crossing+1) / float64(g.Repeated+1)
	return min(square(chance/(1-Confidence)), 1)
}
