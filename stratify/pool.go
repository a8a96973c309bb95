package stratify

import (
	"slices"
	"sync"
	"sync/atomic"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/shards"
	"example.com/strata/rows"
	"example.com/strata/stratify/internal/bands"
)

// privateBytes is what all workers together may hold in tallies of their own.
const privateBytes = 512 << 20

// A pool holds each stratum once for all workers of pass 1. A tally of its own is the fastest for a
// worker, but with many strata every worker would have a copy of each. So a worker whose tally
// outgrows its share of memory gives it to the pool, and adds its further rows there.
//
// The pool is cut into parts by a hash of the key, so that workers seldom wait for each other.
type pool struct {
	spec *Spec
	// workerBytes is the most that a worker keeps to itself.
	workerBytes int64
	parts       []poolPart

	// These are the size of all parts together.
	strata, keyBytes, farBytes atomic.Int64
}

type poolPart struct {
	sync.Mutex
	*tally // nil until it has rows
	// counted is what the pool's size has of it.
	counted size
}

// newPool returns nil for a single worker, whose tally has no copies.
func newPool(spec *Spec, workers int) *pool {
	if workers == 1 {
		return nil
	}
	// More parts would leave each too few rows of a batch for their cache misses to overlap.
	const mostParts = 64
	return &pool{
		spec:        spec,
		workerBytes: min(privateBytes, spec.memoryLimit()/3) / int64(workers),
		parts:       make([]poolPart, min(4*workers, mostParts)),
	}
}

// change works on a part that the caller has locked, and unlocks it.
func (p *pool) change(part *poolPart, work func(*tally)) {
	defer part.Unlock()
	if part.tally == nil {
		part.tally = newTally(p.spec)
	}
	part.limitBands(bands.Limit(int(p.strata.Load())))
	work(part.tally)
	if now := part.size(); now != part.counted {
		p.strata.Add(now.strata - part.counted.strata)
		p.keyBytes.Add(now.keyBytes - part.counted.keyBytes)
		p.farBytes.Add(now.farBytes - part.counted.farBytes)
		part.counted = now
	}
}

func (p *pool) checkSize() error {
	return p.spec.checkSize(size{p.strata.Load(), p.keyBytes.Load(), p.farBytes.Load()})
}

// visit calls work on each part with the items that belong there. It comes back later to a part
// that another worker is using.
func (p *pool) visit(items [][]int32, work func(t *tally, items []int32)) error {
	for _, waits := range [...]bool{false, true} {
		for i, own := range items {
			part := &p.parts[i]
			switch {
			case len(own) == 0:
				continue
			case waits:
				part.Lock()
			case !part.TryLock():
				continue
			}
			p.change(part, func(t *tally) { work(t, own) })
			items[i] = own[:0]
			if err := p.checkSize(); err != nil {
				return err
			}
		}
	}
	return nil
}

// take moves the first count strata of a worker's tally to the pool, and leaves it a router.
// The worker's shortlist ends here, so pass 2 will read the input.
func (p *pool) take(t *tally, count int) error {
	ids := make([][]int32, len(p.parts))
	for id := range count {
		part := shards.Of(t.table.Key(id), len(ids))
		ids[part] = append(ids[part], int32(id))
	}
	err := p.visit(ids, func(part *tally, own []int32) { part.copyStrata(t, own) })
	*t = tally{pool: p, router: &router{pool: p, rows: make([][]int32, len(p.parts))}}
	return err
}

// A router adds one worker's rows to the pool.
type router struct {
	pool *pool
	rows [][]int32 // of the batch, for each part

	// These hold the rows of one part.
	finder keys.Finder
	keys   keys.List
	values []float64
}

func (r *router) add(batch *rows.Batch) error {
	offsets, data := batch.Keys()
	for row := range len(offsets) - 1 {
		part := shards.Of(data[offsets[row]:offsets[row+1]], len(r.rows))
		r.rows[part] = append(r.rows[part], int32(row))
	}
	return r.pool.visit(r.rows, func(t *tally, own []int32) {
		r.keys.Reset()
		for _, row := range own {
			r.keys.Append(data[offsets[row]:offsets[row+1]])
		}
		ids := r.finder.AddList(&t.table, &r.keys)
		t.addMoments(ids, func(j int) []float64 { return r.gatherValues(batch.Numbers(j), own) })
		if t.bandLimit > 1 {
			t.addBands(ids, r.gatherValues(batch.Numbers(0), own), nil)
		}
	})
}

func (r *router) gatherValues(values []float64, rows []int32) []float64 {
	r.values = slices.Grow(r.values[:0], len(rows))[:len(rows)]
	for i, row := range rows {
		r.values[i] = values[row]
	}
	return r.values
}

// combine returns tallies that have each of the workers' strata once.
func combine(workers []*tally) (totals, error) {
	if !slices.ContainsFunc(workers, func(t *tally) bool { return t.router != nil }) {
		return totals{parallel.Reduce(workers, (*tally).merge)}, nil
	}
	p := workers[0].pool
	err := parallel.ForEach(len(workers), func(i int) error { return p.take(workers[i], workers[i].Len()) })
	var all totals
	for i := range p.parts {
		if part := p.parts[i].tally; part != nil {
			part.limitBands(bands.Limit(int(p.strata.Load())))
			all = append(all, part)
		}
	}
	p.parts = nil
	return all, err
}
