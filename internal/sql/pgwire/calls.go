//go:build cgo

package pgwire

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/strata/internal/sql/sqltext"
)

// withSettings puts the values of current_setting and set_config in the places of their calls.
// Unless the query is to run, it changes no setting.
func (s *session) withSettings(ctx context.Context, query string, isToRun bool) (string, error) {
	tokens := sqltext.Tokens(query)
	hasFrom := slices.ContainsFunc(tokens, func(token string) bool { return strings.EqualFold(token, "FROM") })
	for i, token := range tokens {
		name := strings.ToLower(token)
		if name != "current_setting" && name != "set_config" || i+1 == len(tokens) || tokens[i+1] != "(" {
			continue
		}
		if i >= 2 && tokens[i-1] == "." {
			tokens[i-2], tokens[i-1] = "", ""
		}
		if !isToRun {
			tokens[i] = "concat"
			continue
		}
		args, count := literalArguments(tokens[i+2:])
		if args == nil || name == "set_config" && (len(args) != 3 || hasFrom) {
			return "", &sqlError{"0A000", errors.New("current_setting and set_config take only constants, and set_config no FROM")}
		}
		if name == "set_config" {
			if err := s.set(ctx, args[0], args[1], matches(yes+"|t", args[2])); err != nil {
				return "", err
			}
		}
		value, err := s.show(args[0])
		call := "concat(" + sqltext.Literal(value) + ")"
		if isOptional := len(args) == 2 && matches(yes+"|t", args[1]); err != nil && isOptional {
			call = "NULL::VARCHAR"
		} else if err != nil {
			return "", err
		}
		clear(tokens[i:][:2+count])
		tokens[i] = call
	}
	return strings.Join(tokens, ""), nil
}

// literalArguments reads constants, which may have casts, up to a closing bracket. It also counts their tokens.
func literalArguments(tokens []string) (args []string, count int) {
	isNext, isType := true, false
	for i, token := range tokens {
		switch {
		case strings.TrimSpace(token) == "":
		case token == ")":
			return args, i + 1
		case token == ",":
			isNext = true
		case token == "::" || isType:
			isType = token == "::"
		case isNext && (token[0] == '\'' || matches("true|false", token)):
			args, isNext = append(args, unquoted(token)), false
		default:
			return nil, 0
		}
	}
	return nil, 0
}

// unquoted returns the text of a plain string, and any other token as it is.
func unquoted(token string) string {
	if len(token) < 2 || token[0] != '\'' {
		return token
	}
	return strings.ReplaceAll(token[1:len(token)-1], "''", "'")
}
