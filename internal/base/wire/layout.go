// Package wire makes a table of binary records, each of which was written with one of several
// schemas. A format describes a schema as a [Layout]; this package joins the layouts' fields into
// columns, and gives their values one text whichever schema wrote them.
package wire

import (
	"errors"
	"fmt"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
)

// A Shape says what a field holds.
type Shape int

// The shapes.
const (
	Scalar Shape = iota
	Record
	// A Choice holds one of its Fields. Its text is an object with that one member.
	Choice
	List
	Map
)

// A Field is a part of one schema. Its values have the text of [value.Append].
type Field struct {
	Name string
	// Aliases are earlier names. A Number other than 0 identifies the field whatever its name.
	Aliases []string
	Number  int

	Shape Shape
	// IsInUnion says that a record around the field may be there without it.
	IsInUnion bool
	// Type is that of a scalar, and Title is the name of a record's type.
	Type  value.Type
	Title string
	// Fields has a record's members, a choice's branches, a list's item, or a map's key and value.
	Fields []*Field

	// Default is the value, as JSON, in records that were written before the field existed.
	// Unset is that in records which may have the field and do not. Nil stands for null.
	Default, Unset []byte

	// The rest is for fields outside of lists and maps.

	// Slot is the cell that [Layout.Walk] sets.
	Slot int32
	// Append appends the text of a cell. It is nil if the cell is its text.
	Append func(dst, cell []byte) []byte
	// Float is nil unless there is a quicker way to a cell's number than through its text.
	Float func(cell []byte) float64
}

// A Layout is one schema.
type Layout struct {
	Root *Field
	// Slots counts the cells.
	Slots int32
	// Walk checks the record at data[at:], and returns where it ends. It sets the cell of each field
	// that has a value to a span whose End is not 0. Any other cell that was zero stays so.
	Walk func(data []byte, at int, cells []table.Span) (end int, err error)
}

// Slot 0 takes whatever has no cell of its own.
const (
	// NeverSet is the slot of a field that is always null.
	NeverSet  = 1
	alwaysSet = 2
	// FirstSlot is the first that a format may give out.
	FirstSlot = 3
)

// Present is the cell of a record that is not null.
var Present = table.Span{End: 1}

const (
	// MaxDepth bounds how deep the values of a recursive type may be nested.
	MaxDepth = 100
	// MaxFields bounds a schema once its named types are written out, which may multiply them.
	MaxFields = 100_000
)

// What all formats may find wrong.
var (
	ErrCut           = errors.New("it ends within a value")
	ErrNotUTF8       = errors.New("a string is not UTF-8")
	ErrTooDeep       = fmt.Errorf("it is nested more than %d deep", MaxDepth)
	ErrTooManyFields = fmt.Errorf("it has more than %d fields once its named types are written out", MaxFields)
)

// TooLong is the error for a record beyond the limit of the rules.
func TooLong(rules table.Rules) error {
	return fault.New(fault.MaxRowBytes, "a record is longer than %d bytes", rules.WithDefaults().MaxRowBytes)
}
