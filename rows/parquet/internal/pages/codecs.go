package pages

import (
	"encoding/binary"
	"fmt"
	"slices"

	zstandard "github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/lz4"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
)

var codecs = map[format.CompressionCodec]compress.Codec{
	format.Snappy: &snappy.Codec{}, format.Gzip: &gzip.Codec{}, format.Brotli: &brotli.Codec{},
	format.Zstd: &zstd.Codec{}, format.Lz4Raw: &lz4.Codec{}, format.Lz4: &lz4.Codec{},
}

// decompress returns, in the memory of dst, the bytes of a page that must have that size.
func decompress(name format.CompressionCodec, dst, src []byte, size int) ([]byte, error) {
	codec := codecs[name]
	if codec == nil {
		return nil, fmt.Errorf("the Parquet codec %s cannot be read; write the file with snappy or zstd", name)
	}
	if claimsAnotherSize(name, src, size) {
		return nil, errDamaged
	}
	// A damaged size must not decide how much is allocated. A codec that needs more grows dst.
	const likelyRatio = 1024
	dst = slices.Grow(dst[:0], max(min(size, likelyRatio*len(src)), 0))
	if name == format.Lz4 {
		if data, ok := appendHadoopFrames(dst, src, codec); ok && len(data) == size {
			return data, nil
		}
	}
	data, err := codec.Decode(dst[:cap(dst)], src)
	if err != nil || len(data) != size {
		return nil, errDamaged
	}
	return data, nil
}

// claimsAnotherSize checks the size that Snappy and Zstandard state, and would allocate unseen.
func claimsAnotherSize(name format.CompressionCodec, src []byte, size int) bool {
	const mostSnappyRatio = 32
	switch name {
	case format.Snappy:
		claimed, _ := binary.Uvarint(src)
		return claimed != uint64(size) || size > mostSnappyRatio*len(src)
	case format.Zstd:
		var frame zstandard.Header
		return frame.Decode(src) == nil && frame.FrameContentSize > uint64(size)
	}
	return false
}

// appendHadoopFrames reads LZ4 as Hadoop frames it: a frame's size, and then blocks that each start
// with their own. Other writers stored one bare block under the same name.
func appendHadoopFrames(dst, src []byte, codec compress.Codec) ([]byte, bool) {
	cutSize := func() (int, bool) {
		if len(src) < 4 {
			return 0, false
		}
		size := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		return size, true
	}
	for len(src) > 0 {
		frame, ok := cutSize()
		end := len(dst) + frame
		if !ok || end > cap(dst) {
			return nil, false
		}
		for len(dst) < end {
			size, ok := cutSize()
			if !ok || size > len(src) {
				return nil, false
			}
			block, err := codec.Decode(dst[len(dst):], src[:size])
			if err != nil {
				return nil, false
			}
			dst, src = append(dst, block...), src[size:]
		}
	}
	return dst, true
}
