package sketch

import (
	"bytes"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/shards"
	"example.com/strata/rows"
)

const recipeName = "sketch"

type portablePlan struct {
	Spec
	IDs, Numbers []int
}

func init() {
	cluster.Register(recipeName, func(stored []byte, source rows.Source) (cluster.State, error) {
		settings, err := shards.Decode[portablePlan](stored)
		return (&plan{Spec: settings.Spec, source: source, ids: settings.IDs, numbers: settings.Numbers}).newState(), err
	})
}

func (p *plan) recipe() (cluster.Recipe, error) {
	settings, err := shards.Encode(portablePlan{p.Spec, p.ids, p.numbers})
	return cluster.Recipe{Name: recipeName, Settings: settings}, err
}

func (s *state) Export(count int) (encoded [][]byte, err error) {
	parts := make([][]Group, count)
	for _, group := range s.list {
		shard := shards.Of([]byte(keys.Join(group.Key)), count)
		parts[shard] = append(parts[shard], group)
	}
	for _, part := range parts {
		var saved bytes.Buffer
		if err := (&Table{s.Keys, s.Columns, part}).Save(&saved, nil); err != nil {
			return nil, err
		}
		encoded = append(encoded, saved.Bytes())
	}
	return encoded, nil
}

func (s *state) Import(shard []byte) error {
	part, _, err := Load(bytes.NewReader(shard))
	if err != nil {
		return err
	}
	return s.mergeAll(part.Groups)
}
