package wire

import (
	"encoding/binary"
	"math/bits"
)

// These spare a walk the branches that depend on a value's length, which no processor can predict.

const (
	shortBytes = 16
	highBits   = 0x8080808080808080
)

// tailMasks has, from each index on, the high bits of the last so many of 16 bytes.
var tailMasks = [2 * shortBytes]byte{shortBytes: 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80}

// EndsInASCII reports whether the last size bytes of data are ASCII. It may say no although they are.
func EndsInASCII(data []byte, size int) bool {
	if uint(size) > shortBytes || len(data) < shortBytes {
		return false
	}
	text, mask, order := data[len(data)-shortBytes:], tailMasks[size:], binary.LittleEndian
	return order.Uint64(text)&order.Uint64(mask)|order.Uint64(text[8:])&order.Uint64(mask[8:]) == 0
}

// VarintSize returns the size of the varint that starts data, or 0 unless data has eight bytes and it lies within them.
func VarintSize(data []byte) int {
	if len(data) < 8 {
		return 0
	}
	ends := ^binary.LittleEndian.Uint64(data) & highBits
	if ends == 0 {
		return 0
	}
	return bits.TrailingZeros64(ends)/8 + 1
}
