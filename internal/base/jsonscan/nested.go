package jsonscan

import "slices"

// nestedDepth bounds values whose type is known, and so cannot be deep unless they are damaged.
const nestedDepth = 1000

// EachItem passes the raw items of a JSON array to visit. It returns false as soon as visit does,
// or if text is no array.
func EachItem(text []byte, visit func(raw []byte) bool) bool {
	return each(text, '[', ']', func(_, raw []byte) bool { return visit(raw) })
}

// EachMember is like [EachItem] for the names and raw values of an object.
func EachMember(text []byte, visit func(name, raw []byte) bool) bool {
	return each(text, '{', '}', visit)
}

func each(text []byte, opener, closer byte, visit func(name, raw []byte) bool) bool {
	// Scanning needs a line end after the text, and reads whole words.
	data := slices.Concat(text, []byte("\n        "))[:len(text)]
	w := Walker{data: data, maxDepth: nestedDepth}
	if len(data) == 0 || data[0] != opener || w.value(0, 0) != len(data) {
		return false
	}
	for at := skipSpace(data, 1); data[at] != closer; {
		var name []byte
		if opener == '{' {
			end, after := skipKey(data, at)
			name, at = Text(data[at:end]), after
		}
		end := w.value(at, 0)
		if !visit(name, data[at:end]) {
			return false
		}
		if at = skipSpace(data, end); data[at] == ',' {
			at = skipSpace(data, at+1)
		}
	}
	return true
}
