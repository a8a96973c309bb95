package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows/csv/internal/sums"
)

// totalRows are the totals and subtotals of a file.
type totalRows struct {
	rows []sums.Row
	// field is the column in which they add up, or -1 if only a label shows them.
	field int
	// isAboveNotes says that no row after the last of them has a number.
	isAboveNotes bool
}

// settleTotals refuses totals, or leaves them out: whether they are data, only the user knows.
func settleTotals(f *lines.File, head *csvHead, options table.Options) error {
	keepsEnd := options.Totals == "" && options.SkipFooter != nil && *options.SkipFooter == 0
	if options.Totals == table.KeepTotals || keepsEnd || len(head.numbers) == 0 || f.Begin == f.End {
		return nil
	}
	found, err := findTotals(f, head)
	switch {
	case found == nil || err != nil:
		return err
	case options.Totals != table.SkipTotals:
		return found.refusal(f, head)
	}
	all := &totalRows{}
	for round := 1; found != nil; round++ {
		found.omit(f)
		all.rows = append(all.rows, found.rows...)
		if round == mostRounds {
			break
		}
		// One total may hide another, which it counted as data or did not add up to.
		addsUp := found.field >= 0
		if found, err = findTotals(f, head); err != nil {
			return err
		}
		if found == nil && !addsUp {
			err = refuseNamedEnd(f, head)
		}
	}
	slices.SortFunc(all.rows, func(a, b sums.Row) int { return cmp.Compare(a.Begin, b.Begin) })
	f.Form += ", without the totals on " + all.describeLines(f)
	return err
}

// mostRounds bounds how often a file is searched.
const mostRounds = 4

func (t *totalRows) omit(f *lines.File) {
	omitted := make([]lines.Omission, len(t.rows))
	for i, row := range t.rows {
		omitted[i] = lines.Omission{Begin: row.Begin, End: row.End}
	}
	f.Omit(omitted...)
	if t.isAboveNotes {
		f.End = min(f.End, t.rows[len(t.rows)-1].End)
	}
}

// refuseNamedEnd keeps subtotals that do not add up from passing as data once their total is gone.
func refuseNamedEnd(f *lines.File, head *csvHead) error {
	s, tail, err := surveyTail(f, head)
	if err != nil || len(tail) == 0 || !s.isNamed(tail[0]) {
		return err
	}
	text, _ := s.Raw(tail[0])
	return fault.New(fault.SkipLines, "%s looks like a subtotal, but the rows do not add up, so others like it cannot be found: %s",
		f.Describe(s.rowAt(0, tail[0]).Begin), fault.Excerpt(text))
}

// edgeBytes is how much is looked at, at the top and at the end.
func (h *csvHead) edgeBytes() int64 { return int64(h.bodyBytes) + 4<<10 }

// surveyTail returns a survey that has loaded the file's end, and its rows with numbers, the last first.
func surveyTail(f *lines.File, head *csvHead) (*survey, []int, error) {
	s := &survey{walker: newWalker(f, head.dialect, len(head.columns)), head: head, columns: head.numbers}
	if err := s.loadTail(head.edgeBytes()); err != nil {
		return nil, nil, err
	}
	s.parse()
	return s, s.numbered(true), nil
}

func findTotals(f *lines.File, head *csvHead) (found *totalRows, err error) {
	s, tail, err := surveyTail(f, head)
	if err != nil {
		return nil, err
	}
	var last sums.Row
	if len(tail) > 0 {
		last = s.rowAt(0, tail[0])
	}
	isLabelled := len(tail) > 0 && s.isLabelledTotal(tail[0])
	mayLead := true
	if f.End-f.Begin > head.edgeBytes() {
		atEnd := s.suspects(tail)
		if _, _, err := s.load(f.Begin, head.edgeBytes()); err != nil {
			return nil, err
		}
		s.parse()
		atTop := s.suspects(s.numbered(false))
		mayLead = len(atTop) > 0
		s.narrowTo(slices.Concat(atTop[:min(len(atTop), mostSuspectColumns/2)], atEnd, atTop))
	}
	if len(s.columns) > 0 {
		if found, err = s.addUp(mayLead); err != nil {
			return nil, err
		}
	}
	if found == nil && isLabelled {
		found = &totalRows{field: -1}
	}
	if found != nil {
		found.isAboveNotes = slices.ContainsFunc(found.rows, func(row sums.Row) bool { return row.Begin == last.Begin })
		if isLabelled && !found.isAboveNotes {
			found.rows, found.isAboveNotes = append(found.rows, last), true
		}
	}
	return found, nil
}

func (t *totalRows) refusal(f *lines.File, head *csvHead) error {
	text, err := f.Read(nil, t.rows[0].Begin, t.rows[0].End)
	if err != nil {
		return err
	}
	what := "looks like a total, not data"
	if len(t.rows) > 1 {
		what = "look like subtotals and totals, not data"
	}
	if t.field >= 0 {
		names := (&table.Schema{Columns: head.columns}).Names()
		what += fmt.Sprintf(", since other rows add up to that in column %q", names[t.field])
	}
	return fault.New(fault.Totals, "%s %s: %s", t.describeLines(f), what, fault.Excerpt(text[:t.rows[0].End-t.rows[0].Begin]))
}

func (t *totalRows) describeLines(f *lines.File) string {
	const most = 5
	if len(t.rows) == 1 {
		return f.Describe(t.rows[0].Begin)
	}
	var numbers []string
	for _, row := range t.rows[:min(len(t.rows), most)] {
		numbers = append(numbers, strings.TrimPrefix(f.Describe(row.Begin), "line "))
	}
	if len(t.rows) > most {
		numbers = append(numbers, fmt.Sprintf("%d more", len(t.rows)-most))
	}
	return "lines " + strings.Join(numbers[:len(numbers)-1], ", ") + " and " + numbers[len(numbers)-1]
}

// totalLabels make a total of a last row even if it does not add up, as when small counts are withheld.
var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}

// isLabelledTotal reports whether a loaded row has nothing but numbers, gaps and such a label,
// which is not one category among those above it.
func (s *survey) isLabelledTotal(row int) bool {
	cellAt := func(field, row int) string {
		return strings.TrimSpace(string(s.AppendText(nil, s.rawField(field, row))))
	}
	label, hasGap := -1, false
	for field := range s.width {
		switch text := cellAt(field, row); {
		case text == "":
			hasGap = true
		case isNumber(text):
		case label >= 0 || !slices.Contains(totalLabels, strings.TrimSuffix(strings.ToLower(text), ":")):
			return false
		default:
			label = field
		}
	}
	if label < 0 || hasGap {
		return label >= 0
	}
	for above := range row {
		if cellAt(label, above) == cellAt(label, row) {
			return false
		}
	}
	return row > 0
}

// These only lengthen the odds, for sums too small to prove anything. A word counts if it starts
// with one of the stems; scripts without spaces have signs, which count anywhere.
var (
	totalStems = strings.Fields(`total totaal subtotal subtotaal eindtotaal gesamt insgesamt summe zwischensumme ergebnis
		итог всего razem ogółem celkem yhteensä toplam összesen ukupno σύνολο jumlah`)
	totalSigns = strings.Fields("合計 小計 総計 總計 合计 小计 总计 합계 소계 총계 المجموع")
)

func hasTotalWord(row []byte) bool {
	text := strings.ToLower(string(row))
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if word == "sum" || slices.ContainsFunc(totalStems, func(stem string) bool { return strings.HasPrefix(word, stem) }) {
			return true
		}
	}
	return slices.ContainsFunc(totalSigns, func(sign string) bool { return strings.Contains(text, sign) })
}

// profileForTotals notes which columns of the records can add up, and which label the rows.
func (h *csvHead) profileForTotals(l *layout, body []record, text []byte) {
	const mostLabels, rowsToJudgeWords = 8, 20
	cells := make([]string, 0, len(body))
	for field := range min(l.width, len(h.columns)) {
		cells = cells[:0]
		for _, r := range body {
			if text := cell(r.cells, field); text != "" {
				cells = append(cells, text)
			}
		}
		if l.numeric[field] && len(h.numbers) < mostColumns {
			h.numbers = append(h.numbers, numberField{field, likelyMark(cells, l.rules.Decimal)})
		}
		// A first column of numbers, such as years, labels the rows too.
		isLabel := !l.numeric[field] || field == 0 && l.width > 1
		if isLabel && 2*len(cells) > len(body) && len(h.labels) < mostLabels {
			h.labels = append(h.labels, field)
		}
	}
	named, judged := 0, body[:min(len(body), rowsToJudgeWords)]
	for _, r := range judged {
		if hasTotalWord(text[r.start:r.end]) {
			named++
		}
	}
	h.namesTotals = 2*named > len(judged)
	if len(body) > 0 {
		h.bodyBytes = body[len(body)-1].end - body[0].start
	}
}
