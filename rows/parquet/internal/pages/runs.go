package pages

import (
	"encoding/binary"
	"errors"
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
	var greatest uint32
	for len(out) > 0 {
		if err := r.advance(); err != nil {
			return err
		}
		part := out[:min(len(out), r.left)]
		if r.isPacked {
			unpack(part, r.data, r.bit, r.width)
			greatest = max(greatest, raise(part))
		} else {
			fill(part, r.repeated+1)
			greatest = max(greatest, uint32(r.repeated))
		}
		if int64(greatest)+1 >= int64(limit) {
			return errDamaged
		}
		r.pass(len(part))
		out = out[len(part):]
	}
	return nil
}

// raise adds one to each index, and returns the greatest that was there.
func raise(indexes []int32) uint32 {
	// Two at a time do not wait for each other.
	var even, odd uint32
	for ; len(indexes) >= 2; indexes = indexes[2:] {
		a, b := indexes[0], indexes[1]
		indexes[0], indexes[1] = a+1, b+1
		even, odd = max(even, uint32(a)), max(odd, uint32(b))
	}
	if len(indexes) > 0 {
		even = max(even, uint32(indexes[0]))
		indexes[0]++
	}
	return max(even, odd)
}

func fill(out []int32, value int32) {
	for four := [4]int32{value, value, value, value}; len(out) >= len(four); out = out[len(four):] {
		*(*[4]int32)(out) = four
	}
	for i := range out {
		out[i] = value
	}
}

// unpack reads numbers of that width from that bit on. Each load of a word serves as many as it can.
func unpack(out []int32, data []byte, bit, width uint) {
	mask := uint64(1)<<width - 1
	for ; width <= 14 && len(out) >= 4 && int(bit/8)+8 <= len(data); out, bit = out[4:], bit+4*width {
		word := binary.LittleEndian.Uint64(data[bit/8:]) >> (bit % 8)
		out[0], out[1] = int32(word&mask), int32(word>>(width&63)&mask)
		word >>= 2 * width & 63
		out[2], out[3] = int32(word&mask), int32(word>>(width&63)&mask)
	}
	for i := range out {
		var word [8]byte
		if rest := data[bit/8:]; len(rest) >= len(word) {
			word = [8]byte(rest)
		} else {
			copy(word[:], rest)
		}
		out[i], bit = int32(binary.LittleEndian.Uint64(word[:])>>(bit%8)&mask), bit+width
	}
}
