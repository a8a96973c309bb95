package table

import (
	"slices"

	"example.com/strata/internal/base/keys"
)

// FindKeys returns the number that a table gives the key of each row of a batch. For a key that it
// lacks, it calls missing, which may add it. A table must keep its numbers throughout a split.
// The result lasts until the next call.
func FindKeys(batch *Batch, known *keys.Table, missing func(key []byte) int32) []int32 {
	b := batch.batcher
	if b.key == nil || b.hasKeyColumn() {
		offsets, data := batch.Keys()
		return b.finder.Find(known, SpansOf(b.spans, offsets), data, missing)
	}
	codes := b.coder.encode(b.key, &batch.rows, known)
	if codes == nil {
		spans, data := b.locateKeys(&batch.rows)
		return b.finder.Find(known, spans, data, missing)
	}
	ids, unknown := b.coder.recall(codes)
	if len(unknown) == 0 {
		return ids
	}
	some := batch.rows.pick(unknown, &batch.picked)
	spans, data := b.locateKeys(&some)
	for i, id := range b.finder.Find(known, spans, data, missing) {
		ids[unknown[i]], b.coder.ids[codes[unknown[i]]] = id, id
	}
	return ids
}

// locateKeys leaves a key of one column where it is.
func (b *batcher) locateKeys(rows *selection) ([]Span, []byte) {
	if len(b.key.parts) == 1 {
		data, spans, _ := b.key.locate(&b.key.parts[0], rows)
		return spans, data
	}
	offsets, data := b.readKeys(rows)
	return SpansOf(b.spans, offsets), data
}

// SpansOf returns, in the memory of spans, those of the values of [Batch.Text].
func SpansOf(spans []Span, offsets []int32) []Span {
	spans = spans[:len(offsets)-1]
	for i, end := range offsets[1:] {
		spans[i] = Span{Begin: uint32(offsets[i]), End: uint32(end)}
	}
	return spans
}

// A keyCoder spares the rows of a format with dictionaries the making of their keys. A row's indexes
// into those make one code, whose key is looked up only once.
type keyCoder struct {
	// ids has the number of each code's key, or unknownID. It is emptied whenever the table of keys
	// or one of the dictionaries changes.
	ids          []int32
	known        *keys.Table
	dictionaries []dictionary

	codes, found, unknown []int32
}

// A dictionary identifies the values that a column's indexes refer to.
type dictionary struct {
	run  uint64
	size int
}

const (
	unknownID = -1
	// With more codes, few of a row group would recur.
	mostCodes = 1 << 16
)

// encode returns the code of each row, or nil if some column of the key has none.
func (c *keyCoder) encode(key *textColumn, rows *selection, known *keys.Table) []int32 {
	if _, isArrays := rows.frame.Chunk.(*ArrayChunk); !isArrays {
		return nil
	}
	if c.codes == nil {
		c.codes, c.found, c.unknown = make([]int32, BatchRows), make([]int32, BatchRows), make([]int32, BatchRows)
		c.dictionaries = make([]dictionary, len(key.parts))
	}
	if known != c.known {
		c.known, c.ids = known, c.ids[:0]
	}
	var codes []int32
	count := 1
	for i, part := range key.parts {
		indexes, own := rows.frame.indexes(part.column, rows.from, rows.count)
		count *= own.size
		if indexes == nil || count > mostCodes {
			return nil
		}
		if own != c.dictionaries[i] {
			c.dictionaries[i], c.ids = own, c.ids[:0]
		}
		if i == 0 {
			codes = indexes
		} else {
			codes = combine(c.codes, codes, indexes, int32(own.size))
		}
	}
	if len(c.ids) == 0 {
		c.ids = slices.Grow(c.ids, count)[:count]
		for code := range c.ids {
			c.ids[code] = unknownID
		}
	}
	if rows.kept == nil {
		return codes
	}
	for i, row := range rows.kept {
		c.codes[i] = codes[row]
	}
	return c.codes[:len(rows.kept)]
}

// combine makes each index one more digit of its code.
func combine(out, codes, indexes []int32, size int32) []int32 {
	out, codes = out[:len(indexes)], codes[:len(indexes)]
	for i, index := range indexes {
		out[i] = codes[i]*size + index
	}
	return out
}

// recall returns the number of each code's key, and lists the rows for which it is not known.
func (c *keyCoder) recall(codes []int32) (found, unknown []int32) {
	found, ids := c.found[:len(codes)], c.ids
	var all int32
	for i, code := range codes {
		found[i] = ids[code]
		all |= found[i]
	}
	count := 0
	for i := 0; all < 0 && i < len(found); i++ {
		c.unknown[count] = int32(i)
		count += int(uint32(found[i]) >> 31)
	}
	return found, c.unknown[:count]
}

// indexes returns those of a batch's rows in a column's dictionary, or nil if some have none.
func (f *Frame) indexes(column, from, count int) ([]int32, dictionary) {
	chunk := f.Chunk.(*ArrayChunk)
	if derived := f.deriver.derived(column); derived != nil {
		return derived.indexes(chunk.run, count)
	}
	own := chunk.column(column)
	if own == nil || own.Values.Len() != own.Shared {
		return nil, dictionary{}
	}
	return own.Indexes[from:][:count], dictionary{chunk.run, own.Shared}
}
