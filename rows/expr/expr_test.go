package expr_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows/expr"
)

var types = map[string]value.Type{
	"i": value.Int64Type, "f": value.Float64Type, "s": value.TextType, "a.b c": value.TextType, "d": {Kind: value.Date}, "b": {Kind: value.Boolean},
	"t": {Kind: value.Timestamp, Scale: value.Nanos}, "m": {Kind: value.Decimal, Precision: 9, Scale: 2}, "l": value.ListOf(value.TextType), "n": {Kind: value.Null},
}

// evaluate gives three rows, in which every column is 0, 1 and null, or as near to that as its type allows.
func evaluate(expression string) (string, error) {
	parsed, err := expr.Parse("", []expr.Derivation{{Name: "x", Expression: expression}})
	if err != nil {
		return "", err
	}
	indexes := map[string]int{}
	program, err := parsed.Compile(func(name string) (expr.Column, error) {
		if _, ok := types[name]; !ok {
			return expr.Column{}, fmt.Errorf("no column %q", name)
		}
		if indexes[name] == 0 {
			indexes[name] = len(indexes) + 1
		}
		return expr.Column{Index: indexes[name], Type: types[name]}, nil
	})
	if err != nil {
		return "", err
	}
	for _, input := range program.Inputs {
		input.Load = func() {
			copy(input.Integers, []int64{0, 1})
			copy(input.Floats, []float64{0, 1})
			copy(input.Spans, []number.Span{{End: 1}, {Begin: 1, End: 2}})
			input.Data = []byte("01")
			input.Nulls.Add(2)
		}
	}
	program.Start(3)
	result, cells := program.Derived(0), make([]string, 3)
	for row := range cells {
		if cells[row] = string(result.AppendCell(nil, row)); result.Failures.Has(row) {
			cells[row] = program.Explain(row)
		}
	}
	return strings.Join(cells, "|"), nil
}

func TestAPartThatIsNotNeededFailsNoRow(t *testing.T) {
	const failure = `in the derived column "x", 6 // i fails for 6 and 0: the divisor is zero, or the result is out of range`
	for expression, want := range map[string]string{
		"6 // i":               failure + "|6|",
		"6 // i > 1 AND i > 0": "false|true|",
		"i = 0 OR 6 // i > 1":  "true|true|",
		"i = 0 AND 6 // i > 1": failure + "|false|",
		"CASE WHEN i > 0 THEN 5 % i ELSE 6 // i END":       failure + "|0|",
		"CASE WHEN i > 0 THEN 6 // i ELSE -1 END":          "-1|6|-1",
		"coalesce(i, 6 // i)":                              "0|1|",
		"TRY_CAST(s || 'x' AS INT) IS NULL":                "true|true|true",
		`a."b c" || "a.b c" -- the same column`:            "00|11|",
		"l IS NULL":                                        "false|false|true",
		"date_trunc('month', d + 40)::DATE":                "1970-02-01|1970-02-01|",
		"strptime('12/1/2010 8:26', '%m/%d/%Y %H:%M') > t": "true|true|",
	} {
		if got, err := evaluate(expression); got != want || err != nil {
			t.Errorf("%s gives %q, %v", expression, got, err)
		}
	}
}

// The answers are those of DuckDB 2.0.1.
func TestRoundingTakesTheExactValueOfAFloat(t *testing.T) {
	for arguments, want := range map[string]string{
		"0.15e0, 1": "0.1", "0.25e0, 1": "0.3", "-0.45e0, 1": "-0.5", "1.115e0, 2": "1.11", "8.345e0, 2": "8.35", "0.75e0 * 1.234, 3": "0.925",
		"250e0, -2": "300", "1234.5678e0, 20": "1234.5678", "1e15 + 0.5, 2": "1000000000000000.5", "2.5e0, 400": "2.5", "2.5e0, -400": "0",
	} {
		if got, err := evaluate("round(" + arguments + ")"); !strings.HasPrefix(got, want+"|") {
			t.Errorf("round(%s) gives %s, %v", arguments, got, err)
		}
	}
}

func TestAMistakeIsShownAtItsPlace(t *testing.T) {
	for marked, want := range map[string]string{
		"i + «zip»":                       `no column "zip"`,
		`s = «"Köln"»`:                    "single quotes",
		"'é' || «'open»":                  "never closed",
		"i +«»":                           "a value is expected",
		"(i + 1«»":                        ") is expected",
		"i «f»":                           "double quotes",
		"1 < i «<» 3":                     "chained",
		"i > «10k»":                       "no number",
		"«mean»(i)":                       "no function mean",
		"«left(s)»":                       "takes 2 arguments, not 1",
		"1 + «(s * 2)»":                   "needs numbers, not text and integer",
		"«s = 1»":                         "text and integer",
		"d > «'2011-13-01'»":              "'2024-01-31'",
		"d = «'2011-03-01 12:00'»":        "used as date",
		"i = «'1.5'»":                     "used as integer",
		"b AND «i»":                       "a condition is expected",
		"«year(s)»":                       "strptime",
		"date_trunc(«'moon'», d)":         "one of year",
		"i::«huge»":                       "a type is expected",
		"«CAST(d AS INT)»":                "cannot be cast",
		"i + «(1 // 0)»":                  "divisor is zero",
		"«x» + 1":                         "derived before it",
		"«CASE WHEN b THEN i ELSE d END»": "both integer and date",
		"regexp_matches(s, «'('»)":        "missing closing",
		"d - «INTERVAL» 1 DAY":            "no intervals",
		"«l»":                             "cannot be made of list",
	} {
		_, err := evaluate(strings.NewReplacer("«", "", "»", "").Replace(marked))
		mistake, ok := errors.AsType[*expr.Error](err)
		if !ok {
			t.Errorf("%s: %v", marked, err)
			continue
		}
		if text := mistake.Text; text[:mistake.Begin]+"«"+text[mistake.Begin:mistake.End]+"»"+text[mistake.End:] != marked {
			t.Errorf("want %s: %v", marked, err)
		}
		testkit.Fails(t, err, want)
	}
}

func TestVastExpressionsAreRefusedOrQuick(t *testing.T) {
	_, err := evaluate(strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000))
	testkit.Fails(t, err, "nested more than")
	_, err = evaluate("1" + strings.Repeat(" + 1", 50_000))
	testkit.Fails(t, err, "up to 100000 bytes")
	// Each of these uses an operand twice, which must not double the work.
	for _, form := range []string{"(%s BETWEEN false AND true)", "CASE %s WHEN true THEN true WHEN false THEN false END", "greatest(%s, false)", "(%s IN (true, b))"} {
		expression := "b"
		for range 90 {
			expression = fmt.Sprintf(form, expression)
		}
		if got, err := evaluate(expression); !strings.Contains(got, "|true|") || err != nil {
			t.Errorf("%s gives %q, %v", form, got, err)
		}
		parsed, err := expr.Parse(expression, nil)
		testkit.Check(t, err)
		if !parsed.MayMatch(func(string) (expr.Bounds, bool) {
			return expr.Bounds{Type: types["b"], Min: "false", Max: "true", HasValues: true}, true
		}) {
			t.Errorf("%s cannot match", form)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{
		"i NOT BETWEEN -1 AND 2.5e0 OR s ILIKE 'a!_%' ESCAPE '!'", "CASE i WHEN 1 THEN m * 1.5 ELSE round(m, -1) % 2 END", `TRY_CAST("a.b c" AS DECIMAL(38,37))::VARCHAR`,
		"extract(week FROM t) IN (1, 2, 3, NULL, 5)", "date_diff('month', d - 7, DATE '2011-03-01') IS NOT DISTINCT FROM n", "substr(s, -i, 2) || split_part(s, '', i) || least(f, 1)",
		"strftime(strptime(s, '%y'), '%a %b') >= regexp_extract(s, '(.)', 1)", "NOT year(epoch_ms(i)) > trunc(pow(f, 9)) AND t::DATE <> d", "coalesce(n, l IS NULL, b)::INT // abs(-i)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		if _, err := evaluate(expression); err != nil {
			if mistake, ok := errors.AsType[*expr.Error](err); !ok || strings.Count(mistake.Error(), "\n") < expr.ErrorLines-1 {
				t.Fatal(err)
			}
		}
		if parsed, err := expr.Parse(expression, nil); err == nil {
			parsed.MayMatch(func(column string) (expr.Bounds, bool) {
				kind, ok := types[column]
				return expr.Bounds{Type: kind, Min: "0", Max: "1", HasValues: true, IsConstant: len(expression)%2 == 0}, ok
			})
		}
	})
}
