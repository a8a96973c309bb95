// Package sqltext cuts SQL into tokens and statements, and quotes text for it.
package sqltext

import (
	"regexp"
	"strings"
)

// token matches any token but a block comment, and of a dollar quote only the tag. Quotes that are
// not closed reach to the end, where DuckDB will complain of them.
var token = regexp.MustCompile(`(?s)\A(?:` + strings.Join([]string{
	`--[^\r\n]*`,
	`[eE]'(?:[^'\\]|\\.|'')*'?`, // a string with escapes
	`'(?:[^']|'')*'?`,
	`"(?:[^"]|"")*"?`,
	`\$\d+`,   // a parameter
	`\$\w*\$`, // the tag of a dollar quote
	`\d+\.\d*`,
	`[\w\pL][\w\pL$]*`,
	`\s+`,
	`::`,
	`.`,
}, "|") + `)`)

// Tokens cuts text into pieces that add up to it.
func Tokens(text string) (tokens []string) {
	for text != "" {
		size := tokenSize(text)
		tokens = append(tokens, text[:size])
		text = text[size:]
	}
	return tokens
}

func tokenSize(text string) int {
	if strings.HasPrefix(text, "/*") {
		size, _ := blockComment(text)
		return size
	}
	found := token.FindString(text)
	if len(found) < len("$$") || found[0] != '$' || !strings.HasSuffix(found, "$") {
		return len(found)
	}
	_, rest, _ := strings.Cut(text[len(found):], found)
	return len(text) - len(rest)
}

// blockComment measures the comment with which text starts. Such comments nest.
func blockComment(text string) (size int, isClosed bool) {
	depth := 0
	for size < len(text) {
		switch {
		case strings.HasPrefix(text[size:], "/*"):
			depth++
			size += len("/*")
		case strings.HasPrefix(text[size:], "*/"):
			depth--
			size += len("*/")
		default:
			size++
		}
		if depth == 0 {
			return size, true
		}
	}
	return size, false
}

func isComment(token string) bool {
	if strings.HasPrefix(token, "/*") {
		_, isClosed := blockComment(token)
		return isClosed
	}
	return strings.HasPrefix(token, "--")
}

// Statements cuts a script at its semicolons, and drops comments and empty statements.
func Statements(script string) (statements []string) {
	var current strings.Builder
	for _, token := range append(Tokens(script), ";") {
		switch {
		case isComment(token):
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
