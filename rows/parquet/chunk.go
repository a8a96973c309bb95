package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/rows/parquet/internal/pages"
)

// A chunk is the pages of one leaf in one row group, as they are written.
type chunk struct {
	data []byte
	// dictionaryBytes is the size of the first page, if that is a dictionary.
	dictionaryBytes              int64
	entries, nulls, uncompressed int64
}

func (c *chunk) encode(e *entries) error {
	all := e.full
	if e.count() > 0 {
		all = append(all, e.page)
	}
	name := format.Plain
	if dictionary, count, ok := useDictionary(e.Leaf, all); ok {
		header := format.DictionaryPageHeader{NumValues: int32(count), Encoding: format.Plain}
		if err := c.addPage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, dictionary); err != nil {
			return err
		}
		name, c.dictionaryBytes = format.RLEDictionary, int64(len(c.data))
	}
	for _, p := range all {
		content, err := p.encode(e.Leaf)
		if err != nil {
			return err
		}
		header := format.DataPageHeader{NumValues: int32(p.count()), Encoding: name, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
		header.Statistics.NullCount = int64(p.nulls + len(p.definitions) - bytes.Count(p.definitions, []byte{byte(e.MaxDefinition)}))
		if err := c.addPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, content); err != nil {
			return err
		}
		c.entries += int64(p.count())
		c.nulls += header.Statistics.NullCount
	}
	return nil
}

// useDictionary replaces the values of pages by indexes, if they take less room that way.
func useDictionary(leaf *pages.Leaf, all []page) (dictionary []byte, count int, ok bool) {
	if leaf.Stored != format.ByteArray {
		return nil, 0, false
	}
	known, indexes, total := map[string]int32{}, make([][]int32, len(all)), 0
	for i, p := range all {
		for plain := p.plain; len(plain) > 0; total++ {
			stored := plain[:4+binary.LittleEndian.Uint32(plain)]
			index, isKnown := known[string(stored)]
			if !isKnown {
				index, dictionary = int32(len(known)), append(dictionary, stored...)
				known[string(stored)] = index
			}
			indexes[i], plain = append(indexes[i], index), plain[len(stored):]
		}
		if len(dictionary) > pageBytes || 2*len(known) >= total {
			return nil, 0, false
		}
	}
	for i := range all {
		all[i].plain, _ = new(rle.DictionaryEncoding).EncodeInt32(nil, indexes[i]) // Any indexes encode.
	}
	return dictionary, len(known), true
}

func (p *page) count() int { return p.entries + len(p.definitions) }

func (p *page) encode(leaf *pages.Leaf) (content []byte, err error) {
	if content, err = appendLevels(content, p.repetitions, leaf.MaxRepetition); err != nil {
		return nil, err
	}
	if p.runs != nil {
		content = appendSized(content, p.runs)
	} else if content, err = appendLevels(content, p.definitions, leaf.MaxDefinition); err != nil {
		return nil, err
	}
	if leaf.Stored != format.Boolean {
		return append(content, p.plain...), nil
	}
	packed := make([]byte, (len(p.plain)+7)/8)
	for i, truth := range p.plain {
		packed[i/8] |= truth << (i % 8)
	}
	return append(content, packed...), nil
}

func appendLevels(dst []byte, levels []uint8, greatest int) ([]byte, error) {
	if greatest == 0 {
		return dst, nil
	}
	encoded, err := (&rle.Encoding{BitWidth: bits.Len(uint(greatest))}).EncodeLevels(nil, levels)
	return appendSized(dst, encoded), err
}

func appendSized[T string | []byte](dst []byte, data T) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data))), data...)
}

func (c *chunk) addPage(header format.PageHeader, content []byte) error {
	body, err := new(snappy.Codec).Encode(nil, content)
	if err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(content)), int32(len(body))
	header.CRC = int32(crc32.ChecksumIEEE(body))
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	c.data = append(append(c.data, encoded...), body...)
	c.uncompressed += int64(len(encoded) + len(content))
	return err
}

// describe returns the metadata of the chunk, if it starts at that offset.
func (c *chunk) describe(offset int64) format.ColumnMetaData {
	meta := format.ColumnMetaData{
		Encoding: []format.Encoding{format.Plain, format.RLE}, Codec: format.Snappy, NumValues: c.entries, Statistics: format.Statistics{NullCount: c.nulls},
		TotalUncompressedSize: c.uncompressed, TotalCompressedSize: int64(len(c.data)), DataPageOffset: offset + c.dictionaryBytes,
	}
	if c.dictionaryBytes > 0 {
		meta.Encoding, meta.DictionaryPageOffset = append(meta.Encoding, format.RLEDictionary), offset
	}
	return meta
}
