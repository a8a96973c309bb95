package stats

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/strata/internal/base/parallel"
)

// A Row is one row of a sample.
type Row struct {
	// Stratum indexes the sample's populations.
	Stratum int
	Weight  float64
	// Banded is the row's value of the banded column. [Plain] samples may leave it out.
	Banded float64
	// Halves has the half-samples of a [Balanced] draw.
	Halves uint16
}

// A Sample estimates aggregates of its population. It is safe for concurrent use.
type Sample struct {
	draw        Draw
	populations []Population
	rows        []Row
	// order lists the rows by stratum. Those that were certain to be drawn come first, and the
	// others follow by band. place gives each row's index in it.
	order, place []int32
	strata       []stratumRows
	// reserve is nil unless the rows have half-samples.
	reserve func(stratum int) float64
}

// stratumRows says where a stratum's rows are in the sample's order.
type stratumRows struct{ first, firstUncertain, end int32 }

func (r stratumRows) size() int64    { return int64(r.end - r.first) }
func (r stratumRows) uncertain() int { return int(r.end - r.firstUncertain) }

// NewSample prepares estimates from rows that were drawn from the populations. For a [Plain]
// sample that is queried as [OtherColumn], a population needs nothing but Rows.
func NewSample(draw Draw, populations []Population, rows []Row) (*Sample, error) {
	for i, row := range rows {
		if row.Stratum < 0 || row.Stratum >= len(populations) || !(row.Weight >= 1) {
			return nil, fmt.Errorf("sample row %d has stratum %d and weight %g", i+1, row.Stratum, row.Weight)
		}
	}
	s := &Sample{draw: draw, populations: populations, rows: rows}
	s.sortRows()
	for stratum, at := range s.strata {
		if size := at.size(); size == 0 || size > populations[stratum].Rows {
			return nil, fmt.Errorf("the sample has %d of the %d rows of stratum %d", size, populations[stratum].Rows, stratum+1)
		}
	}
	return s, nil
}

// A seat is what a row is sorted by.
type seat struct {
	stratum, row int32
	band, tie    uint64
}

func (s *Sample) seatOf(i int) seat {
	row := s.rows[i]
	at := seat{stratum: int32(row.Stratum), row: int32(i)}
	if row.Weight == 1 {
		return at
	}
	// Within a band the order must be arbitrary: that of the input may follow a filter.
	p := &s.populations[row.Stratum]
	at.band = BandOf(row.Banded, p.Shift())
	at.tie = scramble(uint64(i)) | 1<<63
	if at.band == MissingBand {
		// A row without a value competed for its place just before the band of the mean.
		at.band = p.meanBand()
		at.tie = at.tie>>1 | 1
	}
	return at
}

func scramble(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	return (x ^ x>>29) * 0xbf58476d1ce4e5b9
}

func compareSeats(a, b seat) int {
	if a.band != b.band {
		return cmp.Compare(a.band, b.band)
	}
	return cmp.Or(cmp.Compare(a.tie, b.tie), int(a.row-b.row))
}

func (s *Sample) sortRows() {
	// The rows go to their strata first, which can then be sorted side by side.
	ends := make([]int, len(s.populations)+1)
	for _, row := range s.rows {
		ends[row.Stratum+1]++
	}
	for stratum := range s.populations {
		ends[stratum+1] += ends[stratum]
	}
	seats, next := make([]seat, len(s.rows)), slices.Clone(ends)
	for i, row := range s.rows {
		seats[next[row.Stratum]] = s.seatOf(i)
		next[row.Stratum]++
	}
	_ = parallel.ForEach(len(s.populations), func(stratum int) error {
		slices.SortFunc(seats[ends[stratum]:ends[stratum+1]], compareSeats)
		return nil
	})
	s.order = make([]int32, len(seats))
	s.place = make([]int32, len(seats))
	s.strata = make([]stratumRows, len(s.populations))
	for i, at := range seats {
		place := int32(i)
		s.order[place], s.place[at.row] = at.row, place
		stratum := &s.strata[at.stratum]
		if stratum.end == 0 {
			stratum.first, stratum.firstUncertain = place, place
		}
		stratum.end = place + 1
		if s.rows[at.row].Weight == 1 {
			stratum.firstUncertain = place + 1
		}
	}
}

// rowsOf lists a stratum's rows.
func (s *Sample) rowsOf(stratum int) []int32 {
	return s.order[s.strata[stratum].first:s.strata[stratum].end]
}

// undrawn returns how many rows of a stratum are not in the sample.
func (s *Sample) undrawn(stratum int) int64 {
	return s.populations[stratum].Rows - s.strata[stratum].size()
}
