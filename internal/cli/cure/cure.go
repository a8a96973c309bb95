// Package cure words the library's errors for the command line.
package cure

import "example.com/strata/internal/base/fault"

var advice = map[fault.Cure]string{
	fault.SkipBad:      " (to leave such rows out, use -bad-rows skip)",
	fault.Missing:      "; if it marks a missing value, name it with -na",
	fault.Decimal:      "; give the decimal mark with -decimal . or -decimal ,",
	fault.MixedDecimal: "; correct the input, or choose one with -decimal and -bad-rows skip",
	fault.Delimiter:    "; choose with -delimiter",
	fault.Header:       "; use -header-exists 0 if there is no header, or -header-exists 1 if that is it",
	fault.SkipRows:     "; if that is not the header, give the number of lines above it with -skip-rows",
	fault.SkipLines:    "; leave it out by giving its line to -skip-lines",
	fault.Units:        "; leave it out by giving its line to -skip-lines; if it is data, name its words with -na, or use -type COLUMN=text",
	fault.Totals:       "; leave such rows out with -totals skip, or read them as data with -totals keep",
	fault.RowNames:     "; use -row-names 1 if each row starts with a name, as R writes, or -row-names 0 if the extra field is the last",
	fault.NoQuote:      "; if quotes are plain text in this input, use -quote none",
	fault.StrayQuotes:  `; if quotes are plain text in this input, use -quote none, and if that is one field, -quote '"'`,
	fault.Escape:       `; if backslashes escape in this input, use -escape '\'`,
	fault.NameColumns:  "; name all columns with -all-attributes",
	fault.OmitColumns:  "; leave -all-attributes out to use the header",
	fault.Encoding:     "; name the encoding, for example with -encoding windows-1252 or -encoding shift_jis",
	fault.UTF16:        "; for UTF-16 without a byte order mark, use -encoding utf-16le or utf-16be",
	fault.Types:        "; decide the column's type with -type COLUMN=TYPE",
	fault.LiveFiles:    "; then name each of them, and add -live-files",
	fault.Stray:        "; if that marks a missing value, name it with -na; to leave such rows out, use -type COLUMN=number -bad-rows skip",
	fault.OtherType:    "; decide the column's type with -type COLUMN=TYPE",
	fault.Expression:   "; in -filter and -derive, nullif, TRY_CAST or CASE can give such rows null",
	fault.MaxBadShare:  "; raise -max-bad-share if that is right",
	fault.MaxRowBytes:  "; raise -max-row-bytes if that is right",
	fault.MaxColumns:   "; raise -max-columns if that is right",
	fault.MaxDepth:     "; raise -max-depth if that is right",
	fault.Rows:         "; give that as -M",
	fault.Aggregates:   "; name one with -aggr",
	fault.MaxStrata:    " If so many are meant, raise -max-strata",
	fault.MaxMemory:    " If not, raise -max-memory",

	fault.Registry:      "; name the registry with -schema-registry",
	fault.RegistryLogin: "; give -schema-registry-username and STRATA_SCHEMA_REGISTRY_PASSWORD, or basic.auth.user.info in -config",
	fault.RegistryTrust: "; name its authority with -schema-registry-ca",
}

// Explain returns an error's message, followed by the flags that would cure it.
func Explain(err error) string {
	message := err.Error()
	for _, cure := range fault.Cures(err) {
		message += advice[cure]
	}
	return message
}
