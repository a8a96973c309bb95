package recordbatch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

// A Codec is a compression of batches, by Kafka's number for it.
type Codec compress.Compression

// The codecs.
const (
	None   = Codec(compress.None)
	Gzip   = Codec(compress.Gzip)
	Snappy = Codec(compress.Snappy)
	LZ4    = Codec(compress.Lz4)
	Zstd   = Codec(compress.Zstd)
)

// MaxBytes is the most that a batch may decompress to.
const MaxBytes = 256 << 20

// ErrTooLarge says that a batch decompresses to more than [MaxBytes].
var ErrTooLarge = fmt.Errorf("a record batch decompresses to more than %d MiB", MaxBytes>>20)

func (c Codec) compress(dst, data []byte) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	w := compress.Compression(c).Codec().NewWriter(buffer)
	_, err := w.Write(data)
	err = errors.Join(err, w.Close())
	return buffer.Bytes(), err
}

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxBytes), zstd.WithDecoderConcurrency(0)) // the options are valid
	return decoder
})

// decompress uses kafka-go's readers only for streams. Those for Snappy and Zstandard would
// allocate whatever size the data claims.
func (c Codec) decompress(dst, data []byte) (_ []byte, err error) {
	switch c {
	case Snappy:
		dst, err = appendSnappy(dst, data)
	case Zstd:
		dst, err = zstdDecoder().DecodeAll(data, dst)
	case Gzip, LZ4:
		buffer, r := bytes.NewBuffer(dst), compress.Compression(c).Codec().NewReader(bytes.NewReader(data))
		_, err = buffer.ReadFrom(io.LimitReader(r, MaxBytes+1))
		dst, _ = buffer.Bytes(), r.Close()
	default:
		err = fmt.Errorf("unknown codec %d", c)
	}
	switch {
	case len(dst) > MaxBytes || errors.Is(err, ErrTooLarge) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, ErrTooLarge
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return dst, nil
}

// appendSnappy reads one bare block, or the framed blocks that Java clients write.
func appendSnappy(dst, data []byte) (_ []byte, err error) {
	const frameMagic, frameHeader = "\x82SNAPPY\x00", 16
	if len(data) < frameHeader || !bytes.HasPrefix(data, []byte(frameMagic)) {
		return appendSnappyBlock(dst, data)
	}
	for data = data[frameHeader:]; len(data) > 0 && err == nil; {
		if len(data) < 4 || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data)-4) {
			return nil, io.ErrUnexpectedEOF
		}
		end := 4 + int(binary.BigEndian.Uint32(data))
		dst, err = appendSnappyBlock(dst, data[4:end])
		data = data[end:]
	}
	return dst, err
}

func appendSnappyBlock(dst, block []byte) ([]byte, error) {
	size, err := s2.DecodedLen(block)
	if err != nil {
		return nil, err
	}
	if size > MaxBytes-len(dst) {
		return nil, ErrTooLarge
	}
	dst = slices.Grow(dst, size)
	_, err = s2.Decode(dst[len(dst):len(dst)+size], block)
	return dst[:len(dst)+size], err
}
