package jsonscan

import "example.com/strata/internal/base/number"

// A Class is what a walk learns of a value in any case. Classes form sets.
type Class uint8

// The classes.
const (
	Null Class = 1 << iota
	Boolean
	// Integer has up to 15 characters, and is not -0.
	Integer
	Other

	Any = Null | Boolean | Integer | Other
)

// A Cell is the raw text of one value.
type Cell struct {
	number.Span
	Row, Column int32
	Class       Class
}

// Number makes paths the first of [Walker.Paths], in a walker that wants no value.
func (w *Walker) Number(paths []string) {
	for _, path := range paths {
		w.addColumn(path, -1)
	}
}

// Ignore leaves a class of a column's values out of [Walker.Cells] from now on.
func (w *Walker) Ignore(column int32, class Class) { w.byID[column].ignored |= class }

// classes goes by a value's first byte.
var classes = func() (classes [256]Class) {
	for c := range classes {
		classes[c] = Other
	}
	for _, c := range "-0123456789" {
		classes[c] = Integer
	}
	classes['n'], classes['t'], classes['f'] = Null, Boolean, Boolean
	return classes
}()

func (w *Walker) keep(c *column, begin, end int) {
	const longestInteger = 15
	class := classes[w.data[begin]]
	if class == Integer && (!w.isInteger || end-begin > longestInteger || string(w.data[begin:end]) == "-0") {
		class = Other
	}
	if c.ignored&class == 0 || w.KeepAll {
		w.Cells = append(w.Cells, Cell{number.Span{Begin: uint32(begin), End: uint32(end)}, w.Row, c.id, class})
	}
}
