package lines

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sort"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
)

// An Omission is a row that is left out, without its line end. It is read as spaces, so that every
// other row keeps its offset and the scanner needs to know nothing of it.
type Omission struct {
	Begin, End int64
	// Reason, if there is one, makes it a bad row, which has that Text and Cure.
	Reason string
	Text   []byte
	Cure   fault.Cure
}

// Omit leaves rows out. It must not be called once the file has readers.
func (f *File) Omit(rows ...Omission) {
	f.omitted = append(f.omitted, rows...)
	slices.SortFunc(f.omitted, func(a, b Omission) int { return cmp.Compare(a.Begin, b.Begin) })
}

// omittedIn returns the omissions that have a byte between two offsets.
func (f *File) omittedIn(begin, end int64) []Omission {
	rest := f.omitted[sort.Search(len(f.omitted), func(i int) bool { return f.omitted[i].End > begin }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Begin >= end })]
}

func (f *File) blankOmitted(text []byte, base int64) {
	end := base + int64(len(text))
	for _, row := range f.omittedIn(base, end) {
		for at := max(row.Begin, base); at < min(row.End, end); at++ {
			text[at-base] = ' '
		}
	}
}

// countOmitted keeps the omitted rows of a split from being counted as blank.
func (r *reader) countOmitted(found *table.Findings, begin, end int64) {
	for _, row := range r.file.omittedIn(begin, end) {
		found.Blank = max(found.Blank-1, 0)
		if row.Reason != "" {
			r.feed.RejectCurable(row.Begin, row.Text, row.Reason, row.Cure)
		}
	}
}

// OmitLines leaves out lines by their numbers. It reads as far as the last of them.
func (f *File) OmitLines(ranges []table.LineRange) error {
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b table.LineRange) int { return cmp.Compare(a.First, b.First) })
	var rows []Omission
	line := int64(0)
	err := f.eachLine(func(begin, end int64) bool {
		line++
		if len(ranges) > 0 && line >= ranges[0].First && end > begin {
			rows = append(rows, Omission{Begin: begin, End: end})
		}
		for len(ranges) > 0 && ranges[0].Last <= line {
			ranges = ranges[1:]
		}
		return len(ranges) > 0
	})
	if err == nil && len(ranges) > 0 {
		err = fmt.Errorf("line %d is to be left out, but the last line is %d", ranges[0].Last, line)
	}
	f.Omit(rows...)
	return err
}

// eachLine passes the bounds of each line to visit, until that returns false.
func (f *File) eachLine(visit func(begin, end int64) bool) error {
	var text []byte
	begin, afterCR := f.Begin, int64(-1)
	for base := f.Begin; base < f.End; base += defaultSplitBytes {
		var err error
		if text, err = f.Read(text, base, base+defaultSplitBytes); cmp.Or(err, f.Interrupted()) != nil {
			return cmp.Or(err, f.Interrupted())
		}
		for at := 0; ; at++ {
			skipped := bytes.IndexAny(text[at:], "\r\n")
			if skipped < 0 {
				break
			}
			at += skipped
			end := base + int64(at)
			if (text[at] == '\r' || end != afterCR) && !visit(begin, end) {
				return nil
			}
			if begin = end + 1; text[at] == '\r' {
				afterCR = end + 1
			}
		}
	}
	return nil
}
