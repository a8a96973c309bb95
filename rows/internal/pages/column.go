// Package pages reads the flat columns of Parquet into memory that it uses again.
//
// Arrow finds and decompresses their pages, and decodes the rarer encodings. Plain pages and
// dictionaries are decoded here: Arrow looks up every value, and every level of the rows that
// are skipped, where a [Column] keeps the indexes, and jumps.
package pages

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// A Window is some rows of a column: row r has the value Values[Indexes[r]]. It lasts until the
// next call on the column.
type Window struct {
	Values  arrow.Array
	Indexes []int32
	// Shared counts the first values, which are the same in all later windows of a row group.
	Shared int
}

// A Column reads one column of a row group from start to end. It reuses its memory for the next.
type Column struct {
	pages    file.PageReader
	optional bool
	// table has null, then the dictionary, and then the window's plain values.
	table  table
	window Window
	// decoder is nil unless Arrow decodes the pages.
	decoder decoder

	left            int // rows in the page
	levels, indexes runs
	plain           []byte
	isPlain         bool
	present         []int32
}

// Open starts on a column of a row group of source, whose values Arrow would give as kind. It
// returns false for one that is left to Arrow.
func (c *Column) Open(source *io.SectionReader, group *file.RowGroupReader, leaf int, kind arrow.DataType) (bool, error) {
	chunk, err := group.MetaData().ColumnChunk(leaf)
	if err != nil {
		return false, err
	}
	column := group.MetaData().Schema.Column(leaf)
	c.optional, kind = column.MaxDefinitionLevel() > 0, layoutOf(kind, column)
	if kind == nil || column.MaxRepetitionLevel() > 0 || chunk.CryptoMetadata() != nil {
		return false, nil
	}
	width := column.PhysicalType().ByteSize()
	if column.PhysicalType() == parquet.Types.ByteArray {
		width = 0
	}
	c.table.reset(kind, width)
	c.window, c.left, c.decoder = Window{Indexes: c.window.Indexes, Shared: 1}, 0, nil
	switch {
	case !knowsAll(chunk.Encodings(), c.optional):
		var reader file.ColumnChunkReader
		if reader, err = group.Column(leaf); err == nil {
			c.decoder = newDecoder(reader)
		}
	case c.pages == nil:
		c.pages, err = group.GetColumnPageReader(leaf)
	default:
		err = c.movePages(source, chunk)
	}
	return true, err
}

// movePages uses the page reader again, for the sake of its buffers.
func (c *Column) movePages(source *io.SectionReader, chunk *metadata.ColumnChunkMetaData) error {
	start := chunk.DataPageOffset()
	if chunk.HasDictionaryPage() && chunk.DictionaryPageOffset() > 0 {
		start = min(start, chunk.DictionaryPageOffset())
	}
	if start < 0 || start >= source.Size() {
		return errDamaged
	}
	// The count of values ends the chunk, since old writers got its size wrong.
	properties := parquet.ReaderProperties{BufferedStreamEnabled: true, BufferSize: parquet.DefaultBufSize}
	stream, err := properties.GetStream(source, start, source.Size()-start)
	if err != nil {
		return err
	}
	c.pages.Reset(stream, chunk.NumValues(), chunk.Compression(), nil)
	return c.pages.Err()
}

// layoutOf returns the type that holds the column's values as they are stored, and reads like kind.
func layoutOf(kind arrow.DataType, column *schema.Column) arrow.DataType {
	if dictionary, ok := kind.(*arrow.DictionaryType); ok {
		kind = dictionary.ValueType
	}
	stored := column.PhysicalType()
	switch id := kind.ID(); {
	case stored == parquet.Types.Int96, stored == parquet.Types.ByteArray && (id == arrow.STRING || id == arrow.LARGE_STRING || id == arrow.STRING_VIEW):
		return arrow.BinaryTypes.String
	case stored == parquet.Types.Int32 && (id == arrow.INT8 || id == arrow.INT16 || id == arrow.UINT8 || id == arrow.UINT16):
		return arrow.PrimitiveTypes.Int32
	case stored == parquet.Types.Int32 && arrow.IsDecimal(id):
		return &arrow.Decimal32Type{Precision: kind.(arrow.DecimalType).GetPrecision(), Scale: kind.(arrow.DecimalType).GetScale()}
	case stored == parquet.Types.Int64 && arrow.IsDecimal(id):
		return &arrow.Decimal64Type{Precision: kind.(arrow.DecimalType).GetPrecision(), Scale: kind.(arrow.DecimalType).GetScale()}
	case stored == parquet.Types.Boolean || stored == parquet.Types.ByteArray || stored == parquet.Types.FixedLenByteArray:
	case arrow.IsInteger(id) || arrow.IsFloating(id) || slices.Contains([]arrow.Type{arrow.DATE32, arrow.TIME32, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION}, id):
		if kind.(arrow.FixedWidthDataType).Bytes() == stored.ByteSize() {
			return kind
		}
	}
	return nil
}

func knowsAll(encodings []parquet.Encoding, optional bool) bool {
	e := parquet.Encodings
	known := []parquet.Encoding{e.Plain, e.PlainDict, e.RLEDict, e.RLE}
	// Some writers name the obsolete encoding for the levels that a flat column does not have.
	if !optional || slices.Contains(encodings, e.RLE) {
		known = append(known, e.BitPacked)
	}
	return len(encodings) > 0 && !slices.ContainsFunc(encodings, func(used parquet.Encoding) bool { return !slices.Contains(known, used) })
}

// Skip passes over so many rows.
func (c *Column) Skip(count int) error {
	if c.table.truncate(c.window.Shared); c.decoder != nil {
		return c.decode(count, false)
	}
	return c.eachPage(count, func(count int) (err error) {
		if count == c.left {
			return nil
		}
		if count, err = c.readLevels(count); err != nil || !c.isPlain {
			return cmp.Or(err, c.indexes.skip(count))
		}
		c.plain, err = c.table.take(c.plain, count, false)
		return err
	})
}

// Read returns the next so many rows.
func (c *Column) Read(count int) (_ Window, err error) {
	w := &c.window
	c.table.truncate(w.Shared)
	w.Indexes = slices.Grow(w.Indexes[:0], count)
	if c.decoder != nil {
		err = c.decode(count, true)
	} else {
		err = c.eachPage(count, func(count int) error {
			w.Indexes = w.Indexes[:len(w.Indexes)+count]
			return c.readPage(w.Indexes[len(w.Indexes)-count:])
		})
	}
	if err == nil && (w.Values == nil || w.Values.Len() > w.Shared || c.table.length > w.Shared) {
		w.Values = c.table.array()
	}
	return *w, err
}

func (c *Column) eachPage(count int, visit func(count int) error) error {
	for count > 0 {
		for c.left == 0 {
			if err := c.nextPage(); err != nil {
				return err
			}
		}
		step := min(count, c.left)
		if err := visit(step); err != nil {
			return err
		}
		c.left, count = c.left-step, count-step
	}
	return nil
}

// readLevels returns how many of the next rows have a value. Unless all do, c.present says which.
func (c *Column) readLevels(count int) (values int, err error) {
	if !c.optional || c.levels.skipRepeats(1, count) {
		return count, nil
	}
	c.present = slices.Grow(c.present[:0], count)[:count]
	if err := c.levels.read(c.present); err != nil {
		return 0, err
	}
	var seen int32
	for _, level := range c.present {
		values, seen = values+int(level), seen|level
	}
	if seen > 1 {
		return 0, errDamaged
	}
	return values, nil
}

func (c *Column) readPage(out []int32) error {
	count, err := c.readLevels(len(out))
	if err != nil {
		return err
	}
	// The values go to the end, and from there to their rows.
	values := out[len(out)-count:]
	if c.isPlain {
		for i := range values {
			values[i] = int32(c.table.length + i)
		}
		c.plain, err = c.table.take(c.plain, count, true)
	} else if err = c.indexes.read(values); err == nil && !shiftBelow(values, c.window.Shared) {
		err = errDamaged
	}
	if count < len(out) {
		for row, next := 0, len(out)-count; row < next; row++ {
			level := c.present[row]
			out[row], next = out[min(next, len(out)-1)]&-level, next+int(level)
		}
	}
	return err
}

// shiftBelow makes room for null in the indexes of a dictionary, and reports whether they stay below limit.
func shiftBelow(indexes []int32, limit int) bool {
	var greatest uint32
	for i, index := range indexes {
		indexes[i], greatest = index+1, max(greatest, uint32(index))
	}
	return len(indexes) == 0 || int64(greatest)+1 < int64(limit)
}

func (c *Column) nextPage() (err error) {
	if !c.pages.Next() {
		return cmp.Or(c.pages.Err(), ErrShort)
	}
	data, levelBytes := c.pages.Page().Data(), 0
	switch page := c.pages.Page().(type) {
	case *file.DictionaryPage:
		if c.table.length > 1 {
			return errDamaged
		}
		_, err = c.table.take(data, int(page.NumValues()), true)
		c.window.Values, c.window.Shared = nil, c.table.length
		return err
	case *file.DataPageV1:
		if c.optional {
			if len(data) < 4 || page.DefinitionLevelEncoding() != parquet.Encodings.RLE {
				return errDamaged
			}
			data, levelBytes = data[4:], int(int32(binary.LittleEndian.Uint32(data)))
		}
	case *file.DataPageV2:
		data, levelBytes = data[min(uint(page.RepetitionLevelByteLen()), uint(len(data))):], int(page.DefinitionLevelByteLen())
	default:
		return nil
	}
	if levelBytes < 0 || levelBytes > len(data) {
		return errDamaged
	}
	c.left, c.levels = int(c.pages.Page().NumValues()), runs{data: data[:levelBytes], width: 1}
	return c.startValues(data[levelBytes:], parquet.Encoding(c.pages.Page().Encoding()))
}

func (c *Column) startValues(data []byte, encoding parquet.Encoding) error {
	c.isPlain, c.plain, c.indexes = encoding == parquet.Encodings.Plain, data, runs{}
	switch {
	case c.isPlain:
	case encoding != parquet.Encodings.PlainDict && encoding != parquet.Encodings.RLEDict:
		return errDamaged
	case len(data) > 0: // a page of nulls may be empty
		c.indexes = runs{data: data[1:], width: uint(data[0])}
	}
	return nil
}
