package expr

import (
	"regexp"
	"strings"
	"sync"
)

type tokenKind int

const (
	endToken tokenKind = iota
	wordToken
	nameToken // a name that was quoted or has dots, and so is no keyword
	numberToken
	textToken
	symbolToken
)

type token struct {
	place
	kind tokenKind
	// value has no quotes.
	value string
}

const (
	wordSyntax   = `[\pL_][\pL\pM\pN_$]*`
	quotedSyntax = `"(?:[^"]|"")+"`
)

type tokenSyntax struct {
	kind   tokenKind
	syntax *regexp.Regexp
}

var (
	blank      = regexp.MustCompile(`^(?:[\s\pZ]|--[^\n]*)*`)
	quotedName = regexp.MustCompile(quotedSyntax)
)

// tokenSyntaxes are compiled only for a job with expressions, since classes of letters take long.
var tokenSyntaxes = sync.OnceValue(func() []tokenSyntax {
	return []tokenSyntax{
		{nameToken, regexp.MustCompile(`^(?:` + wordSyntax + `|` + quotedSyntax + `)(?:\.(?:` + wordSyntax + `|` + quotedSyntax + `))+|^` + quotedSyntax)},
		{wordToken, regexp.MustCompile(`^` + wordSyntax)},
		// Letters that follow belong to the number, so that 10k is refused whole.
		{numberToken, regexp.MustCompile(`^(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]\d)?[\pL\d_]*`)},
		{textToken, regexp.MustCompile(`^'(?:[^']|'')*'`)},
		{symbolToken, regexp.MustCompile(`^(?:<=|>=|<>|!=|==|\|\||//|::|[-+*/%=<>(),])`)},
	}
})

// tokenAt returns the first token from an offset on.
func (s *source) tokenAt(offset int) token {
	offset += len(blank.FindString(s.text[offset:]))
	if offset == len(s.text) {
		return token{place: place{s, offset, offset}}
	}
	for _, t := range tokenSyntaxes() {
		if text := t.syntax.FindString(s.text[offset:]); text != "" {
			return token{place{s, offset, offset + len(text)}, t.kind, withoutQuotes(t.kind, text)}
		}
	}
	rest := place{s, offset, len(s.text)}
	switch s.text[offset] {
	case '\'', '"':
		rest.refuse("this quote is never closed, or holds no name")
	case '&', '|', '!':
		rest.refuse("conditions are joined with AND, OR and NOT")
	case '^':
		rest.refuse("a power is written pow(x, y)")
	}
	rest.refuse(`this character has no meaning here; text goes in 'single quotes', and an unusual name in "double quotes"`)
	return token{}
}

func withoutQuotes(kind tokenKind, text string) string {
	switch kind {
	case textToken:
		return unquote(text)
	case nameToken:
		return quotedName.ReplaceAllStringFunc(text, unquote)
	}
	return text
}

func unquote(text string) string {
	quote := text[:1]
	return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
}
