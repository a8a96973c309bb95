package cli

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"example.com/strata/internal/cli/cure"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows/expr"
)

// ExpressionFlags are -filter and -derive.
func ExpressionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "filter", Usage: "count only the rows for which this SQL `CONDITION` is true; if repeated, all must be"},
		&cli.StringSliceFlag{Name: "derive", Usage: "add a column with `NAME=EXPRESSION`, in SQL; may be repeated"},
	}
}

// expressions reads [ExpressionFlags], and checks their syntax.
func (j *Job) expressions() (filter string, derivations []expr.Derivation) {
	for _, text := range j.StringSlice("derive") {
		name, expression, hasName := strings.Cut(text, "=")
		if name = strings.TrimSpace(name); !hasName || name == "" || strings.ContainsAny(name[len(name)-1:], "<>!") {
			j.Refuse("-derive takes a name, = and an expression, as in revenue=price*quantity, not %q", text)
		}
		if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
			name = name[1 : len(name)-1]
		}
		derivations = append(derivations, expr.Derivation{Name: name, Expression: strings.TrimSpace(expression)})
	}
	conditions := j.StringSlice("filter")
	for _, condition := range conditions {
		// An unset variable in a script must not stand for all rows.
		if strings.TrimSpace(condition) == "" {
			j.Refuse("-filter is empty")
		} else if _, err := expr.Parse(condition, nil); err != nil {
			j.Refuse("%w", err)
		}
	}
	if filter = strings.Join(conditions, ") AND ("); len(conditions) > 1 {
		filter = "(" + filter + ")"
	}
	if _, err := expr.Parse(filter, derivations); err != nil {
		j.Refuse("%w", err)
	}
	return filter, derivations
}

// explain words an error for a terminal. Only a mistake in an expression takes several lines.
func explain(err error) string {
	if _, isMistake := errors.AsType[*expr.Error](err); !isMistake {
		return term.Printable(cure.Explain(err))
	}
	lines := strings.SplitN(cure.Explain(err), "\n", expr.ErrorLines)
	for i, line := range lines {
		lines[i] = term.Printable(line)
	}
	return strings.Join(lines, "\n")
}
