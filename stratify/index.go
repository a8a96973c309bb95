package stratify

import (
	"slices"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// An index finds the strata of pass 1 by key.
type index struct {
	table keys.Table
	// folded holds the strata by folded key, if keys are folded.
	folded keys.Table
}

func (s *Statistics) newIndex() *index {
	x := &index{}
	x.table.Reserve(len(s.Strata))
	var finder keys.Finder
	var list keys.List
	var key []byte
	for some := range slices.Chunk(s.Strata, table.BatchRows) {
		list.Reset()
		for i := range some {
			key = append(key[:0], some[i].Key...)
			list.Append(key)
			if s.Spec.FoldKeys {
				x.folded.Add(keys.AppendFolded(key[:0], string(some[i].Key)))
			}
		}
		finder.AddList(&x.table, &list)
	}
	return x
}

// A strataFinder is one worker's view of an index.
type strataFinder struct {
	*index
	scratch []byte
}

func (x *index) newFinder() *strataFinder { return &strataFinder{index: x} }

func (f *strataFinder) find(batch *rows.Batch) ([]int32, error) {
	var err error
	ids := table.FindKeys(batch, &f.table, func(key []byte) int32 {
		f.scratch = keys.AppendFolded(f.scratch[:0], string(key))
		id := f.folded.Find(f.scratch)
		if id < 0 {
			err = errOtherRows
		}
		return id
	})
	return ids, err
}
