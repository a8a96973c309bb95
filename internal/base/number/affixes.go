package number

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// affixes are what surrounds the digits of a number.
type affixes struct {
	signed, negative, percent bool
	currency                  string
	// needsCents says that the currency could also start a name, as in RM101 or PHP 7.
	needsCents bool
}

// strip removes spaces, a sign or brackets, a currency and a per cent sign.
func (a *affixes) strip(text []byte) (digits []byte) {
	for {
		text = bytes.TrimSpace(text)
		if len(text) == 0 || isDigit(text[0]) && isDigit(text[len(text)-1]) || a.isAccountingZero(text) {
			return text
		}
		rest := text
		if a.currency == "" && !a.percent {
			rest = a.stripUnit(text)
		}
		if len(rest) == len(text) && !a.signed {
			rest = a.stripSign(text)
		}
		if len(rest) == len(text) {
			return text
		}
		text = rest
	}
}

func (a *affixes) stripSign(text []byte) []byte {
	first, firstSize := utf8.DecodeRune(text)
	last, lastSize := utf8.DecodeLastRune(text)
	switch {
	case first == '(' && last == ')':
		a.signed, a.negative = true, true
		return text[1 : len(text)-1]
	case isMinus(first) || first == '+':
		a.signed, a.negative = true, first != '+'
		return text[firstSize:]
	case isMinus(last) && cutCentsDash(text) == nil:
		a.signed, a.negative = true, true
		return text[:len(text)-lastSize]
	}
	return text
}

func (a *affixes) stripUnit(text []byte) []byte {
	if text[len(text)-1] == '%' {
		a.percent = true
		return text[:len(text)-1]
	}
	if name := leadingCurrency(text); name != "" {
		rest := text[len(name):]
		isTouching := len(rest) > 0 && (isDigit(rest[0]) || rest[0] == '-')
		a.currency = name
		a.needsCents = isTouching && !strings.ContainsFunc(name, isCurrencySign) || slices.Contains(codesThatAreWords, name)
		return rest
	}
	a.currency = trailingCurrency(text)
	return text[:len(text)-len(a.currency)]
}

// isAccountingZero knows the dash that Excel writes for no money. Without a currency, a dash may
// as well be a missing value.
func (a *affixes) isAccountingZero(text []byte) bool {
	dash, size := utf8.DecodeRune(text)
	return a.currency != "" && !a.signed && size == len(text) && isDash(dash)
}

// cutCentsDash returns 12, for 12,- in which the dash stands for no cents, or nil for other text.
func cutCentsDash(text []byte) []byte {
	last, size := utf8.DecodeLastRune(text)
	rest := text[:len(text)-size]
	if !isDash(last) || len(rest) < 2 || !isDigit(rest[len(rest)-2]) || rest[len(rest)-1] != '.' && rest[len(rest)-1] != ',' {
		return nil
	}
	return rest
}

// hasCents reports whether digits end in a mark and two or three more.
func hasCents(digits []byte) bool {
	at := bytes.LastIndexAny(digits, ".,")
	return at >= 0 && (len(digits)-at == 3 || len(digits)-at == 4)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isMinus(r rune) bool { return r == '-' || r == '−' }

func isDash(r rune) bool { return isMinus(r) || r == '–' || r == '—' }

func isCurrencySign(r rune) bool {
	return r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r)
}

// longestCurrency bounds the search, in bytes.
const longestCurrency = 8

// leadingCurrency returns the longest currency that text starts with, or "".
func leadingCurrency(text []byte) string {
	for size := min(len(text), longestCurrency); size > 0 && !isDigit(text[0]); size-- {
		if name, ok := currencies()[string(text[:size])]; ok {
			return name
		}
	}
	return ""
}

// trailingCurrency returns the longest currency that text ends in, or "".
func trailingCurrency(text []byte) string {
	for size := min(len(text), longestCurrency); size > 0 && !isDigit(text[len(text)-1]); size-- {
		if name, ok := currencies()[string(text[len(text)-size:])]; ok {
			return name
		}
	}
	return ""
}

var codesThatAreWords = []string{"ALL", "AMD", "BOB", "CUP", "GEL", "MAD", "MOP", "PEN", "PHP", "SOS", "TOP", "TRY"}

const abbreviations = `US$ U$S $US R$ A$ AU$ C$ CA$ $CA NZ$ HK$ S$ SG$ NT$ MX$ AR$ CL$ CO$ RD$ CN¥ JP¥ E£ GB£
	zł Kč kr kr. Kr Kr. Ft lei Lei лв лв. руб руб. р. грн грн. Rs Rs. Rp Rp. RM Fr. SFr. TL RMB 円 元 원`

// currencies maps each name to itself, so that a reading has it without an allocation. They are
// the signs of Unicode, the ISO 4217 codes in use, and the usual abbreviations.
var currencies = sync.OnceValue(func() map[string]string {
	names := strings.Fields(abbreviations)
	for _, signs := range unicode.Sc.R16 {
		for sign := rune(signs.Lo); sign <= rune(signs.Hi); sign += rune(signs.Stride) {
			names = append(names, string(sign))
		}
	}
	for _, signs := range unicode.Sc.R32 {
		for sign := rune(signs.Lo); sign <= rune(signs.Hi); sign += rune(signs.Stride) {
			names = append(names, string(sign))
		}
	}
	for codes := currency.Query(); codes.Next(); {
		names = append(names, codes.Unit().String())
	}
	known := map[string]string{}
	for _, name := range names {
		known[name] = name
	}
	return known
})
