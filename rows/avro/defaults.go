package avro

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/base/table"
)

// defaultText returns a field's default as [node.appendJSON] writes its values, or nil if it has
// none that suits it. The cells are scratch memory.
func (n *node) defaultText(cells []table.Span) []byte {
	encoder := defaultEncoder{}
	if n.field.Default == nil || !encoder.add(n, n.field.Default) {
		return nil
	}
	if _, err := walk([]node{*n}, encoder.data, 0, cells, 0); err != nil {
		return nil
	}
	text, _ := n.appendJSON(nil, encoder.data, 0)
	return text
}

// A defaultEncoder turns a default into the bytes of that value.
type defaultEncoder struct {
	data []byte
	// steps ends the defaults that contain themselves.
	steps int
}

const mostDefaultSteps = 10_000

func (e *defaultEncoder) addLong(number int) { e.data = binary.AppendVarint(e.data, int64(number)) }

// add returns false unless the text is a value of the node.
func (e *defaultEncoder) add(n *node, text json.RawMessage) bool {
	if e.steps++; e.steps > mostDefaultSteps {
		return false
	}
	switch {
	case n.kind == unionKind:
		return e.addBranch(n, text)
	case n.kind == nullKind || string(text) == "null":
		return n.kind == nullKind && string(text) == "null"
	case n.kind == jsonKind:
		return e.add(&n.children[0], text)
	case n.kind == recordKind || n.kind == mapKind:
		var members definition
		return json.Unmarshal(text, &members) == nil && e.addMembers(n, members)
	case n.kind == arrayKind:
		var items []json.RawMessage
		ok := json.Unmarshal(text, &items) == nil
		for _, item := range items {
			e.addLong(1)
			ok = ok && e.add(&n.children[0], item)
		}
		e.addLong(0)
		return ok
	}
	return e.addScalar(n, text)
}

func (e *defaultEncoder) addBranch(n *node, text json.RawMessage) bool {
	start := len(e.data)
	for i := range n.children {
		e.data = e.data[:start]
		if e.addLong(i); e.add(&n.children[i], text) {
			return true
		}
	}
	return false
}

func (e *defaultEncoder) addMembers(n *node, members definition) bool {
	if n.kind == mapKind {
		for _, key := range slices.Sorted(maps.Keys(members)) {
			e.addLong(1)
			e.addLong(len(key))
			if e.data = append(e.data, key...); !e.add(&n.children[0], members[key]) {
				return false
			}
		}
		e.addLong(0)
		return true
	}
	for i := range n.children {
		child := &n.children[i]
		member, isGiven := members[child.field.Name]
		if !isGiven {
			member = child.field.Default
		}
		if !e.add(child, member) {
			return false
		}
	}
	return true
}

func (e *defaultEncoder) addScalar(n *node, text json.RawMessage) bool {
	var word string
	isString := json.Unmarshal(text, &word) == nil
	switch {
	case n.kind == booleanKind:
		truth := slices.Index([]string{"false", "true"}, string(text))
		e.data = append(e.data, byte(truth))
		return truth >= 0
	case n.kind == floatKind:
		x, err := strconv.ParseFloat(strings.Trim(string(text), `"`), n.value.Bits)
		if n.value.Bits == 32 {
			e.data = binary.LittleEndian.AppendUint32(e.data, math.Float32bits(float32(x)))
		} else {
			e.data = binary.LittleEndian.AppendUint64(e.data, math.Float64bits(x))
		}
		// Only NaN and the infinities are written as strings.
		return err == nil && isString == (math.IsNaN(x) || math.IsInf(x, 0))
	case n.symbols != nil:
		e.addLong(slices.Index(n.symbols, word))
		return slices.Contains(n.symbols, word)
	case n.kind == integerKind:
		number, err := strconv.ParseInt(string(text), 10, 64)
		e.data = binary.AppendVarint(e.data, number)
		return err == nil && number >= n.low && number <= n.high
	}
	content := []byte(word)
	if n.kind != stringKind {
		content = content[:0]
		for _, character := range word { // Each stands for one byte.
			content = append(content, byte(character))
		}
	}
	if n.kind != fixedKind {
		e.addLong(len(content))
	}
	e.data = append(e.data, content...)
	return isString && (n.kind != fixedKind || int64(len(content)) == n.low)
}
