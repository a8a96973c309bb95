package expr

import (
	"bytes"
	"math"
	"unicode"
	"unicode/utf8"

	"example.com/strata/internal/base/value"
)

func init() {
	operators["||"] = function{2, 2, 2, func(at place, args []*node) *node { return concatenate(at, args, false) }}
	functions["concat"] = function{1, many, many, func(at place, args []*node) *node { return concatenate(at, args, true) }}
	functions["length"] = function{1, 1, 1, length}
	functions["lower"] = mapLetters(unicode.ToLower)
	functions["upper"] = mapLetters(toUpper)
	functions["trim"] = trimFunction(bytes.TrimFunc)
	functions["ltrim"] = trimFunction(bytes.TrimLeftFunc)
	functions["rtrim"] = trimFunction(bytes.TrimRightFunc)
	functions["starts_with"] = textTest(booleanType, func(text, part []byte) int64 { return bit(bytes.HasPrefix(text, part)) })
	functions["ends_with"] = textTest(booleanType, func(text, part []byte) int64 { return bit(bytes.HasSuffix(text, part)) })
	functions["contains"] = textTest(booleanType, func(text, part []byte) int64 { return bit(bytes.Contains(text, part)) })
	functions["strpos"] = textTest(value.Int64Type, position)
	functions["substring"] = function{2, 3, 1, substring}
	functions["substr"] = functions["substring"]
	functions["left"] = endFunction(func(count, length int64) (from, to int64) { return 0, count })
	functions["right"] = endFunction(func(count, length int64) (from, to int64) { return length - count, length })
	functions["replace"] = function{3, 3, 3, replace}
	functions["split_part"] = function{3, 3, 2, splitPart}
}

func concatenate(at place, args []*node, skipsNulls bool) *node {
	parts := make([]*node, len(args))
	for i, arg := range args {
		if parts[i] = convert(arg, value.TextType); skipsNulls {
			parts[i] = firstValue(at, parts[i], textConstant(at, ""))
		}
	}
	return textNode(at, func(dst []byte, row int) []byte {
		for _, part := range parts {
			dst = append(dst, part.Text(row)...)
		}
		return dst
	}, parts...)
}

func countLetters(text []byte) int64 { return int64(utf8.RuneCount(text)) }

func length(at place, args []*node) *node {
	x := asText(at, args[0])
	return integerNode(at, value.Int64Type, func(row int) int64 { return countLetters(x.Text(row)) }, x)
}

func toUpper(letter rune) rune {
	if letter == 'ß' {
		return 'ẞ'
	}
	return unicode.ToUpper(letter)
}

func mapLetters(change func(rune) rune) function {
	return function{1, 1, 1, func(at place, args []*node) *node {
		x := asText(at, args[0])
		return textNode(at, func(dst []byte, row int) []byte {
			for _, letter := range string(x.Text(row)) {
				dst = utf8.AppendRune(dst, change(letter))
			}
			return dst
		}, x)
	}}
}

// trimFunction takes off the given characters, or else spaces of any width, but no tabs.
func trimFunction(trim func([]byte, func(rune) bool) []byte) function {
	return function{1, 2, 2, func(at place, args []*node) *node {
		x := asText(at, args[0])
		if len(args) == 1 {
			isSpace := func(letter rune) bool {
				return letter == ' ' || letter >= utf8.RuneSelf && unicode.Is(unicode.Zs, letter)
			}
			return textNode(at, func(dst []byte, row int) []byte { return append(dst, trim(x.Text(row), isSpace)...) }, x)
		}
		letters := asText(at, args[1])
		return textNode(at, func(dst []byte, row int) []byte {
			return append(dst, trim(x.Text(row), func(letter rune) bool { return bytes.ContainsRune(letters.Text(row), letter) })...)
		}, x, letters)
	}}
}

func textTest(t value.Type, test func(text, part []byte) int64) function {
	return function{2, 2, 2, func(at place, args []*node) *node {
		x, part := asText(at, args[0]), asText(at, args[1])
		return integerNode(at, t, func(row int) int64 { return test(x.Text(row), part.Text(row)) }, x, part)
	}}
}

func position(text, part []byte) int64 {
	offset := bytes.Index(text, part)
	if offset < 0 {
		return 0
	}
	return countLetters(text[:offset]) + 1
}

// skipLetters returns the text after so many characters.
func skipLetters(text []byte, count int64) []byte {
	for ; count > 0 && len(text) > 0; count-- {
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return text
}

// letters returns the characters from one up to another, counted from 0, as far as the text has them.
func letters(text []byte, from, to int64) []byte {
	text = skipLetters(text, from)
	return text[:len(text)-len(skipLetters(text, to-max(from, 0)))]
}

// bounded keeps sums of counts of characters from overflowing.
func bounded(count int64) int64 { return min(max(count, -math.MaxUint32), math.MaxUint32) }

// substring counts a negative start from the end, and a negative length backwards.
func substring(at place, args []*node) *node {
	x, start, count := asText(at, args[0]), asInteger(at, args[1]), integerConstant(at, value.Int64Type, math.MaxUint32)
	if len(args) > 2 {
		count = asInteger(at, args[2])
	}
	return textNode(at, func(dst []byte, row int) []byte {
		text, from := x.Text(row), bounded(start.Integers[row])-1
		if from < -1 {
			from += countLetters(text) + 1
		}
		to := from + bounded(count.Integers[row])
		return append(dst, letters(text, min(from, to), max(from, to))...)
	}, x, start, count)
}

// endFunction returns left or right, for which a negative count is of the characters to leave out.
func endFunction(bounds func(count, length int64) (from, to int64)) function {
	return function{2, 2, 1, func(at place, args []*node) *node {
		x, counts := asText(at, args[0]), asInteger(at, args[1])
		return textNode(at, func(dst []byte, row int) []byte {
			count, length := bounded(counts.Integers[row]), countLetters(x.Text(row))
			if count < 0 {
				count = max(count+length, 0)
			}
			from, to := bounds(count, length)
			return append(dst, letters(x.Text(row), from, to)...)
		}, x, counts)
	}}
}

func replace(at place, args []*node) *node {
	x, old, fresh := asText(at, args[0]), asText(at, args[1]), asText(at, args[2])
	return textNode(at, func(dst []byte, row int) []byte {
		rest := x.Text(row)
		for len(old.Text(row)) > 0 && len(dst) <= maxText {
			before, after, found := bytes.Cut(rest, old.Text(row))
			if !found {
				break
			}
			dst, rest = append(append(dst, before...), fresh.Text(row)...), after
		}
		return append(dst, rest...)
	}, x, old, fresh)
}

// splitPart counts from 1, or from the end if the index is negative.
func splitPart(at place, args []*node) *node {
	x, separator, indexes := asText(at, args[0]), asText(at, args[1]), asInteger(at, args[2])
	return textNode(at, func(dst []byte, row int) []byte {
		index := indexes.Integers[row]
		parts := bytes.SplitSeq(x.Text(row), separator.Text(row))
		if index < 0 {
			index++
			for range bytes.SplitSeq(x.Text(row), separator.Text(row)) {
				index++
			}
		}
		for part := range parts {
			if index--; index == 0 {
				return append(dst, part...)
			}
		}
		return dst
	}, x, separator, indexes)
}
