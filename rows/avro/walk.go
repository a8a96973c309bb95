package avro

import (
	"errors"
	"unicode/utf8"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/wire"
)

var (
	errRange  = errors.New("a value is out of the range of its type")
	errBranch = errors.New("a union has no such branch")
	errBlock  = errors.New("an array or a map has a wrong size")
)

// readLong returns a zig-zag integer and the offset after it, which is negative if there is none.
func readLong(data []byte, at int) (int64, int) {
	var bits uint64
	for shift := uint(0); at < len(data) && shift < 64; shift += 7 {
		b := data[at]
		at++
		if bits |= uint64(b&0x7f) << shift; b < 0x80 {
			return int64(bits>>1) ^ -int64(bits&1), at
		}
	}
	return 0, -1
}

// walk checks the values of some nodes, one after another, and sets their cells. That of a string
// or bytes leaves out the length.
func walk(nodes []node, data []byte, at int, cells []table.Span, depth int) (_ int, err error) {
	if depth > deepest {
		return 0, wire.ErrTooDeep
	}
	for i := range nodes {
		n := &nodes[i]
		var number int64
		if n.kind == unionKind {
			if number, at = readLong(data, at); at < 0 {
				return 0, wire.ErrCut
			}
			if uint64(number) >= uint64(len(n.children)) {
				return 0, errBranch
			}
			n = &n.children[number]
		}
		begin := at
		switch n.kind {
		case nullKind:
			continue
		case integerKind:
			if size := wire.VarintSize(data[at:]); size > 0 && size <= int(n.safeBytes) {
				at += size
				break
			}
			if number, at = readLong(data, at); at < 0 {
				return 0, wire.ErrCut
			}
			if number < n.low || number > n.high {
				return 0, errRange
			}
		case booleanKind, floatKind, fixedKind:
			if n.low > int64(len(data)-at) {
				return 0, wire.ErrCut
			}
			if n.kind == booleanKind && data[at] > 1 {
				return 0, errRange
			}
			at += int(n.low)
		case stringKind, bytesKind:
			if number, begin = readLong(data, at); begin < 0 || uint64(number) > uint64(len(data)-begin) {
				return 0, wire.ErrCut
			}
			at = begin + int(number)
			if n.kind == stringKind && !wire.EndsInASCII(data[:at], at-begin) && !utf8.Valid(data[begin:at]) {
				return 0, wire.ErrNotUTF8
			}
			if n.kind == bytesKind && number > n.high {
				return 0, errRange
			}
		case recordKind:
			cells[n.slot] = wire.Present
			if at, err = walk(n.children, data, at, cells, depth+1); err != nil {
				return 0, err
			}
			continue
		case jsonKind:
			at, err = walk(n.children, data, at, cells, depth)
		default:
			at, err = n.eachItem(data, at, func(_ []byte, at int) (int, error) { return walk(n.children, data, at, cells, depth+1) })
		}
		if err != nil {
			return 0, err
		}
		cells[n.slot] = table.Span{Begin: uint32(begin), End: uint32(at)}
	}
	return at, nil
}

// deepest counts a list and its item as one level, as Protobuf does.
const deepest = 2 * wire.MaxDepth

// mostEmptyItems bounds a block of items that take no bytes, such as nulls.
const mostEmptyItems = 1024

// eachItem calls visit with the offset of each item of an array or a map, and a map's key. Both
// return where their value ends.
func (n *node) eachItem(data []byte, at int, visit func(key []byte, at int) (int, error)) (_ int, err error) {
	for {
		var count, size int64
		if count, at = readLong(data, at); count < 0 && at >= 0 {
			size, at = readLong(data, at)
		}
		if at < 0 {
			return 0, wire.ErrCut
		}
		if count == 0 {
			return at, nil
		}
		first := at
		for item := range uint64(max(count, -count)) {
			var key []byte
			if n.kind == mapKind {
				if key, at, err = readKey(data, at); err != nil {
					return 0, err
				}
			}
			if at, err = visit(key, at); err != nil {
				return 0, err
			}
			if at == first && item == mostEmptyItems {
				return 0, errBlock
			}
		}
		if count < 0 && size != int64(at-first) {
			return 0, errBlock
		}
	}
}

func readKey(data []byte, at int) (key []byte, end int, err error) {
	size, at := readLong(data, at)
	if at < 0 || uint64(size) > uint64(len(data)-at) {
		return nil, 0, wire.ErrCut
	}
	if key = data[at:][:size]; !utf8.Valid(key) {
		return nil, 0, wire.ErrNotUTF8
	}
	return key, at + len(key), nil
}
