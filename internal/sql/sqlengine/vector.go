//go:build cgo

package sqlengine

import (
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// A duckString is DuckDB's duckdb_string_t: up to 12 bytes in place, or else four and a pointer.
type duckString struct {
	size  uint32
	bytes [12]byte
}

// A vector is a view of one column of a chunk.
type vector struct {
	data  unsafe.Pointer
	valid *uint64 // one bit for each row; nil if none is null
}

func viewOf(v mapping.Vector) vector {
	return vector{mapping.VectorGetData(v), (*uint64)(mapping.VectorGetValidity(v))}
}

func at[T any](v vector, row int) *T {
	return (*T)(unsafe.Add(v.data, uintptr(row)*unsafe.Sizeof(*new(T))))
}

func (v vector) word(row int) *uint64 {
	return (*uint64)(unsafe.Add(unsafe.Pointer(v.valid), row/64*8))
}
func (v vector) setNull(row int)     { *v.word(row) &^= 1 << (row % 64) }
func (v vector) isNull(row int) bool { return v.valid != nil && *v.word(row)>>(row%64)&1 == 0 }

func (v vector) bytes(row int) []byte {
	s := at[duckString](v, row)
	if s.size <= 12 {
		return s.bytes[:s.size]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&s.bytes[4])), s.size)
}
