package reservoir

import (
	"example.com/strata/internal/base/shards"
)

type portableRow struct {
	Cell int
	Hash uint64
	Text []byte
}

// Export cuts the rows so far into shards, by stratum.
func (p *Picker) Export(count int) ([][]byte, error) {
	parts := make([][]portableRow, count)
	for i := range p.cells {
		c := &p.cells[i]
		for _, row := range p.rows[c.first:][:c.filled] {
			parts[row.Stratum%count] = append(parts[row.Stratum%count], portableRow{i, row.hash, row.Text})
		}
	}
	return shards.EncodeAll(parts)
}

// Import offers the rows of a shard.
func (p *Picker) Import(shard []byte) error {
	part, err := shards.Decode[[]portableRow](shard)
	for _, row := range part {
		p.insert(&p.cells[row.Cell], row.Hash, func(dst []byte) []byte { return append(dst, row.Text...) })
	}
	return err
}
