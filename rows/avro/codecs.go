package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// codecs decompress a block into the memory of dst, which is empty.
var codecs = map[string]func(dst, src []byte) ([]byte, error){
	"null":      func(dst, src []byte) ([]byte, error) { return append(dst, src...), nil },
	"deflate":   inflate,
	"bzip2":     func(dst, src []byte) ([]byte, error) { return readAll(dst, bzip2.NewReader(bytes.NewReader(src))) },
	"snappy":    unsnap,
	"zstandard": func(dst, src []byte) ([]byte, error) { return zstdDecoder().DecodeAll(src, dst) },
}

var errBlockTooLarge = fmt.Errorf("a block decompresses to more than %d bytes", mostBlockBytes)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(mostBlockBytes)) // The options are valid.
	return decoder
})

var inflaters = sync.Pool{New: func() any { return flate.NewReader(bytes.NewReader(nil)) }}

func inflate(dst, src []byte) ([]byte, error) {
	r := inflaters.Get()
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
		return nil, err
	}
	return readAll(dst, r.(io.Reader))
}

func readAll(dst []byte, r io.Reader) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	size, err := buffer.ReadFrom(io.LimitReader(r, mostBlockBytes+1))
	if size > mostBlockBytes {
		return nil, errBlockTooLarge
	}
	return buffer.Bytes(), err
}

// unsnap reads Snappy's block format, which Avro follows with a checksum of the plain bytes.
func unsnap(dst, src []byte) ([]byte, error) {
	body := src[:max(len(src)-crc32.Size, 0)]
	if size, err := s2.DecodedLen(body); err != nil {
		return nil, err
	} else if size > mostBlockBytes {
		return nil, errBlockTooLarge
	}
	data, err := s2.Decode(dst[:cap(dst)], body)
	if err == nil && crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(src[len(body):]) {
		return nil, errors.New("a block's checksum is wrong")
	}
	return data, err
}
