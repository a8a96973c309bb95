// Package fault has the errors that a setting can cure. The library says what is wrong and which
// setting would help, and each command words that as its own flag.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Cure names the field of rows.Options, stratify.Spec or stratify.Budget that would help.
type Cure string

// The cures. Where one field cures several faults, a word after it tells them apart.
const (
	SkipBad      Cure = "SkipBad"
	Missing      Cure = "Missing"
	Decimal      Cure = "Decimal"
	MixedDecimal Cure = "Decimal: mixed"
	Delimiter    Cure = "Delimiter"
	Header       Cure = "Header"
	SkipRows     Cure = "SkipRows"
	SkipLines    Cure = "SkipLines"
	Units        Cure = "SkipLines: units"
	Totals       Cure = "Totals"
	RowNames     Cure = "RowNames"
	NoQuote      Cure = "Quoting: none"
	StrayQuotes  Cure = "Quoting: stray"
	Escape       Cure = "Quoting: escape"
	NameColumns  Cure = "Columns"
	OmitColumns  Cure = "Columns: none"
	Encoding     Cure = "Encoding"
	UTF16        Cure = "Encoding: UTF-16"
	Types        Cure = "Types"
	LiveFiles    Cure = "LiveFiles"
	Stray        Cure = "Types: stray"
	OtherType    Cure = "Types: other"
	Expression   Cure = "Derive"
	MaxBadShare  Cure = "MaxBadShare"
	MaxRowBytes  Cure = "MaxRowBytes"
	MaxColumns   Cure = "MaxColumns"
	MaxDepth     Cure = "MaxDepth"
	Rows         Cure = "Rows"
	Aggregates   Cure = "Aggregates"
	MaxStrata    Cure = "MaxStrata"
	MaxMemory    Cure = "MaxMemory"
)

// The cures that are in topics.Config.
const (
	Registry      Cure = "Registry"
	RegistryLogin Cure = "Registry: login"
	RegistryTrust Cure = "Registry: TLS"
)

// An Error is a refusal that a setting can cure.
type Error struct {
	Err  error
	Cure Cure
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// New is like [fmt.Errorf], for an error with a cure.
func New(cure Cure, format string, args ...any) error {
	return &Error{fmt.Errorf(format, args...), cure}
}

// Cures lists the cures of an error and of those that it wraps, the innermost first.
func Cures(err error) (cures []Cure) {
	for {
		curable, ok := errors.AsType[*Error](err)
		if !ok {
			slices.Reverse(cures)
			return cures
		}
		cures = append(cures, curable.Cure)
		err = curable.Err
	}
}

// Excerpt quotes the start of a user's text, with control characters escaped.
func Excerpt[T string | []byte](text T) string {
	const most = 120
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(string(text[:most]), "")) + "…"
	}
	return strconv.Quote(string(text))
}

// Recover, when deferred, turns the panic with which a library meets damaged data into an error.
func Recover(err *error, what string) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("damaged %s: %v", what, cause)
	}
}
