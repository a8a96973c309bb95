package wire

import (
	"encoding/base64"
	"slices"
	"strconv"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/jsonscan"
	"example.com/strata/internal/base/value"
)

const null = "null"

// fits reports whether a field's values already have their text as values of t.
func (m *merger) fits(f *Field, t *value.Type) bool {
	switch {
	case f.Shape == Scalar:
		return HaveSameText(&f.Type, t)
	case f.Shape == Choice || !t.IsNested() || len(f.Fields) != len(t.Fields):
		return false
	}
	for i, part := range f.Fields {
		isMoved := f.Shape == Record && (part.Name != t.Fields[i].Name || m.nodeOf[part] != m.nodeOf[f].members[i])
		isRequoted := part.Shape == Scalar && part.Type.Kind != t.Fields[i].Kind
		if isMoved || isRequoted || !m.fits(part, &t.Fields[i].Type) {
			return false
		}
	}
	return true
}

// HaveSameText reports whether values keep their text when their type widens.
func HaveSameText(from, to *value.Type) bool {
	switch {
	case from.Kind == value.Null:
		return true
	case from.IsNested():
		return from.Equal(*to)
	case to.Kind == value.Decimal || to.Kind == value.Time:
		return from.Scale == to.Scale
	case to.Kind == value.Float:
		return from.Kind != value.Decimal
	}
	return to.Kind != value.Binary || from.Kind == value.Binary
}

// convert appends, for the text of a field's value, its text as a value of t.
func (m *merger) convert(dst, text []byte, f *Field, t *value.Type) []byte {
	switch {
	case f.Shape == Scalar:
		return convertScalar(dst, text, &f.Type, t)
	case !t.IsNested():
		return append(dst, text...)
	case f.Shape == Record:
		return m.convertRecord(dst, text, f, t)
	}
	dst = append(dst, '[')
	start := len(dst)
	jsonscan.EachItem(text, func(item []byte) bool {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if f.Shape == List {
			dst = m.convertJSON(dst, item, f.Fields[0], t.Item())
			return true
		}
		dst = append(dst, '{')
		for i, part := range membersOf(item) {
			dst = encode.JSONKey(dst, i, t.Fields[i].Name)
			dst = m.convertJSON(dst, part, f.Fields[i], &t.Fields[i].Type)
		}
		dst = append(dst, '}')
		return true
	})
	return append(dst, ']')
}

func convertScalar(dst, text []byte, from, to *value.Type) []byte {
	switch {
	case HaveSameText(from, to):
		return append(dst, text...)
	case to.Kind == value.Binary:
		return base64.StdEncoding.AppendEncode(dst, text)
	case to.Kind == value.Float:
		x, _ := strconv.ParseFloat(string(text), 64) // It is a decimal.
		return encode.Float(dst, x, 64)
	}
	return value.PadDecimals(append(dst, text...), len(dst), to.Scale)
}

func (m *merger) convertRecord(dst, text []byte, f *Field, t *value.Type) []byte {
	own := membersOf(text)
	dst = append(dst, '{')
	for i, member := range m.nodeOf[f].members {
		dst = encode.JSONKey(dst, i, t.Fields[i].Name)
		at := slices.IndexFunc(f.Fields, func(field *Field) bool { return m.nodeOf[field] == member })
		switch other := member.defaults[f.Title]; {
		case at >= 0:
			dst = m.convertJSON(dst, own[at], f.Fields[at], &t.Fields[i].Type)
		case member.isTitle:
			dst = encode.JSONString(dst, f.Title)
		case other != nil:
			dst = m.convertJSON(dst, other.Default, other, &t.Fields[i].Type)
		default:
			dst = append(dst, null...)
		}
	}
	return append(dst, '}')
}

// convertJSON is convert for a value within another.
func (m *merger) convertJSON(dst, raw []byte, f *Field, t *value.Type) []byte {
	raw, f = chosen(raw, f)
	if string(raw) == null {
		return append(dst, null...)
	}
	return value.ToJSON(m.convert(dst, jsonscan.Text(raw), f, t), len(dst), t)
}

// chosen returns the value and the branch of a choice, and any other value as it is.
func chosen(raw []byte, f *Field) ([]byte, *Field) {
	if f.Shape == Choice {
		branches := f.Fields
		jsonscan.EachMember(raw, func(name, member []byte) bool {
			at := slices.IndexFunc(branches, func(branch *Field) bool { return branch.Name == string(name) })
			raw, f = member, branches[at]
			return false
		})
	}
	return raw, f
}

// membersOf returns the raw values of an object.
func membersOf(text []byte) (members [][]byte) {
	jsonscan.EachMember(text, func(_, raw []byte) bool {
		members = append(members, raw)
		return true
	})
	return members
}
