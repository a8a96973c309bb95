package csv

import (
	"bytes"
	"fmt"

	"example.com/strata/internal/base/lines"
)

// footerBytes is how much of a file's end is searched for its footer.
const footerBytes = 64 << 10

// cutFooter ends the rows above the last so many lines that are not blank.
func cutFooter(f *lines.File, delimiter byte, count int) error {
	begin := max(f.Begin, f.End-footerBytes)
	tail, err := f.Read(nil, begin, f.End)
	if err != nil {
		return err
	}
	for range count {
		tail = tail[:bytes.LastIndexAny(bytes.TrimRight(tail, " \t\r\n"+string(delimiter)), "\r\n")+1]
		if len(tail) == 0 && begin > f.Begin {
			return fmt.Errorf("the footer to skip reaches beyond the last %d KiB", footerBytes>>10)
		}
		f.End = begin + int64(len(tail))
		if len(tail) == 0 {
			break
		}
	}
	return nil
}
