package reservoir

import (
	"example.com/strata/internal/base/shards"
)

type portableRow struct {
	Cell int
	Hash uint64
	Text []byte
}

type portableShard struct {
	Rows     []portableRow
	Outliers []outlier
}

// Export cuts the rows so far into shards, by stratum.
func (p *Picker) Export(count int) ([][]byte, error) {
	parts := make([]portableShard, count)
	for i := range p.cells {
		c := &p.cells[i]
		for _, row := range p.rows[c.first:][:c.filled] {
			part := &parts[row.Stratum%count]
			part.Rows = append(part.Rows, portableRow{i, row.hash, row.Text})
		}
	}
	if p.outliers != nil {
		for _, row := range p.outliers.found {
			part := &parts[row.Stratum%count]
			part.Outliers = append(part.Outliers, row)
		}
	}
	return shards.EncodeAll(parts)
}

// Import offers the rows of a shard.
func (p *Picker) Import(shard []byte) error {
	part, err := shards.Decode[portableShard](shard)
	if len(part.Outliers) > 0 {
		p.outliers.add(part.Outliers...)
	}
	for _, row := range part.Rows {
		p.insert(&p.cells[row.Cell], row.Hash, func(dst []byte) []byte { return append(dst, row.Text...) })
	}
	return err
}
