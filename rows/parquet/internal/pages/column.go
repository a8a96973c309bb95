// Package pages reads the leaves of Parquet into Arrow arrays, in memory that it uses again.
//
// The library parquet-go decodes their headers, their compression and the rarer encodings. Plain
// pages and dictionaries are decoded here: a library looks up every value, and every level of the
// rows that are skipped, where a [Column] keeps the indexes, and jumps.
package pages

import (
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
)

// A Leaf describes a column that has values, and no columns of its own.
type Leaf struct {
	Stored format.Type
	// Length is the size of a value that is stored with a fixed one.
	Length int
	Type   value.Type
	// MaxDefinition and MaxRepetition are the greatest levels of its entries.
	MaxDefinition, MaxRepetition int
}

// A Chunk is one leaf's part of a row group.
type Chunk struct {
	File     io.ReaderAt
	FileSize int64
	Meta     *format.ColumnMetaData
	// Hashed prepares [Column.Hash].
	Hashed bool
}

// A Column reads one chunk from start to end. It reuses its memory for the next.
type Column struct {
	// Definitions and Repetitions have the levels of the last window, if the leaf is nested.
	Definitions, Repetitions []int32

	leaf     *Leaf
	isNested bool
	pages    stream
	// values has null, then the dictionary, and then the window's plain values.
	values  values
	window  table.Window
	decoder decoder

	left                              int // entries in the page
	isStarted                         bool
	definitions, repetitions, indexes runs
	plain                             []byte
	isPlain                           bool
	present                           []int32
}

// Open starts on a chunk. A leaf is nested if its levels are needed.
func (c *Column) Open(leaf *Leaf, chunk *Chunk, isNested bool) {
	c.leaf, c.isNested, c.left = leaf, isNested, 0
	c.pages.start(chunk)
	c.values.reset(leaf)
	c.window = table.Window{Indexes: c.window.Indexes, Shared: c.values.length}
}

// Hash returns a hash of all the chunk's pages, and reads those that are left.
func (c *Column) Hash() (uint64, error) {
	for c.pages.left > 0 {
		if _, err := c.pages.advance(); err != nil {
			return 0, err
		}
	}
	return c.pages.hash, nil
}

// Left returns how many entries are left.
func (c *Column) Left() int64 { return c.pages.left + int64(c.left) }

// Skip passes over so many entries of a leaf that is not nested.
func (c *Column) Skip(count int) error {
	c.values.truncate(c.window.Shared)
	return c.eachPage(count, func(count int) (err error) {
		if count == c.left {
			return nil
		}
		if count, err = c.readLevels(count); err != nil {
			return err
		}
		if !c.isPlain {
			return c.indexes.skip(count)
		}
		c.plain, err = c.values.take(c.plain, count, false)
		return err
	})
}

// Read returns the next so many entries.
func (c *Column) Read(count int) (table.Window, error) {
	w := &c.window
	c.values.truncate(w.Shared)
	w.Indexes = slices.Grow(w.Indexes[:0], count)
	c.Definitions, c.Repetitions = c.Definitions[:0], c.Repetitions[:0]
	err := c.eachPage(count, func(count int) error {
		w.Indexes = w.Indexes[:len(w.Indexes)+count]
		return c.readPage(w.Indexes[len(w.Indexes)-count:])
	})
	if err == nil && (w.Values == nil || w.Values.Len() > w.Shared || c.values.length > w.Shared) {
		w.Values = c.values.array()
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

// readLevels returns how many of the next entries have a value. Unless all do, c.present says which.
func (c *Column) readLevels(count int) (values int, err error) {
	if !c.isStarted {
		if err := c.startPage(); err != nil {
			return 0, err
		}
	}
	if !c.isNested && (c.leaf.MaxDefinition == 0 || c.definitions.skipRepeats(1, count)) {
		return count, nil
	}
	if c.present, err = appendLevels(c.present[:0], &c.definitions, count); err != nil {
		return 0, err
	}
	if c.isNested {
		c.Definitions = append(c.Definitions, c.present...)
		if c.Repetitions, err = appendLevels(c.Repetitions, &c.repetitions, count); err != nil {
			return 0, err
		}
		for i, level := range c.present {
			c.present[i] = (level + 1) / int32(c.leaf.MaxDefinition+1)
		}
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

// appendLevels gives zeros for levels that are not stored, since they can be nothing else.
func appendLevels(dst []int32, levels *runs, count int) ([]int32, error) {
	dst = append(dst, make([]int32, count)...)
	if levels.width == 0 {
		return dst, nil
	}
	return dst, levels.read(dst[len(dst)-count:])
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
			values[i] = int32(c.values.length + i)
		}
		c.plain, err = c.values.take(c.plain, count, true)
	} else {
		err = c.indexes.readIndexes(values, c.window.Shared)
	}
	// The level is 0 or 1, so that its negative masks the index of a null to 0 without a branch.
	for row, next := 0, len(out)-count; row < next; row++ {
		level := c.present[row]
		out[row] = out[min(next, len(out)-1)] & -level
		next += int(level)
	}
	return err
}

// nextPage takes a dictionary in. It leaves a data page unread, in case all of it is skipped.
func (c *Column) nextPage() (err error) {
	c.left, err = c.pages.advance()
	c.isStarted = false
	if err != nil || c.pages.header.Type != format.DictionaryPage {
		return err
	}
	_, data, err := c.pages.content()
	if err != nil {
		return err
	}
	if c.values.length > 1 {
		return errDamaged
	}
	_, err = c.values.take(data, int(c.pages.header.DictionaryPageHeader.V.NumValues), true)
	c.window.Values, c.window.Shared = nil, c.values.length
	return err
}

func (c *Column) startPage() error {
	levels, data, err := c.pages.content()
	if err != nil {
		return err
	}
	c.isStarted = true
	if c.pages.header.Type == format.DataPageV2 {
		page := &c.pages.header.DataPageHeaderV2.V
		c.repetitions = runs{data: levels[:page.RepetitionLevelsByteLength], width: uint(bits.Len(uint(c.leaf.MaxRepetition)))}
		c.definitions = runs{data: levels[page.RepetitionLevelsByteLength:], width: uint(bits.Len(uint(c.leaf.MaxDefinition)))}
		return c.startValues(data, page.Encoding)
	}
	page := &c.pages.header.DataPageHeader.V
	if c.repetitions, data, err = cutLevels(data, page.RepetitionLevelEncoding, c.leaf.MaxRepetition, c.left); err != nil {
		return err
	}
	if c.definitions, data, err = cutLevels(data, page.DefinitionLevelEncoding, c.leaf.MaxDefinition, c.left); err != nil {
		return err
	}
	return c.startValues(data, page.Encoding)
}

// startValues reads booleans as indexes of a dictionary of false and true.
func (c *Column) startValues(data []byte, name format.Encoding) (err error) {
	c.isPlain, c.plain, c.indexes = false, data, runs{}
	switch isBoolean := c.leaf.Stored == format.Boolean; {
	case len(data) == 0: // A page of nulls may have no values at all.
	case isBoolean && name == format.Plain:
		c.indexes = runs{data: data, width: 1, left: 8 * len(data), isPacked: true}
	case isBoolean && name == format.RLE:
		data, _, _ = cutSized(data)
		c.indexes = runs{data: data, width: 1}
	case name == format.PlainDictionary || name == format.RLEDictionary: //nolint:staticcheck // Files still have the older name.
		c.indexes = runs{data: data[1:], width: uint(data[0])}
	case name == format.Plain:
		c.isPlain = true
	default:
		c.isPlain = true
		c.plain, err = c.decoder.decode(name, c.leaf, data)
	}
	return err
}
