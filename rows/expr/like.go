package expr

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

func init() {
	operators["like"] = function{2, 3, 1, like}
	operators["ilike"] = function{2, 3, 1, func(at place, args []*node) *node {
		args[1].constantText()
		lower := functions["lower"].build
		return like(at, append([]*node{lower(at, args[:1]), lower(args[1].place, args[1:2])}, args[2:]...))
	}}
	functions["regexp_matches"] = function{2, 2, 1, regexpMatches}
	functions["regexp_extract"] = function{2, 3, 1, regexpExtract}
}

func like(at place, args []*node) *node {
	x, escape := asText(at, args[0]), rune(-1)
	if len(args) > 2 {
		text := args[2].constantText()
		if escape, _ = utf8.DecodeRuneInString(text); len(text) != 1 {
			args[2].refuse("the escape must be one ASCII character")
		}
	}
	pieces, syntax := readPattern(args[1], escape)
	if pieces == nil {
		return matchNode(at, x, compileRegexp(args[1], syntax))
	}
	n := newNode(at, booleanType, x)
	n.run = func() {
		// Most patterns ask for a start, and most rows differ from it in their first byte.
		first, data := pieces[0], x.Data
		for row, span := range x.Spans[:len(n.Integers)] {
			if len(first) > 0 && (span.Begin == span.End || data[span.Begin] != first[0]) {
				n.Integers[row] = 0
			} else {
				n.Integers[row] = bit(hasPieces(data[span.Begin:span.End], pieces))
			}
		}
	}
	return n
}

// readPattern returns the pieces between the percent signs, or nil if the pattern has an
// underscore, and a regular expression of the same meaning.
func readPattern(pattern *node, escape rune) (pieces [][]byte, syntax string) {
	var all strings.Builder
	pieces = [][]byte{nil}
	isEscaped, hasUnderscore := false, false
	for _, letter := range pattern.constantText() {
		switch {
		case !isEscaped && letter == escape:
			isEscaped = true
		case !isEscaped && letter == '%':
			pieces = append(pieces, nil)
			all.WriteString(".*")
		case !isEscaped && letter == '_':
			hasUnderscore = true
			all.WriteString(".")
		default:
			pieces[len(pieces)-1], isEscaped = utf8.AppendRune(pieces[len(pieces)-1], letter), false
			all.WriteString(regexp.QuoteMeta(string(letter)))
		}
	}
	if isEscaped {
		pattern.refuse("the pattern ends in its escape")
	}
	if hasUnderscore {
		pieces = nil
	}
	return pieces, "(?s)^" + all.String() + "$"
}

func hasPieces(text []byte, pieces [][]byte) bool {
	text, ok := bytes.CutPrefix(text, pieces[0])
	if len(pieces) == 1 {
		return ok && len(text) == 0
	}
	for i := 1; ok && i < len(pieces)-1; i++ {
		_, text, ok = bytes.Cut(text, pieces[i])
	}
	return ok && bytes.HasSuffix(text, pieces[len(pieces)-1])
}

func compileRegexp(written *node, syntax string) *regexp.Regexp {
	compiled, err := regexp.Compile(syntax)
	if err != nil {
		written.refuse("%w", err)
	}
	return compiled
}

func matchNode(at place, x *node, pattern *regexp.Regexp) *node {
	return integerNode(at, booleanType, func(row int) int64 { return bit(pattern.Match(x.Text(row))) }, x)
}

func regexpMatches(at place, args []*node) *node {
	return matchNode(at, asText(at, args[0]), compileRegexp(args[1], args[1].constantText()))
}

// regexpExtract gives empty text where nothing matches.
func regexpExtract(at place, args []*node) *node {
	x, pattern, group := asText(at, args[0]), compileRegexp(args[1], args[1].constantText()), 0
	if len(args) > 2 {
		if group = args[2].constantInteger(); group < 0 || group > pattern.NumSubexp() {
			args[2].refuse("the pattern has no such group")
		}
	}
	return textNode(at, func(dst []byte, row int) []byte {
		if groups := pattern.FindSubmatch(x.Text(row)); groups != nil {
			return append(dst, groups[group]...)
		}
		return dst
	}, x)
}
