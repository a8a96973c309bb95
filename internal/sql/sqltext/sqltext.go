// Package sqltext cuts SQL into tokens and statements, and quotes text for it.
package sqltext

import (
	"regexp"
	"strings"
)

// The alternatives are: comments, strings with escapes, strings, quoted names, a parameter or a dollar
// quote's tag, words and numbers, the cast operator, and any other character.
var token = regexp.MustCompile(`(?s)\A(?:--[^\n]*|/\*.*?\*/|[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|"(?:[^"]|"")*"|\$\d+|\$\w*\$|\d+\.\d*|[\w\pL]+|\s+|::|.)`)

// Tokens cuts text into pieces that add up to it.
func Tokens(text string) (tokens []string) {
	for text != "" {
		size := len(token.FindString(text))
		if tag := text[:size]; size > 1 && tag[0] == '$' && tag[size-1] == '$' {
			if end := strings.Index(text[size:], tag); end >= 0 {
				size += end + size
			}
		}
		tokens, text = append(tokens, text[:size]), text[size:]
	}
	return tokens
}

// Statements cuts a script at its semicolons, and drops comments and empty statements.
func Statements(script string) (statements []string) {
	var current strings.Builder
	for _, token := range append(Tokens(script), ";") {
		switch {
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"):
			current.WriteByte(' ')
		case token != ";":
			current.WriteString(token)
		default:
			if statement := strings.TrimSpace(current.String()); statement != "" {
				statements = append(statements, statement)
			}
			current.Reset()
		}
	}
	return statements
}

// Name quotes an identifier.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes a string.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
