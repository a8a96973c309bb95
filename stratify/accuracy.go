package stratify

// An Accuracy sums up the standard errors of one aggregate's means, over the groups that have a value of it.
type Accuracy struct {
	Groups int
	// Mean and Worst are relative to each group's mean |x|.
	Mean, Worst float64
	// MeanInUnits is the mean error in the aggregate's own units, and WorstInUnits that of the worst group.
	MeanInUnits, WorstInUnits float64
	// WorstGroup is the group of WorstGrouping that has the error Worst. The grouping is nil if no group has an error.
	WorstGrouping *Grouping
	WorstGroup    int
}

// Accuracies returns the accuracy of each aggregate.
func (f *Forecast) Accuracies() []Accuracy { return f.point().Aggregates }

// point sums up the forecast's errors. It leaves out the count of rows.
func (f *Forecast) point() CurvePoint {
	all := make([]Accuracy, f.aggregates())
	point, count := CurvePoint{Aggregates: all}, 0
	for group := range f.Len() {
		for j := range all {
			total, a := f.Total(group, j), &all[j]
			if total.Count == 0 {
				continue
			}
			relative := f.Error(group, j)
			inUnits := float64(relative * total.MeanAbs)
			count++
			point.Mean += relative
			a.Groups++
			a.Mean += relative
			a.MeanInUnits += inUnits
			if relative > a.Worst {
				a.Worst, a.WorstInUnits = relative, inUnits
				a.WorstGrouping, a.WorstGroup = f.Grouping, group
			}
		}
	}
	for j := range all {
		all[j].Mean /= float64(max(all[j].Groups, 1))
		all[j].MeanInUnits /= float64(max(all[j].Groups, 1))
		point.Worst = max(point.Worst, all[j].Worst)
	}
	point.Mean /= float64(max(count, 1))
	return point
}

// add counts in the accuracy of one of so many groupings, which all weigh the same.
func (a *Accuracy) add(other Accuracy, groupings int) {
	a.Groups += other.Groups
	a.Mean += other.Mean / float64(groupings)
	a.MeanInUnits += other.MeanInUnits / float64(groupings)
	if other.Worst > a.Worst {
		a.Worst, a.WorstInUnits = other.Worst, other.WorstInUnits
		a.WorstGrouping, a.WorstGroup = other.WorstGrouping, other.WorstGroup
	}
}
