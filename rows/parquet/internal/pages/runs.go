package pages

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/bitpack"
)

var (
	errDamaged = errors.New("damaged Parquet data: a page does not hold what its header says")
	// ErrShort says that a column ends too early.
	ErrShort = errors.New("damaged Parquet data: a column is shorter than its row group")
)

// runs decodes Parquet's hybrid of repeated and bit-packed numbers.
type runs struct {
	data  []byte // from the current run on
	width uint

	left     int // numbers in the current run
	isPacked bool
	repeated int32
	bit      uint // where the next packed number starts in data
}

const maxWidth = 32

// advance starts the next run once the current one is used up.
func (r *runs) advance() error {
	for r.left == 0 {
		r.data, r.bit = r.data[r.bit/8:], 0
		header, size := binary.Uvarint(r.data)
		if size <= 0 || header >= 1<<32 || r.width > maxWidth {
			return errDamaged
		}
		r.data, r.left, r.isPacked = r.data[size:], int(header>>1), header&1 != 0
		if r.isPacked {
			// Writers may leave out the padding of the last group.
			if r.left *= 8; r.width > 0 {
				r.left = min(r.left, 8*len(r.data)/int(r.width))
			}
			continue
		}
		if size = int(r.width+7) / 8; size > len(r.data) {
			return errDamaged
		}
		var value uint32
		for i, part := range r.data[:size] {
			value |= uint32(part) << (8 * i & 31)
		}
		r.data, r.repeated = r.data[size:], int32(value)
	}
	return nil
}

func (r *runs) pass(count int) {
	if r.left -= count; r.isPacked {
		r.bit += uint(count) * r.width
	}
}

// skipShortRepeats passes over whole runs of one number whose header is one byte, as sorted
// columns have many. It returns how many numbers are still to be skipped.
func (r *runs) skipShortRepeats(count int) int {
	if r.left > 0 || r.isPacked {
		return count
	}
	const packedOrLong = 0x81
	data, size := r.data, 1+int(r.width+7)/8
	for len(data) > size && data[0]&packedOrLong == 0 && int(data[0]>>1) < count {
		count, data = count-int(data[0]>>1), data[size:]
	}
	r.data = data
	return count
}

func (r *runs) skip(count int) error {
	for count > 0 {
		count = r.skipShortRepeats(count)
		if err := r.advance(); err != nil {
			return err
		}
		step := min(count, r.left)
		r.pass(step)
		count -= step
	}
	return nil
}

// skipRepeats passes over so many numbers if they are one run of value, and reports whether it did.
func (r *runs) skipRepeats(value int32, count int) bool {
	ok := r.advance() == nil && !r.isPacked && r.repeated == value && r.left >= count
	if ok {
		r.pass(count)
	}
	return ok
}

func (r *runs) read(out []int32) error {
	for len(out) > 0 {
		if err := r.advance(); err != nil {
			return err
		}
		part := out[:min(len(out), r.left)]
		if r.isPacked {
			unpack(part, r.data, r.bit, r.width)
		} else {
			fill(part, r.repeated)
		}
		r.pass(len(part))
		out = out[len(part):]
	}
	return nil
}

// readIndexes is read for the indexes of a dictionary. It raises them by one, to make room for
// null, and they must then stay below limit.
func (r *runs) readIndexes(out []int32, limit int) error {
	if err := r.read(out); err != nil {
		return err
	}
	if !raise(out, uint32(limit)) {
		return errDamaged
	}
	return nil
}

// raise adds one to each index, and reports whether all are then below limit. It takes two in one
// word, in which an index that is too great sets the top bit of its half.
func raise(indexes []int32, limit uint32) bool {
	const both, tops = 1<<32 | 1, 1<<63 | 1<<31
	excess := uint64(1<<31 + 1 - limit)
	var seen uint64
	words := arrow.GetBytes(indexes)
	for ; len(words) >= 16; words = words[16:] {
		a, b := binary.NativeEndian.Uint64(words), binary.NativeEndian.Uint64(words[8:])
		seen |= a | b | (a + excess*both) | (b + excess*both)
		binary.NativeEndian.PutUint64(words, a+both)
		binary.NativeEndian.PutUint64(words[8:], b+both)
	}
	for i := len(indexes) - len(words)/4; i < len(indexes); i++ {
		index := uint64(uint32(indexes[i]))
		seen |= index | (index + excess)
		indexes[i]++
	}
	return seen&tops == 0
}

func fill(out []int32, value int32) {
	for four := [4]int32{value, value, value, value}; len(out) >= len(four); out = out[len(four):] {
		*(*[4]int32)(out) = four
	}
	for i := range out {
		out[i] = value
	}
}

// unpack reads numbers of that width from that bit on. The library takes those that start at a
// whole byte, and lie far enough from the end for its wide loads.
func unpack(out []int32, data []byte, bit, width uint) {
	const fewest = 16
	if len(out) >= fewest && width > 0 {
		for ; bit%8 != 0; out, bit = out[1:], bit+width {
			out[0] = unpackOne(data, bit, width)
		}
		rest := data[bit/8:]
		if count := min(len(out), (len(rest)-bitpack.PaddingInt32)*8/int(width)); count > 0 {
			bitpack.Unpack(out[:count], rest, width)
			out, bit = out[count:], bit+uint(count)*width
		}
	}
	for i := range out {
		out[i] = unpackOne(data, bit+uint(i)*width, width)
	}
}

func unpackOne(data []byte, bit, width uint) int32 {
	var word [8]byte
	if rest := data[bit/8:]; len(rest) >= len(word) {
		word = [8]byte(rest)
	} else {
		copy(word[:], rest)
	}
	return int32(binary.LittleEndian.Uint64(word[:]) >> (bit % 8) & (1<<width - 1))
}
