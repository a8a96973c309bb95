package pages

import (
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/table"
)

// A stream goes through the pages of one column chunk. It reuses its memory for the next.
type stream struct {
	file     io.ReaderAt
	fileSize int64
	codec    format.CompressionCodec
	// next is where the next page starts, and left counts the values from there on. They end the
	// chunk, since old writers got its size wrong.
	next, left int64
	// end is where the chunk says that it ends.
	end int64
	// hashing has every page read and added to hash, even if it is skipped.
	hashing bool
	hash    uint64

	header   format.PageHeader
	bodyAt   int64
	isLoaded bool

	headerBytes, body, data []byte
	headerReader            thrift.BytesReader
	headerDecoder           *thrift.Decoder
}

// Extent returns where a chunk says that its pages are.
func Extent(meta *format.ColumnMetaData) (begin, end int64) {
	begin = meta.DataPageOffset
	if at := meta.DictionaryPageOffset; at > 0 && (at < begin || begin == 0) {
		begin = at
	}
	return begin, begin + meta.TotalCompressedSize
}

func (s *stream) start(chunk *Chunk) {
	s.file, s.fileSize, s.codec = chunk.File, chunk.FileSize, chunk.Meta.Codec
	s.next, s.end = Extent(chunk.Meta)
	s.left = chunk.Meta.NumValues
	s.hashing, s.hash = chunk.Hashed, 0
}

func (s *stream) readAt(buffer []byte, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > s.fileSize-offset {
		return nil, errDamaged
	}
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	_, err := s.file.ReadAt(buffer, offset)
	return buffer, err
}

// advance reads the next page's header, and returns how many values a data page has.
func (s *stream) advance() (values int, err error) {
	if s.left <= 0 {
		return 0, ErrShort
	}
	if err := s.readHeader(); err != nil {
		return 0, err
	}
	switch s.header.Type {
	case format.DataPage:
		values = int(s.header.DataPageHeader.V.NumValues)
	case format.DataPageV2:
		values = int(s.header.DataPageHeaderV2.V.NumValues)
	}
	if values < 0 || s.header.CompressedPageSize < 0 || s.header.UncompressedPageSize < 0 {
		return 0, errDamaged
	}
	s.next, s.left, s.isLoaded = s.bodyAt+int64(s.header.CompressedPageSize), s.left-int64(values), false
	if s.hashing {
		err = s.load()
		s.hash += table.Mix(xxh3.Hash(s.body), s.bodyAt)
	}
	return values, err
}

// readHeader reads ever more, since nothing says how long a header is.
func (s *stream) readHeader() (err error) {
	const firstTry, longest = 512, 32 << 20
	if s.headerReader == nil {
		s.headerReader = new(thrift.CompactProtocol).NewReaderFromBytes(nil)
		s.headerDecoder = thrift.NewDecoder(s.headerReader)
	}
	size := int64(firstTry)
	// What follows the chunk may not have been downloaded.
	if s.end > s.next {
		size = min(size, s.end-s.next)
	}
	for ; ; size *= 16 {
		if s.headerBytes, err = s.readAt(s.headerBytes, s.next, min(size, s.fileSize-s.next)); err != nil {
			return err
		}
		s.header = format.PageHeader{}
		s.headerReader.ResetBytes(s.headerBytes)
		if s.headerDecoder.Decode(&s.header) == nil {
			s.bodyAt = s.next + int64(s.headerReader.BytesRead())
			return nil
		}
		if size >= min(longest, s.fileSize-s.next) {
			return errDamaged
		}
	}
}

var errChecksum = errors.New("damaged Parquet data: a page does not match its checksum")

// load reads the page as it is stored.
func (s *stream) load() (err error) {
	if s.isLoaded {
		return nil
	}
	if s.body, err = s.readAt(s.body, s.bodyAt, int64(s.header.CompressedPageSize)); err != nil {
		return err
	}
	if s.header.CRC != 0 && uint32(s.header.CRC) != crc32.ChecksumIEEE(s.body) {
		return errChecksum
	}
	s.isLoaded = true
	return nil
}

// content returns the page, decompressed. In a page of version 2, the levels come apart.
func (s *stream) content() (levels, data []byte, err error) {
	if err := s.load(); err != nil {
		return nil, nil, err
	}
	data, isCompressed := s.body, s.codec != format.Uncompressed
	if s.header.Type == format.DataPageV2 {
		page := &s.header.DataPageHeaderV2.V
		size := int(page.RepetitionLevelsByteLength) + int(page.DefinitionLevelsByteLength)
		if page.RepetitionLevelsByteLength < 0 || page.DefinitionLevelsByteLength < 0 || size > len(data) {
			return nil, nil, errDamaged
		}
		levels, data = data[:size], data[size:]
		isCompressed = isCompressed && (!page.IsCompressed.Valid || page.IsCompressed.V)
	}
	// Some writers store a page of nulls as no bytes, which no codec takes.
	if !isCompressed || len(data) == 0 {
		return levels, data, nil
	}
	s.data, err = decompress(s.codec, s.data, data, int(s.header.UncompressedPageSize)-len(levels))
	return levels, s.data, err
}
