package table

import "slices"

// chooseRows checks the given types, applies the filter, and parses the numbers of the rows that
// pass. It leaves in the selection, and in the number columns, those that are not bad.
func (b *batcher) chooseRows(rows *selection) error {
	b.wellFormed = *rows
	if b.anyDropped {
		clear(b.dropped)
		b.anyDropped = false
	}
	if b.feed.deriver == nil {
		b.readNumbers(rows)
		b.checkTypes(rows)
	} else if err := b.filter(rows); err != nil {
		return err
	}
	if b.anyDropped {
		b.undropped = b.listUndropped(b.undropped, &b.wellFormed)
		b.wellFormed.kept = b.undropped
	}
	b.markExceptions(rows)
	if !b.anyDropped {
		return nil
	}
	b.survivors = b.listUndropped(b.survivors, rows)
	for _, column := range b.eager {
		keep(column.values, b.survivors)
	}
	if rows.kept == nil {
		rows.kept = b.survivors
	} else {
		rows.kept = keep(rows.kept, b.survivors)
	}
	return nil
}

// markExceptions drops the rows of [Query.Except], without making them bad.
func (b *batcher) markExceptions(rows *selection) {
	except := b.feed.Query().Except
	if len(except) == 0 {
		return
	}
	next, _ := slices.BinarySearch(except, rows.frame.position(rows.from))
	for i := 0; i < rows.len() && next < len(except); i++ {
		if row := rows.frameRow(i); rows.frame.position(row) == except[next] {
			b.dropped[row-rows.from], b.anyDropped = true, true
			b.feed.report.Rows++
			next++
		}
	}
}

func (b *batcher) readNumbers(rows *selection) {
	for _, column := range b.eager {
		column.read(rows, b.spans, b.drop)
	}
}

func (b *batcher) checkTypes(rows *selection) {
	for _, column := range b.checked {
		column.read(rows, b.spans, b.drop)
	}
}

func (b *batcher) filter(rows *selection) error {
	d, report := b.feed.deriver, &b.feed.report
	badBefore := report.Bad
	b.checkTypes(rows)
	d.start(*rows)
	passing := d.choose(b)
	if d.err != nil {
		return d.err
	}
	if b.passing == nil {
		b.passing = make([]int32, BatchRows)
	}
	kept := passing.List(b.passing, rows.count)
	if len(kept) < rows.count {
		rows.kept = kept
	}
	b.readNumbers(rows)
	var badPassing int64
	for i := 0; b.anyDropped && i < len(kept); i++ {
		if b.dropped[kept[i]] {
			badPassing++
		}
	}
	b.feed.badPassing += badPassing
	badOthers := report.Bad - badBefore - badPassing
	report.Excluded += int64(rows.count-len(kept)) - badOthers
	return nil
}

// drop makes a row of the frame a bad one, unless it is that already.
func (b *batcher) drop(row int, why flaw) {
	if rows := &b.batch.rows; !b.dropped[row-rows.from] {
		b.dropped[row-rows.from], b.anyDropped = true, true
		b.feed.rejectRow(rows.frame, row, why)
	}
}

// listUndropped returns the indexes within a selection of its good rows. The list is never nil.
func (b *batcher) listUndropped(list []int32, rows *selection) []int32 {
	if list == nil {
		list = make([]int32, 0, BatchRows)
	}
	list = list[:0]
	for i := range rows.len() {
		if !b.dropped[rows.frameRow(i)-rows.from] {
			list = append(list, int32(i))
		}
	}
	return list
}
