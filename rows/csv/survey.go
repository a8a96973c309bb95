package csv

import (
	"math"
	"slices"

	"example.com/strata/internal/base/number"
	"example.com/strata/rows/csv/internal/sums"
)

// A survey looks for totals in the columns of numbers. Since a total shows at the top or at the end,
// it reads a long file only if the rows there are suspect.
type survey struct {
	*walker
	head    *csvHead
	columns []numberField
	// values has each column's numbers in the loaded block, and gaps the rows that lack a label.
	values [][]float64
	gaps   []bool
}

// A numberField is a column of numbers, and its likely decimal mark.
type numberField struct {
	field int
	mark  byte
}

// These bound the columns that are added up in a short file and in a long one.
const (
	mostColumns        = 24
	mostSuspectColumns = 4
)

// parse reads the numbers and the labels of the loaded block.
func (s *survey) parse() {
	s.values = slices.Grow(s.values[:0], len(s.columns))[:len(s.columns)]
	for i, column := range s.columns {
		s.values[i] = s.numbers(column, s.values[i])
	}
	s.gaps = append(s.gaps[:0], make([]bool, s.Len())...)
	for _, field := range s.head.labels {
		_, spans := s.column(field)
		for row, span := range spans {
			s.gaps[row] = s.gaps[row] || span.Begin == span.End
		}
	}
}

func (s *survey) numbers(column numberField, values []float64) []float64 {
	data, spans := s.column(column.field)
	values = slices.Grow(values[:0], len(spans))[:len(spans)]
	if len(spans) == 0 {
		return values
	}
	number.ParsePlain(data, spans, column.mark, &number.Known{Mark: true, Open: true}, values, func(i int) {
		values[i] = math.NaN()
		if reading, ok := number.Parse(data[spans[i].Begin:spans[i].End], column.mark); ok {
			values[i] = reading.Value
		}
	})
	for _, marker := range s.file.Head.Rules.Missing {
		missing, ok := number.Parse([]byte(marker), column.mark)
		for i := 0; ok && i < len(values); i++ {
			if values[i] == missing.Value {
				values[i] = math.NaN()
			}
		}
	}
	return values
}

func (s *survey) rowAt(column, row int) sums.Row {
	text, offset := s.Raw(row)
	begin := s.base + int64(offset)
	return sums.Row{Value: s.values[column][row], HasGap: s.gaps[row], Begin: begin, End: begin + int64(len(text))}
}

func (s *survey) hasNumber(row int) bool {
	return slices.ContainsFunc(s.values, func(values []float64) bool { return !math.IsNaN(values[row]) })
}

func (s *survey) isNamed(row int) bool {
	text, _ := s.Raw(row)
	return !s.head.namesTotals && hasTotalWord(text)
}

// numbered lists the loaded rows that have a number, from the top or from the end.
func (s *survey) numbered(fromEnd bool) (rows []int) {
	for row := range s.Len() {
		if s.hasNumber(row) {
			rows = append(rows, row)
		}
	}
	if fromEnd {
		slices.Reverse(rows)
	}
	return rows
}

// suspects returns the columns in which the first of some rows may be a total.
func (s *survey) suspects(rows []int) []numberField {
	if len(rows) == 0 {
		return nil
	}
	var filled, large, closing []numberField
	present := make([]sums.Row, 0, len(rows))
	for i, column := range s.columns {
		if math.IsNaN(s.values[i][rows[0]]) {
			continue
		}
		present = present[:0]
		for _, row := range rows {
			if !math.IsNaN(s.values[i][row]) {
				present = append(present, s.rowAt(i, row))
			}
		}
		filled = append(filled, column)
		if sums.StandsOut(present) {
			large = append(large, column)
		} else if sums.EndsGroup(present) {
			closing = append(closing, column)
		}
	}
	hasOnlyGap := s.gaps[rows[0]] && !slices.ContainsFunc(rows[1:], func(row int) bool { return s.gaps[row] })
	switch found := slices.Concat(large, closing); {
	// Of many columns, one stands out by chance.
	case len(found) > 0 && 6*len(found) >= len(filled):
		return found
	case hasOnlyGap || s.isNamed(rows[0]):
		return slices.Concat(found, filled)
	}
	return nil
}

// narrowTo keeps a few of some columns.
func (s *survey) narrowTo(columns []numberField) {
	s.columns = nil
	for _, column := range columns {
		if len(s.columns) < mostSuspectColumns && !slices.Contains(s.columns, column) {
			s.columns = append(s.columns, column)
		}
	}
}

// addUp reads the whole file for totals below their rows and then, if that is wanted and it found
// none, backwards for totals above them.
func (s *survey) addUp(mayLead bool) (*totalRows, error) {
	var blocks []int64
	finders := make([]sums.Finder, len(s.columns))
	err := s.each(func() bool {
		blocks = append(blocks, s.base)
		s.feed(finders, false)
		return true
	})
	below := s.verdict(finders)
	// A grand total at the top is found both ways, but the subtotals below it only backwards.
	if err != nil || !mayLead || below != nil && len(below.rows) > 1 {
		return below, err
	}
	clear(finders)
	for _, base := range slices.Backward(blocks) {
		if _, _, err := s.load(base, blockBytes); err != nil {
			return nil, err
		}
		s.feed(finders, true)
	}
	if above := s.verdict(finders); above != nil {
		return above, nil
	}
	return below, nil
}

func (s *survey) feed(finders []sums.Finder, backwards bool) {
	s.parse()
	row := 0
	isNamed := func() bool { return s.isNamed(row) }
	for i := range finders {
		for nth := range s.Len() {
			if row = nth; backwards {
				row = s.Len() - 1 - nth
			}
			if !math.IsNaN(s.values[i][row]) {
				finders[i].Add(s.rowAt(i, row), isNamed)
			}
		}
	}
}

// verdict weighs the columns' findings. Columns that agree add little, since they may be alike.
func (s *survey) verdict(finders []sums.Finder) *totalRows {
	var findings []*sums.Finding
	for i := range finders {
		findings = append(findings, finders[i].Result())
	}
	bestMargin := math.Log(float64(len(finders)))
	if len(s.head.labels) == 0 {
		bestMargin += math.Ln10 // Nothing in such a table could say that a row is a total.
	}
	var best *totalRows
	for i, found := range findings {
		if found == nil {
			continue
		}
		margin := found.Margin
		for j, other := range findings {
			if j != i && other != nil && isOtherProof(other.Rows, found.Rows) {
				margin += min(max(other.LogOdds-math.Ln10, 0), math.Ln10)
			}
		}
		if margin >= bestMargin {
			bestMargin, best = margin, &totalRows{rows: found.Rows, field: s.columns[i].field}
		}
	}
	return best
}

// isOtherProof reports whether two columns have the same totals, and not as copies of each other.
func isOtherProof(a, b []sums.Row) bool {
	return slices.EqualFunc(a, b, func(x, y sums.Row) bool { return x.Begin == y.Begin }) && a[0].Value != b[0].Value
}

// likelyMark reads 1.200 as thousands unless a cell proves otherwise: beside whole numbers it is,
// and without any, sums agree either way.
func likelyMark(cells []string, given string) byte {
	if given != "" {
		return given[0]
	}
	mark := byte('.')
	for _, text := range cells {
		if isDigits(text) {
			continue
		}
		switch reading, ok := number.Parse([]byte(text), '.'); {
		case ok && reading.Mark != 0:
			return reading.Mark
		case ok && reading.Open != 0:
			mark = number.Other(reading.Open)
		}
	}
	return mark
}
