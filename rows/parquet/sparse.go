package parquet

import (
	"encoding/binary"
	"io"

	"example.com/strata/internal/base/table"
)

// WriteSparse writes a whole file, in time that grows with the table's values and not with its nulls.
func WriteSparse(w io.Writer, sparse *table.Sparse) error {
	writer, err := NewWriter(w, sparse.Schema)
	if err != nil {
		return err
	}
	err = writer.writeGroup(int64(sparse.Len()), func(column int, s *shredder) {
		s.addSparse(&sparse.Columns[column], sparse.Len())
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

// addSparse takes a flat column of so many rows.
func (s *shredder) addSparse(column *table.SparseColumn, rows int) {
	e := &s.leaves[0]
	next, present := 0, 0
	for i, row := range column.Rows {
		if column.Values.IsNull(i) {
			continue
		}
		isFull := len(e.plain) >= pageBytes
		if int(row) > next || isFull {
			e.addRuns(present, int(row)-next)
			present = 0
		}
		if isFull {
			e.full, e.page = append(e.full, e.page), page{}
		}
		e.plain = s.appendPlain(e.plain, e.Leaf, column.Values, i)
		next, present = int(row)+1, present+1
	}
	e.addRuns(present, rows-next)
}

// addRuns adds the definitions of so many values, and then of so many nulls.
func (p *page) addRuns(values, nulls int) {
	const isNull, isDefined = 0, 1
	if values > 0 {
		p.runs = append(binary.AppendUvarint(p.runs, uint64(values)<<1), isDefined)
	}
	if nulls > 0 {
		p.runs = append(binary.AppendUvarint(p.runs, uint64(nulls)<<1), isNull)
	}
	p.entries += values + nulls
	p.nulls += nulls
}
