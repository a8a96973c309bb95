package recordbatch

import (
	"encoding/binary"
	"hash/crc32"
)

// A Stamp is what all batches of one producer share.
type Stamp struct {
	ProducerID    int64
	ProducerEpoch int16
	Codec         Codec
	// HeaderKey and HeaderValue make a header on the first record of each batch.
	HeaderKey, HeaderValue string
}

// A Builder makes a batch of messages without keys.
type Builder struct {
	stamp *Stamp
	data  []byte
	count int32
	spare []byte
}

// Reset starts a batch in buffer's memory.
func (b *Builder) Reset(stamp *Stamp, buffer []byte) {
	b.stamp, b.data, b.count = stamp, append(buffer[:0], make([]byte, headerSize)...), 0
}

// Count returns the number of messages so far.
func (b *Builder) Count() int32 { return b.count }

// Size returns the bytes so far, before compression.
func (b *Builder) Size() int { return len(b.data) }

// Add appends one message.
func (b *Builder) Add(value []byte) {
	headers := []byte{0}
	if b.count == 0 && b.stamp.HeaderKey != "" {
		headers = append(binary.AppendVarint([]byte{2}, int64(len(b.stamp.HeaderKey))), b.stamp.HeaderKey...)
		headers = append(binary.AppendVarint(headers, int64(len(b.stamp.HeaderValue))), b.stamp.HeaderValue...)
	}
	delta, size := uint64(b.count)<<1, uint64(len(value))<<1
	length := 3 + varintSize(delta) + varintSize(size) + len(value) + len(headers)
	data := append(binary.AppendUvarint(b.data, uint64(length)<<1), 0, 0) // no attributes, no time delta
	data = append(binary.AppendUvarint(data, delta), 1)                   // a null key
	data = append(binary.AppendUvarint(data, size), value...)
	if len(headers) == 1 {
		b.data = append(data, 0)
	} else {
		b.data = append(data, headers...)
	}
	b.count++
}

func varintSize(x uint64) int {
	size := 1
	for ; x >= 0x80; x >>= 7 {
		size++
	}
	return size
}

// Finish returns the batch, which still needs [Batch.Seal].
func (b *Builder) Finish() (Batch, error) {
	data := b.data
	if b.stamp.Codec != None {
		packed, err := b.stamp.Codec.compress(append(b.spare[:0], data[:headerSize]...), data[headerSize:])
		if err != nil {
			return nil, err
		}
		data, b.spare = packed, data
	}
	order := binary.BigEndian
	order.PutUint32(data[atLength:], uint32(len(data)-atLeaderEpoch))
	order.PutUint32(data[atLeaderEpoch:], 1<<32-1)
	data[atMagic] = 2
	order.PutUint16(data[atAttributes:], uint16(b.stamp.Codec))
	order.PutUint32(data[atLastDelta:], uint32(b.count-1))
	order.PutUint64(data[atProducerID:], uint64(b.stamp.ProducerID))
	order.PutUint16(data[atProducerEpoch:], uint16(b.stamp.ProducerEpoch))
	order.PutUint32(data[atCount:], uint32(b.count))
	return data, nil
}

// Seal sets the sequence number of the first record, the time of all and the CRC, and returns the
// number that the next batch starts with. Sequence numbers wrap from 2^31−1 to 0.
func (b Batch) Seal(sequence int32, timestamp int64) (next int32) {
	binary.BigEndian.PutUint64(b[atFirstTimestamp:], uint64(timestamp))
	binary.BigEndian.PutUint64(b[atMaxTimestamp:], uint64(timestamp))
	binary.BigEndian.PutUint32(b[atSequence:], uint32(sequence))
	binary.BigEndian.PutUint32(b[atCRC:], crc32.Checksum(b[atAttributes:], castagnoli))
	return int32((uint32(sequence) + uint32(b.Count())) &^ (1 << 31))
}

// Halve returns the batch's messages as two batches.
func (b Batch) Halve(stamp *Stamp) (halves [2]Batch, err error) {
	var reader Reader
	if err := reader.Reset(b); err != nil {
		return halves, err
	}
	for i, count := range [2]int32{b.Count() / 2, b.Count() - b.Count()/2} {
		var builder Builder
		for builder.Reset(stamp, nil); builder.Count() < count && reader.Next(); {
			builder.Add(reader.Value)
		}
		if halves[i], err = builder.Finish(); err != nil {
			break
		}
	}
	return halves, err
}
