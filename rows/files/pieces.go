package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/base/table"
)

// A Cuttable is a part that can be one piece of a long text.
type Cuttable interface {
	Part
	// Rest returns where the rows beyond [File.Stop] start, once a fold has read the others.
	Rest() int64
	// Continue returns the part of the next piece, which starts with them after so many more lines.
	Continue(next *File, lines int64, isLast bool, options table.Options) (Cuttable, error)
}

// pieceBytes is 64 MiB by default.
func pieceBytes(options table.Options) int {
	const splitsInPiece, splitBytes = 256, 256 << 10
	return splitsInPiece * int(cmp.Or(options.SplitBytes, splitBytes))
}

// overlapBytes is what a piece has beyond its own, so that its last row ends within it.
func overlapBytes(options table.Options) int {
	const slack = 64 << 10
	return options.WithDefaults().MaxRowBytes + slack
}

// canCut reports that rows can be read without knowing all that follows them.
func canCut(start []byte, options table.Options) bool {
	skipsFooter := options.SkipFooter != nil && *options.SkipFooter > 0
	return isText(start) && !skipsFooter && len(options.SkipLines) == 0 && options.Totals != table.SkipTotals
}

// EachPiece gives visit a long content as one table after another, each of which it must fold. The
// next is decoded meanwhile. Open is [OpenEntries] with its formats.
func (c *Content) EachPiece(ctx context.Context, options table.Options, open func([]Entry, table.Options) (*Table, error), visit func(*Table) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	entry, own, overlap := c.Entry, pieceBytes(options), overlapBytes(options)
	// The first piece has no end at which totals could be.
	first := options
	first.Totals = table.KeepTotals
	var spare []byte
	for {
		end := len(c.piece) - overlap
		if c.hasMore {
			entry.decoded.Stop = int64(end)
		}
		t, err := open([]Entry{entry}, first)
		if err != nil {
			return err
		}
		if !c.hasMore {
			return visit(t)
		}
		part, ok := t.members[0].part.(Cuttable)
		if !ok {
			return fmt.Errorf("%s: its format cannot be read in pieces", c.label())
		}
		var reader errgroup.Group
		next, hasMore := append(spare[:0], c.piece[end:]...), false
		reader.Go(func() (err error) {
			next, hasMore, err = readUpTo(ctx, c.stream, next, own+overlap)
			return err
		})
		if err := visit(t); err != nil {
			c.closers = nil // The reader may be waiting for a pipe, and its decoder must not be closed under it.
			return err
		}
		if err := reader.Wait(); err != nil {
			return fmt.Errorf("%s: %w", c.label(), err)
		}
		rest := int(part.Rest())
		lines := table.CountLineEnds(c.piece[:rest])
		// The overlap begins within a row that has now been read.
		next = next[:copy(next, next[rest-end:])]
		spare, c.piece, c.hasMore = c.piece, next, hasMore
		entry.decoded = &File{Name: c.label(), Size: int64(len(next)), data: bytes.NewReader(next)}
		if entry.part, err = part.Continue(entry.decoded, int64(lines), !hasMore, options); err != nil {
			return fmt.Errorf("%s: %w", c.label(), err)
		}
	}
}

// WithRows lists the names of the files that are read and have anything below their header.
func (t *Table) WithRows() map[string]bool {
	names := map[string]bool{}
	for _, m := range t.members {
		names[m.file.Name] = m.part != nil && m.part.SplitCount() > 0
	}
	return names
}

func (t *Table) openDecoded(ctx context.Context, m *member, entry *Entry, formats []Format) (err error) {
	m.file, m.partitions = entry.decoded, entry.Partitions
	if entry.part != nil {
		m.part = entry.part
		return nil
	}
	m.part, err = recognise(ctx, m.file, t.options, formats)
	return err
}
