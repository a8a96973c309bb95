package csvscan

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const blockSize = 64

// stripBlocks keeps the masks and the text that they describe in the first-level cache.
const stripBlocks = 128

// A strip has masks with one bit for each byte of a block, the lowest bit for the first byte.
type strip struct {
	delimiter, newline, quote [stripBlocks]uint64
	// These leave out what is quoted. A field ends at the first of several line ends only.
	fieldEnd, lineEnd [stripBlocks]uint64
	// These serve flagFields. A field is flawed if the bit at its end is set.
	digit, zero, minus, flawed [stripBlocks]uint64 //nolint:unused // The linter does not read assembly.
}

// A Kernel is one implementation of the loops that touch every byte or field.
type Kernel struct {
	Name string
	// classify fills the first three masks from whole blocks, and reports whether any byte is not ASCII.
	classify func(data []byte, delimiter byte, masks *strip) bool
	// resolve, which may be nil, is [Scanner.resolve] for a multiple of eight blocks. At a quote
	// out of place it gives up, and leaves the state alone.
	resolve func(masks *strip, blocks int, state *carry) bool
	// flatten writes base plus the index of each set bit, and returns how many it wrote.
	// It may write to 64 further elements of out.
	flatten func(masks []uint64, base uint32, out []uint32) int
	// squeeze copies at least those bytes of whole blocks that are not ASCII or follow
	// such a byte, and returns how many it copied. It may write 64 more.
	squeeze func(data, out []byte) int
	// flagFields, which may be nil, sets a bit in flags for each field that ends in so many blocks
	// and is not surely empty or a plain integer of up to 15 digits. Flags needs a word for each
	// block, and one more.
	flagFields func(data []byte, masks *strip, blocks int, flags []uint64, state *fieldCarry)
}

// Kernels lists what this processor can run, the fastest first.
var Kernels = append(vectorKernels(), Kernel{"portable", classifyPortable, nil, flattenPortable, squeezePortable, nil})

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
	lowBits  = 0x7f * eachByte
)

func classifyPortable(data []byte, delimiter byte, masks *strip) bool {
	var seen uint64
	for i := range len(data) / blockSize {
		var delimiters, newlines, quotes uint64
		for shift := 0; shift < blockSize; shift += 8 {
			word := binary.LittleEndian.Uint64(data[i*blockSize+shift:])
			seen |= word
			delimiters |= packHighBits(equalBytes(word, delimiter)) << shift
			newlines |= packHighBits(equalBytes(word, '\n')|equalBytes(word, '\r')) << shift
			quotes |= packHighBits(equalBytes(word, '"')) << shift
		}
		masks.delimiter[i], masks.newline[i], masks.quote[i] = delimiters, newlines, quotes
	}
	return seen&highBits != 0
}

// equalBytes sets the high bit of each byte of word that equals c.
func equalBytes(word uint64, c byte) uint64 {
	x := word ^ uint64(c)*eachByte
	return ^((x&lowBits + lowBits) | x) & highBits
}

func packHighBits(word uint64) uint64 {
	return word * 0x0002040810204081 >> 56
}

func flattenPortable(masks []uint64, base uint32, out []uint32) int {
	total := 0
	for _, mask := range masks {
		count := bits.OnesCount64(mask)
		// Writing past the count, several at a time, saves a mispredicted branch per block.
		for at := total; mask != 0; at += 6 {
			o := (*[6]uint32)(out[at:])
			o[0], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			o[1], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			o[2], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			o[3], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			o[4], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			o[5], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		}
		total += count
		base += blockSize
	}
	return total
}

// squeezePortable keeps or drops sixteen bytes at a time, without a branch.
func squeezePortable(data, out []byte) int {
	const step = 16
	_ = out[:len(data)] // The count never passes what has been read, so the loop needs no check.
	to, count, before := unsafe.Pointer(unsafe.SliceData(out)), uint64(0), uint64(0)
	for ; len(data) >= step; data = data[step:] {
		first, second := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])
		*(*[step]byte)(unsafe.Add(to, count)) = [step]byte(data)
		high := (first | second | before>>56) & highBits
		count += (high | -high) >> 63 * step
		before = second
	}
	return int(count)
}
