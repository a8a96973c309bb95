package stratify

import (
	"context"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// drawFromShortlist returns nil if pass 1 left no shortlist for this draw, or one that falls short.
func (p *Plan) drawFromShortlist(ctx context.Context, source rows.Source, seed uint64, run Run) (*Sample, error) {
	var l *shortlist
	select {
	case l = <-p.shortlist:
	default:
		return nil, nil
	}
	if _, key := newDrawRandom(seed); key != l.key || !l.index.Covers(source) || p.Rows() > maxListed {
		return nil, nil
	}
	r, index := newReservoir(p, seed), l.index
	if l.fill(r); !r.isFull() {
		return nil, nil
	}
	sample := r.sample(p, seed)
	positions := make([]int64, len(sample.Rows))
	for i := range positions {
		positions[i] = sample.Rows[i].position
	}
	texts, err := index.Fetch(ctx, positions, rows.Query{Workers: run.Workers, Progress: run.Progress})
	if err != nil {
		return nil, err
	}
	for i, text := range texts {
		sample.Rows[i].Text = text
	}
	return sample, nil
}

// fill gives the cells the hashes of their rows, without the text.
func (l *shortlist) fill(r *reservoir) {
	parallel.Ranges(len(r.strata), func(from, to int) {
		for c := from; c < to; c++ {
			l.fillSmallCells(r, &r.strata[c], l.order[c])
		}
	})
	parallel.Each(l.lists, func(list rowList) {
		p := &picker{reservoir: r}
		list.eachBatch(func(batch rowList) {
			for i, id := range batch.ids {
				batch.ids[i] = l.rank[id]
			}
			candidates := p.withinStratum(batch.ids, batch.hashes)
			p.pick(batch.ids, batch.hashes, candidates, p.valuesAt(batch.values, candidates), func(dst []byte, _ int) []byte { return dst })
		})
	})
}

// fillSmallCells also limits the other cells to the hashes of which the lists have all.
func (l *shortlist) fillSmallCells(r *reservoir, s *stratumCells, id int32) {
	s.limit.Store(0)
	for i := s.first; i < s.first+s.count; i++ {
		c := &r.cells[i]
		if !r.banded || c.quota > stats.KeptTickets {
			c.limit.Store(min(c.limit.Load(), l.limits[id]))
			s.limit.Store(l.limits[id])
			continue
		}
		lowest := l.bands[id].LowestTickets(r.bands[i])
		for ; c.filled < c.quota; c.filled++ {
			r.rows[c.first+c.filled].hash = lowest[c.filled]
		}
		c.limit.Store(0)
	}
}
