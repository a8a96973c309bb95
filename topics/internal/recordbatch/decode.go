// Package recordbatch reads and writes Kafka's record batches (magic 2) in place, with no
// allocation for each record.
package recordbatch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Offsets of the fields of a batch's header.
const (
	atLength         = 8
	atLeaderEpoch    = 12
	atMagic          = 16
	atCRC            = 17
	atAttributes     = 21
	atLastDelta      = 23
	atFirstTimestamp = 27
	atMaxTimestamp   = 35
	atProducerID     = 43
	atProducerEpoch  = 51
	atSequence       = 53
	atCount          = 57
	headerSize       = 61
)

const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrCorrupt says that bytes are not a valid batch.
var ErrCorrupt = errors.New("a record batch is corrupt")

// A Batch is the bytes of one whole batch.
type Batch []byte

// Next cuts the first batch from data and checks its CRC. It returns nil if data holds only the
// start of one, as the end of a fetch response may.
func Next(data []byte) (batch Batch, rest []byte, err error) {
	if len(data) <= atMagic {
		return nil, nil, nil
	}
	size := int64(int32(binary.BigEndian.Uint32(data[atLength:]))) + atLeaderEpoch
	switch magic := data[atMagic]; {
	case magic < 2:
		return nil, nil, fmt.Errorf("%w, or has the format of Kafka before 0.11, which is not supported", ErrCorrupt)
	case magic > 2 || size < headerSize:
		return nil, nil, ErrCorrupt
	case size > int64(len(data)):
		return nil, nil, nil
	}
	batch = data[:size]
	if crc32.Checksum(batch[atAttributes:], castagnoli) != binary.BigEndian.Uint32(batch[atCRC:]) {
		return nil, nil, fmt.Errorf("%w: its checksum is wrong", ErrCorrupt)
	}
	if batch.First() < 0 || batch.End() <= batch.First() {
		return nil, nil, ErrCorrupt
	}
	return batch, data[size:], nil
}

func (b Batch) int64At(at int) int64 { return int64(binary.BigEndian.Uint64(b[at:])) }
func (b Batch) int32At(at int) int32 { return int32(binary.BigEndian.Uint32(b[at:])) }
func (b Batch) attributes() byte     { return b[atAttributes+1] }

// First returns the batch's base offset.
func (b Batch) First() int64 { return b.int64At(0) }

// End returns the offset after the batch, even if compaction has removed its last records.
func (b Batch) End() int64 { return b.First() + int64(b.int32At(atLastDelta)) + 1 }

// Count returns the number of records.
func (b Batch) Count() int32 { return b.int32At(atCount) }

// ProducerID returns who wrote the batch, or -1.
func (b Batch) ProducerID() int64 { return b.int64At(atProducerID) }

// IsTransactional reports whether the batch is part of a transaction.
func (b Batch) IsTransactional() bool { return b.attributes()&transactionalBit != 0 }

// IsControl reports whether the batch holds a transaction's marker and no messages.
func (b Batch) IsControl() bool { return b.attributes()&controlBit != 0 }

// IsAbort reports whether a control batch ends a transaction by aborting it.
func (b Batch) IsAbort() bool {
	// A marker is never compressed. Its key is a version and a type, and type 0 is an abort.
	_, at := varint(b, headerSize)
	_, at = varint(b, at+1)
	_, at = varint(b, at)
	keySize, at := varint(b, at)
	return keySize >= 4 && at+4 <= len(b) && binary.BigEndian.Uint16(b[at+2:]) == 0
}

// A Record is one message. Its slices point into the reader's batch or buffer.
type Record struct {
	Offset int64
	// Timestamp is in milliseconds since 1970.
	Timestamp int64
	// Value is nil in a tombstone.
	Value   []byte
	headers []byte
}

// A Reader walks the records of one batch after another.
type Reader struct {
	// Record is the current record.
	Record

	data           []byte
	left           int32
	first, end     int64
	firstTimestamp int64
	timeMask       int64 // 0 if the broker's time stands for all records
	err            error
	buffer         []byte
}

// Reset starts on a batch, decompressing it if need be.
func (r *Reader) Reset(b Batch) error {
	r.data, r.left, r.first, r.end, r.err = b[headerSize:], b.Count(), b.First(), b.End(), nil
	r.Offset, r.firstTimestamp, r.timeMask = r.first-1, b.int64At(atFirstTimestamp), -1
	if b.attributes()&logAppendTimeBit != 0 {
		r.firstTimestamp, r.timeMask = b.int64At(atMaxTimestamp), 0
	}
	if codec := Codec(b.attributes() & codecBits); codec != None && r.left > 0 {
		if r.buffer, r.err = codec.decompress(r.buffer[:0], r.data); r.err != nil {
			r.left = 0
		}
		r.data = r.buffer
	} else if codec != None {
		r.data = nil
	}
	return r.err
}

// Next moves to the next record. When it returns false, Err says whether the batch was whole.
func (r *Reader) Next() bool {
	data := r.data
	if r.left <= 0 {
		if r.err == nil && (r.left < 0 || len(data) > 0) {
			r.err = ErrCorrupt
		}
		return false
	}
	size, at := varint(data, 0)
	if uint64(size) > uint64(len(data)-at) || size < 6 {
		return r.fail()
	}
	r.data, data = data[at+int(size):], data[:at+int(size)]
	timeDelta, at := varint(data, at+1)
	offsetDelta, at := varint(data, at)
	keySize, at := varint(data, at)
	if keySize > 0 {
		at += int(min(keySize, int64(len(data))))
	}
	valueSize, at := varint(data, at)
	offset := r.first + offsetDelta
	if at >= len(data) || valueSize >= int64(len(data)-at) || offset <= r.Offset || offset >= r.end {
		return r.fail()
	}
	r.Offset, r.Timestamp, r.Value = offset, r.firstTimestamp+timeDelta&r.timeMask, nil
	if valueSize >= 0 {
		r.Value = data[at : at+int(valueSize)]
		at += int(valueSize)
	}
	r.headers = data[at:]
	r.left--
	return true
}

func (r *Reader) fail() bool {
	r.left, r.err = 0, ErrCorrupt
	return false
}

// Err returns the fault that stopped Next, if any.
func (r *Reader) Err() error { return r.err }

// varint reads a zig-zag integer. If there is none, it returns len(data) as the next offset.
func varint(data []byte, at int) (value int64, next int) {
	var x uint64
	for shift := uint(0); at < len(data); shift += 7 {
		b := data[at]
		at++
		if x |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			break
		}
	}
	return int64(x>>1) ^ -int64(x&1), at
}

// Header returns the value of the record's first header if that has this key, or else nil.
func (r *Record) Header(key string) []byte {
	count, at := varint(r.headers, 0)
	keySize, at := varint(r.headers, at)
	if count < 1 || keySize != int64(len(key)) || len(r.headers)-at < len(key) || string(r.headers[at:at+len(key)]) != key {
		return nil
	}
	size, at := varint(r.headers, at+len(key))
	if uint64(size) > uint64(len(r.headers)-at) {
		return nil
	}
	return r.headers[at : at+int(size)]
}
