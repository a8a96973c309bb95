package reservoir

import (
	"math"
	"slices"

	"example.com/strata/internal/base/large"
	"example.com/strata/stats"
)

const (
	guideBits = 11
	// Guides pay where a search takes so many steps, and while they fit the processor's cache.
	leastGuidedSteps = 5
	maxGuidedStrata  = 1024
	// contested marks an entry that several bands share.
	contested = math.MaxUint16
)

// A guide gives a band's cell within its stratum, by a hash of the band. A tail draw takes
// every row of some cells, and so must find the cell of every row of the input.
type guide [1 << guideBits]uint16

func entryOf(band uint64) uint64 { return band * 0x9e3779b97f4a7c15 >> (64 - guideBits) }

func (r *Reservoir) makeGuides() {
	if r.searchSteps < leastGuidedSteps || len(r.strata) > maxGuidedStrata {
		return
	}
	r.guides = make([]guide, len(r.strata))
	for stratum := range r.strata {
		s := &r.strata[stratum]
		var isTaken [1 << guideBits]bool
		for cell, band := range r.bands[s.first:][:s.count] {
			at := entryOf(band)
			r.guides[stratum][at] = uint16(cell)
			if isTaken[at] {
				r.guides[stratum][at] = contested
			}
			isTaken[at] = true
		}
	}
}

// findCells sets p.searches to the candidates' bands, and p.targets to their cells. For a band that
// has no cell it gives another of the stratum's.
func (p *Picker) findCells(ids []int32, candidates []int32, values []float64) {
	p.targets = slices.Grow(p.targets[:0], len(candidates))[:len(candidates)]
	p.searches = slices.Grow(p.searches[:0], len(candidates))[:len(candidates)]
	if p.guides != nil {
		p.followGuides(ids, candidates, values)
		return
	}
	for i, row := range candidates {
		p.targets[i] = uint32(ids[row])
	}
	large.Prefetch(p.strata, p.targets)
	for i, stratum := range p.targets {
		s := &p.strata[stratum]
		p.targets[i], p.searches[i] = s.first, search{stats.BandOf(values[i], s.shift), s.count}
	}
	large.Prefetch(p.bands, p.targets)
	// All searches take each step together, so that none waits for its own last one.
	for range p.searchSteps {
		halve(p.searches, p.targets, p.bands)
	}
}

func (p *Picker) followGuides(ids []int32, candidates []int32, values []float64) {
	strata, guides := p.strata, p.guides
	targets, searches := p.targets[:len(candidates)], p.searches[:len(candidates)]
	for i, row := range candidates {
		s := &strata[ids[row]]
		band := stats.BandOf(values[i], s.shift)
		cell := uint32(guides[ids[row]][entryOf(band)])
		if cell == contested {
			at, _ := slices.BinarySearch(p.bands[s.first:][:s.count], band)
			cell = min(uint32(at), s.count-1)
		}
		targets[i], searches[i].band = s.first+cell, band
	}
}
