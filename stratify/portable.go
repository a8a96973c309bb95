package stratify

import (
	"example.com/strata/internal/base/shards"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// The names of the two passes' recipes.
const (
	MeasureRecipe = "pass1"
	DrawRecipe    = "pass2"
)

// NewState makes the state of one of the passes, for a worker of a [rows.Executor].
func NewState(recipe rows.Recipe) (rows.PortableState, error) {
	if recipe.Name == MeasureRecipe {
		spec, err := shards.Decode[Spec](recipe.Settings)
		return newTally(&spec), err
	}
	design, err := LoadDesign(recipe.Settings)
	if err != nil {
		return nil, err
	}
	return design.newPickers()(), nil
}

type portableStratum struct {
	Key     []byte
	Moments [][]uint64
	Bands   stats.Bands
}

type portableTally struct {
	BandLimit int
	Strata    []portableStratum
}

func (t *tally) Export(count int) ([][]byte, error) {
	parts := make([]portableTally, count)
	for i := range parts {
		parts[i].BandLimit = t.bandLimit
	}
	for id := range t.table.Len() {
		stratum := portableStratum{Key: t.table.Key(id)}
		for j := range t.moments {
			stratum.Moments = append(stratum.Moments, t.moments[j].Words(id))
		}
		if t.bandLimit > 1 {
			stratum.Bands = t.bands[id].Counts()
		}
		part := &parts[shards.Of(stratum.Key, count)]
		part.Strata = append(part.Strata, stratum)
	}
	return shards.EncodeAll(parts)
}

func (t *tally) Import(shard []byte) error {
	part, err := shards.Decode[portableTally](shard)
	if err != nil {
		return err
	}
	t.bandLimit = min(t.bandLimit, part.BandLimit)
	for _, stratum := range part.Strata {
		id := t.table.Add(stratum.Key)
		t.fit()
		for j, words := range stratum.Moments {
			t.moments[j].MergeWords(int(id), words)
		}
		if t.bandLimit > 1 {
			t.bands[id].MergeCounts(stratum.Bands, t.bandLimit)
		}
	}
	return nil
}

type portableRow struct {
	Cell int
	Hash uint64
	Text []byte
}

func (p *picker) Export(count int) ([][]byte, error) {
	parts := make([][]portableRow, count)
	for i := range p.cells {
		c := &p.cells[i]
		for _, row := range p.rows[c.first:][:c.filled] {
			parts[row.Stratum%count] = append(parts[row.Stratum%count], portableRow{i, row.hash, row.Text})
		}
	}
	return shards.EncodeAll(parts)
}

func (p *picker) Import(shard []byte) error {
	part, err := shards.Decode[[]portableRow](shard)
	for _, row := range part {
		p.insert(&p.cells[row.Cell], row.Hash, func(dst []byte) []byte { return append(dst, row.Text...) })
	}
	return err
}
