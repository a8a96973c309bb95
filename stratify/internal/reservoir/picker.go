package reservoir

import (
	"slices"

	"example.com/strata/internal/base/table"

	"example.com/strata/stratify/internal/lottery"
)

// A Picker is one worker's way into a reservoir. It narrows each batch of rows down in steps: to
// those within their stratum's limit, then to those within their cell's.
type Picker struct {
	*Reservoir

	hashes     []uint64
	candidates []int32
	values     []float64
	searches   []search
	targets    []uint32 // each candidate's cell
	draft      lot
}

// NewPicker returns a picker for one goroutine.
func (r *Reservoir) NewPicker() *Picker { return &Picker{Reservoir: r} }

// A Batch is some rows that are offered together.
type Batch struct {
	Strata []int32
	Hashes []uint64
	// Values has the rows' values. If it is nil, ValuesAt gives those of the few that matter.
	Values   []float64
	ValuesAt func(rows []int32) []float64
	// AppendRow gives the text of a row that is kept. It may be nil.
	AppendRow func(dst []byte, row int) []byte
	// Others has the values of the further aggregates, if [Plan.HasOutliers].
	Others [][]float64
}

// Hashes returns those of some positions, in memory that the next call uses again.
func (p *Picker) Hashes(positions []int64) []uint64 {
	p.hashes = lottery.Hashes(p.hashes, p.key, positions)
	return p.hashes
}

// HashesOf is [Picker.Hashes] for the rows of a batch.
func (p *Picker) HashesOf(batch *table.Batch) []uint64 {
	p.hashes = lottery.HashesOf(p.hashes, p.key, batch)
	return p.hashes
}

// Pick offers each row to its cell.
func (p *Picker) Pick(b Batch) {
	if p.outliers != nil {
		p.outliers.take(&b)
	}
	candidates := p.narrow(&b)
	entries, text := p.draft.entries, p.draft.text
	for i, row := range candidates {
		begin := len(text)
		if b.AppendRow != nil {
			text = b.AppendRow(text, int(row))
		}
		entries = append(entries, entry{b.Hashes[row], p.targets[i], uint32(len(text) - begin)})
	}
	p.draft = lot{entries, text}
	p.commit()
}

// narrow returns the rows that are within their cells' limits, and sets p.targets to those cells.
func (p *Picker) narrow(b *Batch) []int32 {
	p.settling.RLock()
	defer p.settling.RUnlock()
	p.candidates = lottery.Within(p.candidates, b.Hashes, b.Strata, p.stratumLimits)
	if p.isParted {
		return p.withinCell(b.Strata, b.Hashes, p.candidates, p.valuesAt(b, p.candidates))
	}
	p.targets = p.targets[:0]
	for _, row := range p.candidates {
		p.targets = append(p.targets, uint32(b.Strata[row]))
	}
	return p.candidates
}

// PickCell is [Picker.Pick] for rows that are known to be in one band of a stratum. It keeps no
// text, and no other picker may be at work.
func (p *Picker) PickCell(stratum int, band uint64, positions []int64) {
	const hashedAtOnce = 1024
	at, hasQuota := p.cellOf(stratum, band)
	if !hasQuota {
		return
	}
	for part := range slices.Chunk(positions, hashedAtOnce) {
		limit := p.cellLimits[at]
		for _, hash := range p.Hashes(part) {
			if lottery.Below(hash, limit) == 1 {
				p.draft.add(at, hash, nil)
			}
		}
	}
	p.commit()
}

func (r *Reservoir) cellOf(stratum int, band uint64) (at uint32, hasQuota bool) {
	s := &r.strata[stratum]
	if !r.banded {
		return s.first, true
	}
	nth, hasQuota := slices.BinarySearch(r.bands[s.first:][:s.count], band)
	return s.first + uint32(nth), hasQuota
}

// valuesAt returns the candidates' values.
func (p *Picker) valuesAt(b *Batch, candidates []int32) []float64 {
	if b.Values == nil {
		return b.ValuesAt(candidates)
	}
	p.values = slices.Grow(p.values[:0], len(candidates))[:len(candidates)]
	for i, row := range candidates {
		p.values[i] = b.Values[row]
	}
	return p.values
}

// A search looks for a band among size cells.
type search struct {
	band uint64
	size uint32
}

// withinCell also sets p.targets.
func (p *Picker) withinCell(ids []int32, hashes []uint64, candidates []int32, values []float64) []int32 {
	p.findCells(ids, candidates, values)
	targets, searches, bands, limits, count := p.targets, p.searches, p.bands, p.cellLimits, 0
	for i, row := range candidates {
		at := targets[i]
		candidates[count], targets[count] = row, at
		count += atMost(bands[at]^searches[i].band, 0) & lottery.Below(hashes[row], limits[at])
	}
	p.targets = targets[:count]
	return candidates[:count]
}

//go:noinline
func halve(searches []search, firsts []uint32, bands []uint64) {
	firsts = firsts[:len(searches)]
	for i := range searches {
		s, half := &searches[i], searches[i].size/2
		firsts[i] += half & -uint32(atMost(bands[firsts[i]+half], s.band))
		s.size -= half
	}
}

func atMost(a, b uint64) int {
	if a <= b {
		return 1
	}
	return 0
}
