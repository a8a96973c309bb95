// Package jsonscan validates one JSON object per call and finds the values at dotted paths,
// without building a tree. Rows mostly repeat the keys of the row before, so the walker
// predicts each key and confirms it with one comparison.
package jsonscan

import (
	"errors"
	"fmt"

	"example.com/strata/internal/base/number"
)

// A node is a key within its parent object.
type node struct {
	path     string
	literal  string // the text up to the value as last written, such as `, "name": `
	children map[string]*node
	first    *node // the child that came first last time
	next     *node // the sibling that followed last time
	column   *column
	slot     int // index of the wanted value, or -1
}

// A column is shared by all nodes with one path: {"a.b":1} and {"a":{"b":1}} name the same.
type column struct {
	id      int32
	ignored Class
	slot    int
	lastRow int64
	listed  bool
}

// A Walker reads objects one after another.
type Walker struct {
	// Found is called once for each path that holds anything but an object.
	Found func(path string)
	// Flat takes an object within a row as a value, and not as more columns.
	Flat bool
	// KeepCells has [Walker.Walk] append the values that it meets to Cells, as those of Row. It
	// leaves out what it was told to ignore, unless KeepAll is set.
	KeepCells, KeepAll bool
	Row                int32
	Cells              []Cell
	// Paths has the path of each [Cell.Column].
	Paths []string
	byID  []*column
	// isInteger says that the last number had only digits and a sign.
	isInteger bool

	maxDepth, maxColumns int
	root                 node
	columns              map[string]*column
	row                  int64
	data                 []byte
	out                  []number.Span
	err                  error
}

// ErrTooManyColumns says that the rows together have more paths than the limit.
var ErrTooManyColumns = errors.New("too many different keys")

// ErrTooDeep says that a row is nested beyond the limit.
var ErrTooDeep = errors.New("nested too deeply")

// NewWalker returns a walker for the values at the wanted paths, which must differ.
func NewWalker(wanted []string, maxDepth, maxColumns int) *Walker {
	w := &Walker{maxDepth: maxDepth, maxColumns: maxColumns, columns: map[string]*column{}}
	for slot, path := range wanted {
		w.addColumn(path, slot)
	}
	return w
}

func (w *Walker) addColumn(path string, slot int) {
	w.columns[path] = &column{id: int32(len(w.Paths)), slot: slot}
	w.Paths, w.byID = append(w.Paths, path), append(w.byID, w.columns[path])
}

// Walk reads the object in data[begin:end] and sets out to the raw text of the wanted
// values; an absent one is empty. data[end] must be a line end, and 8 more bytes readable.
func (w *Walker) Walk(data []byte, begin, end int, out []number.Span) error {
	w.data, w.out, w.err = data[:end], out, nil
	w.row++
	clear(out)
	at := skipSpace(w.data, begin)
	if at == end || data[at] != '{' {
		return errors.New("not a JSON object")
	}
	at = w.object(&w.root, at, 1)
	switch {
	case w.err != nil:
		return w.err
	case at < 0:
		return fmt.Errorf("invalid JSON at byte %d", ^at-begin+1)
	case skipSpace(w.data, at) != end && data[at] == '\r':
		return errors.New("the lines end in CR alone, where JSON Lines needs LF")
	case skipSpace(w.data, at) != end:
		return errors.New("text follows the JSON object")
	}
	return nil
}

func (w *Walker) fail(at int, err error) int {
	w.err = err
	return ^at
}

// object walks the object that opens at data[at]. Like all steps, it returns the offset
// after what it read, or the complement of the offset of a fault.
func (w *Walker) object(parent *node, at, depth int) int {
	if depth > w.maxDepth {
		return w.fail(at, ErrTooDeep)
	}
	data := w.data
	link, opener := &parent.first, byte('{')
	for {
		child := *link
		if child != nil && len(child.literal) < len(data)-at && data[at] == opener &&
			string(data[at:at+len(child.literal)]) == child.literal {
			at = skipSpace(data, at+len(child.literal))
		} else {
			from := at
			if opener == '{' {
				at++
			}
			if at = skipSpace(data, at); at < len(data) && data[at] == '}' {
				return at + 1
			}
			if opener == ',' {
				if at == len(data) || data[at] != ',' {
					return ^at
				}
				at = skipSpace(data, at+1)
			}
			if child, at = w.key(parent, from, at); at < 0 {
				return at
			}
			*link = child
		}
		begin, column := at, child.column
		if at < len(data) && data[at] == '{' && !w.Flat {
			at = w.object(child, at, depth+1)
		} else {
			if at = w.value(at, depth); at >= 0 && column.lastRow == w.row {
				return w.fail(at, fmt.Errorf("the key %q appears twice", child.path))
			}
			column.lastRow = w.row
			if !column.listed && at >= 0 && w.Found != nil {
				column.listed = true
				w.Found(child.path)
			}
		}
		if at < 0 {
			return at
		}
		if child.slot >= 0 {
			w.out[child.slot] = number.Span{Begin: uint32(begin), End: uint32(at)}
		}
		if w.KeepCells && column.ignored != Any || w.KeepAll {
			w.keep(column, begin, at)
		}
		link, opener = &child.next, ','
	}
}

// key reads the key at data[at] and its colon; the text since from becomes the prediction.
func (w *Walker) key(parent *node, from, at int) (*node, int) {
	end, after := skipKey(w.data, at)
	if after < 0 {
		return nil, after
	}
	child := parent.children[string(w.data[at:end])]
	if child == nil {
		path := string(AppendText(nil, w.data[at:end]))
		if parent != &w.root {
			path = parent.path + "." + path
		}
		if w.columns[path] == nil {
			if len(w.columns) >= w.maxColumns {
				return nil, w.fail(at, ErrTooManyColumns)
			}
			w.addColumn(path, -1)
		}
		child = &node{path: path, column: w.columns[path], slot: w.columns[path].slot}
		if parent.children == nil {
			parent.children = map[string]*node{}
		}
		parent.children[string(w.data[at:end])] = child
	}
	if literal := w.data[from:after]; string(literal) != child.literal {
		child.literal = string(literal)
	}
	return child, after
}
