package stratify

import (
	"bytes"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/shards"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// The names of the two passes' recipes.
const (
	measureRecipe = "pass1"
	drawRecipe    = "pass2"
)

func init() {
	cluster.Register(measureRecipe, func(settings []byte, _ rows.Source) (cluster.State, error) {
		spec, err := shards.Decode[Spec](settings)
		return newTally(&spec), err
	})
	cluster.Register(drawRecipe, func(settings []byte, _ rows.Source) (cluster.State, error) {
		design, err := LoadDesign(settings)
		if err != nil {
			return nil, err
		}
		_, newPicker := design.newPickers()
		return newPicker(), nil
	})
}

func (s *Spec) recipe() (cluster.Recipe, error) {
	settings, err := shards.Encode(s)
	return cluster.Recipe{Name: measureRecipe, Settings: settings}, err
}

func (d *Design) recipe() (cluster.Recipe, error) {
	var stored bytes.Buffer
	err := d.Save(&stored)
	return cluster.Recipe{Name: drawRecipe, Settings: stored.Bytes()}, err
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
