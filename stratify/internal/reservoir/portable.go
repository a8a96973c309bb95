package reservoir

import (
	"example.com/strata/internal/base/shards"
)

type portableRow struct {
	Cell uint32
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
	for e, text := range p.held() {
		part := &parts[int(p.cells[e.cell].stratum)%count]
		part.Rows = append(part.Rows, portableRow{e.cell, e.hash, text})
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
		p.draft.add(row.Cell, row.Hash, row.Text)
	}
	p.commit()
	return err
}
