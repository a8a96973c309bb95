package lines

import (
	"example.com/strata/internal/base/table"
	"example.com/strata/rows/files"
)

// Rest implements [files.Cuttable].
func (f *File) Rest() int64 { return max(f.rest.Load(), f.Begin, f.Stop) }

// splitsEnd returns the offset before which the rows of the splits start.
func (f *File) splitsEnd() int64 {
	if f.Stop > 0 {
		return max(f.Stop, f.Begin)
	}
	return f.End
}

// Continue implements [files.Cuttable].
func (f *File) Continue(next *files.File, lines int64, isLast bool, options table.Options) (files.Cuttable, error) {
	piece := &File{File: next, Head: f.Head, End: next.Size, Form: f.Form, NewChunk: f.NewChunk, CheckEnd: f.CheckEnd}
	piece.splitBytes, piece.linesBefore = f.splitBytes, f.linesBefore+lines
	if isLast && f.CheckEnd != nil {
		return piece, f.CheckEnd(piece, options)
	}
	return piece, nil
}
