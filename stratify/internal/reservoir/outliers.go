package reservoir

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"example.com/strata/stats"
	"example.com/strata/stratify/internal/lottery"
)

// FindOutliers makes a tail draw keep the outliers of the further aggregates, if they have any.
// Those of the first need no finding: its bands show them.
func (p *Plan) FindOutliers(others func(stratum int) []stats.Summary) {
	if !p.Draw.KeepsOutliers() || len(others(0)) == 0 {
		return
	}
	var shares stats.Quotas
	usual := make([][]stats.Usual, len(p.Sizes))
	for stratum, size := range p.Sizes {
		shares.Share(p.Population(stratum), p.Draw, size)
		for _, other := range others(stratum) {
			u := shares.Usual(other, len(others(stratum)))
			usual[stratum] = append(usual[stratum], u)
			if other.Count > 0 && (u.Excludes(other.Min) || u.Excludes(other.Max)) {
				p.usual = usual
			}
		}
	}
}

// HasOutliers reports that each [Batch] needs its Values and Others.
func (p *Plan) HasOutliers() bool { return p.usual != nil }

// outliers are the rows that a draw keeps for certain. How many there are shows only in pass 2.
// So each cell keeps as many of its other rows as it could need, and the quotas are set at the end.
type outliers struct {
	plan *Plan
	seed uint64

	mutex sync.Mutex
	found []outlier
}

type outlier struct {
	Stratum    int
	Band, Hash uint64
	Text       []byte
}

// setAside is the hash of an outlier, which enters no cell.
const setAside = math.MaxUint64

func (o *outliers) add(found ...outlier) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.found = append(o.found, found...)
}

func (o *outliers) take(b *Batch) {
	for j, values := range b.Others {
		for row, stratum := range b.Strata {
			if o.plan.usual[stratum][j].Excludes(values[row]) && b.Hashes[row] != setAside {
				band := stats.BandOf(b.Values[row], o.plan.shift(int(stratum)))
				o.add(outlier{int(stratum), band, b.Hashes[row], b.AppendRow(nil, row)})
				b.Hashes[row] = setAside
			}
		}
	}
}

// rest returns the plan for the rows that are no outliers. It returns false if the outliers do not
// fit pass 1.
func (o *outliers) rest() (*Plan, bool) {
	sizes := slices.Clone(o.plan.Sizes)
	reduced := map[int]*stats.Population{}
	for _, row := range o.found {
		p := reduced[row.Stratum]
		if p == nil {
			p = new(*o.plan.Population(row.Stratum))
			if p.Bands != nil {
				p.Bands = &stats.Bands{Shift: p.Bands.Shift, List: slices.Clone(p.Bands.List)}
			}
			reduced[row.Stratum] = p
		}
		sizes[row.Stratum]--
		removeRow(p, row.Band)
	}
	for stratum, p := range reduced {
		if p.Validate() != nil || sizes[stratum] < 1 {
			return nil, false
		}
	}
	population := func(stratum int) *stats.Population { return cmp.Or(reduced[stratum], o.plan.Population(stratum)) }
	return &Plan{Draw: o.plan.Draw, Sizes: sizes, Population: population, Reserve: o.plan.Reserve}, true
}

func removeRow(p *stats.Population, band uint64) {
	p.Rows--
	if band == stats.MissingBand {
		return
	}
	p.Values.Count--
	if p.Bands == nil {
		return
	}
	at := slices.IndexFunc(p.Bands.List, func(b stats.Band) bool { return b.ID == band })
	switch {
	case at < 0:
	case p.Bands.List[at].Count == 1:
		p.Bands.List = slices.Delete(p.Bands.List, at, at+1)
	default:
		p.Bands.List[at].Count--
	}
}

// rowsWithOutliers draws the rest of the sample from what the cells have kept.
func (r *Reservoir) rowsWithOutliers() ([]Row, bool) {
	plan, fits := r.outliers.rest()
	if !fits {
		return nil, false
	}
	rest := New(plan, r.outliers.seed).NewPicker()
	for e, text := range r.held() {
		if into, hasQuota := rest.cellOf(int(r.cells[e.cell].stratum), r.bands[e.cell]); hasQuota {
			rest.draft.add(into, e.hash, text)
		}
	}
	rest.commit()
	drawn, isWhole := rest.Rows()
	for _, row := range r.outliers.found {
		certain := Row{Text: row.Text, Stratum: row.Stratum, Weight: 1, Position: lottery.Position(r.key, row.Hash)}
		SetChance(&certain, 1)
		drawn = append(drawn, certain)
	}
	if !isWhole {
		return nil, false
	}
	slices.SortFunc(drawn, func(a, b Row) int { return cmp.Or(a.Stratum-b.Stratum, cmp.Compare(a.Position, b.Position)) })
	return drawn, true
}
