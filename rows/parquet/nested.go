package parquet

import (
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/parquet/internal/pages"
)

// An assembler puts the values of a nested column together from its leaves, as their text.
type assembler struct {
	root    *node
	kind    *value.Type
	cursors []cursor
	err     error
	text    []byte
}

// A cursor is at one entry of a leaf.
type cursor struct {
	*pages.Column
	window table.Window
	at     int
}

func newAssembler(root *node, kind *value.Type, leaves []*pages.Column) *assembler {
	a := &assembler{root: root, kind: kind, cursors: make([]cursor, len(leaves))}
	for i, leaf := range leaves {
		a.cursors[i].Column = leaf
	}
	return a
}

func (a *assembler) Skip(count int) error {
	for i := 0; i < count && a.err == nil; i++ {
		for leaf := a.root.firstLeaf; leaf < a.root.endLeaf; leaf++ {
			a.skipRow(leaf)
		}
	}
	return a.err
}

func (a *assembler) skipRow(leaf int) {
	for c := a.entry(leaf); c != nil; {
		c.at++
		if !a.repeats(leaf, 1) {
			return
		}
	}
}

func (a *assembler) Read(count int) (table.Window, error) {
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	for i := 0; i < count && a.err == nil; i++ {
		a.text = a.appendValue(a.text[:0], a.root, a.kind)
		if string(a.text) == "null" {
			texts.AppendNull()
		} else {
			texts.BinaryBuilder.Append(a.text)
		}
	}
	return table.Window{Values: texts.NewArray(), Indexes: table.Identity[:count]}, a.err
}

// load returns a leaf's cursor, or nil if it has no entry left.
func (a *assembler) load(leaf int) *cursor {
	c := &a.cursors[leaf-a.root.firstLeaf]
	if c.at == len(c.window.Indexes) && c.Left() > 0 && a.err == nil {
		c.window, a.err = c.Read(int(min(c.Left(), table.BatchRows)))
		c.at = 0
	}
	if a.err != nil || c.at == len(c.window.Indexes) {
		return nil
	}
	return c
}

// entry is like load for an entry that must be there.
func (a *assembler) entry(leaf int) *cursor {
	c := a.load(leaf)
	if c == nil && a.err == nil {
		a.err = pages.ErrShort
	}
	return c
}

// repeats reports whether a leaf's next entry goes on with a list of that level, or a deeper one.
func (a *assembler) repeats(leaf int, level int32) bool {
	c := a.load(leaf)
	return c != nil && c.Repetitions[c.at] >= level
}

// pass moves beyond a null or an empty list, for which each leaf below has one entry.
func (a *assembler) pass(n *node) {
	for leaf := n.firstLeaf; leaf < n.endLeaf; leaf++ {
		if c := a.entry(leaf); c != nil {
			c.at++
		}
	}
}

func (a *assembler) appendValue(dst []byte, n *node, kind *value.Type) []byte {
	first := a.entry(n.firstLeaf)
	if first == nil {
		return dst
	}
	switch level := first.Definitions[first.at]; {
	case level < n.definedAt:
		a.pass(n)
		return append(dst, "null"...)
	case n.children == nil:
		dst = value.AppendJSON(dst, kind, first.window.Values, int(first.window.Indexes[first.at]))
		first.at++
		return dst
	case n.Kind == value.Struct:
		dst = append(dst, '{')
		for i, child := range n.children {
			dst = encode.JSONKey(dst, i, kind.Fields[i].Name)
			dst = a.appendValue(dst, child, &kind.Fields[i].Type)
		}
		return append(dst, '}')
	case level < n.filledAt:
		a.pass(n)
		return append(dst, "[]"...)
	}
	item := kind.Item()
	dst = a.appendValue(append(dst, '['), n.children[0], item)
	for a.repeats(n.firstLeaf, n.repeatsAt) {
		dst = a.appendValue(append(dst, ','), n.children[0], item)
	}
	return append(dst, ']')
}
