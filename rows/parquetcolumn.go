package rows

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/segmentio/asm/utf8"

	"example.com/strata/rows/internal/pages"
)

// A parquetColumn is a window on one column of a row group. It turns each value of a dictionary
// into text or a number once, however many rows have it.
type parquetColumn struct {
	source interface {
		Skip(count int) error
		Read(count int) (pages.Window, error)
	}
	flat pages.Column

	pages.Window
	next int // the row after the window

	// These have the first so many of the window's values.
	checked int
	numbers []float64
	spans   []span
	text    []byte
}

func (c *parquetColumn) open(ctx context.Context, p *parquetFile, group, field int) (err error) {
	defer recoverParquet(&err)
	c.source, c.Window, c.next = &c.flat, pages.Window{}, 0
	if leaf := p.reader.Manifest.Fields[field]; leaf.IsLeaf() {
		if ok, err := c.flat.Open(p.source, p.reader.ParquetReader().RowGroup(group), leaf.ColIndex, p.fields[field].Type); ok || err != nil {
			return err
		}
	}
	reader, err := p.reader.GetFieldReader(ctx, field, p.leaves, []int{group})
	c.source = &arrowColumn{reader: reader}
	return err
}

// view moves the window on to some later rows.
func (c *parquetColumn) view(from, count int) (err error) {
	defer recoverParquet(&err)
	c.checked, c.numbers, c.spans = min(c.checked, c.Shared), c.numbers[:min(len(c.numbers), c.Shared)], c.spans[:min(len(c.spans), c.Shared)]
	if err := c.source.Skip(from - c.next); err != nil {
		return err
	}
	if c.Window, err = c.source.Read(count); err != nil {
		return err
	}
	if text, ok := c.Values.(*array.String); ok && !utf8.Valid(text.ValueBytes()[text.ValueOffsets()[c.checked]-text.ValueOffsets()[0]:]) {
		return errors.New("a string column is not UTF-8")
	}
	c.next, c.checked = from+count, c.Values.Len()
	return nil
}

// format completes text and spans.
func (c *parquetColumn) format() (err error) {
	defer recoverParquet(&err)
	end := uint32(0)
	if len(c.spans) > 0 {
		end = c.spans[len(c.spans)-1].End
	}
	c.text = c.text[:end]
	if text, ok := c.Values.(*array.String); ok {
		offsets := text.ValueOffsets()
		c.text = append(c.text, text.ValueBytes()[end:]...)
		for i := len(c.spans); i < text.Len(); i++ {
			c.spans = append(c.spans, span{Begin: uint32(offsets[i] - offsets[0]), End: uint32(offsets[i+1] - offsets[0])})
		}
	}
	for i := len(c.spans); i < c.Values.Len(); i++ {
		begin := len(c.text)
		c.text = AppendValue(c.text, c.Values, i)
		c.spans = append(c.spans, span{Begin: uint32(begin), End: uint32(len(c.text))})
	}
	c.text = padded(c.text)
	return nil
}

// An arrowColumn reads the nested columns and the rarer types, at Arrow's pace.
type arrowColumn struct {
	reader  *pqarrow.ColumnReader
	indexes []int32
}

func (c *arrowColumn) Skip(count int) (err error) {
	for ; count > 0 && err == nil; count -= parquetWindow {
		_, err = c.Read(min(count, parquetWindow))
	}
	return err
}

func (c *arrowColumn) Read(count int) (pages.Window, error) {
	chunks, err := c.reader.NextBatch(int64(count))
	if err != nil {
		return pages.Window{}, err
	}
	if len(chunks.Chunks()) != 1 || chunks.Len() != count {
		return pages.Window{}, pages.ErrShort
	}
	for len(c.indexes) < count {
		c.indexes = append(c.indexes, int32(len(c.indexes)))
	}
	return pages.Window{Values: chunks.Chunk(0), Indexes: c.indexes[:count]}, nil
}
