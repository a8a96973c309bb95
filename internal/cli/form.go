package cli

import (
	"strconv"
	"strings"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// zeroOrOne returns nil for a flag that is not given.
func (j *Job) zeroOrOne(name string) *bool {
	if !j.IsSet(name) {
		return nil
	}
	if value := j.String(name); value != "0" && value != "1" {
		j.Refuse("-%s takes 0 or 1, not %q", name, value)
	}
	return new(j.String(name) == "1")
}

func (j *Job) quoting(delimiter byte) rows.Quoting {
	quoting := rows.Quoting{Quote: j.String("quote")}
	if j.IsSet("quote") && quoting.Quote != table.NoQuote && quoting.Quote != table.DoubleQuote {
		j.Refuse(`-quote takes none or '"', not %q`, quoting.Quote)
	}
	switch text := j.String("escape"); {
	case text == "" || text == "none" || text == table.DoubleQuote: // A doubled quote is always one quote.
	case text == "backslash" || text == `\\`:
		quoting.Escape = '\\'
	case len(text) != 1 || text[0] <= ' ' || text[0] > '~' || text[0] == delimiter || strings.Contains(",;|", text):
		j.Refuse(`-escape takes one ASCII character that is no delimiter, such as '\', not %q`, text)
	default:
		quoting.Escape = text[0]
	}
	return quoting
}

func (j *Job) totals() table.Totals {
	totals := table.Totals(j.String("totals"))
	if totals == "stop" {
		return ""
	}
	if j.IsSet("totals") && totals != rows.SkipTotals && totals != rows.KeepTotals {
		j.Refuse("-totals takes stop, skip or keep, not %q", totals)
	}
	return totals
}

func (j *Job) skippedLines() (ranges []rows.LineRange) {
	for _, text := range j.List("skip-lines") {
		from, to, isRange := strings.Cut(text, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseInt(from, 10, 64)
		last, lastErr := strconv.ParseInt(to, 10, 64)
		if firstErr != nil || lastErr != nil || first < 1 || last < first {
			j.Refuse("-skip-lines takes numbers of lines from 1 on, such as 2,7-9, not %q", text)
		}
		ranges = append(ranges, rows.LineRange{First: first, Last: last})
	}
	return ranges
}
