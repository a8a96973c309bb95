package csv

import (
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/table"
)

// hint returns the decimal hint of the records from first on.
func (l *layout) hint(first int) table.DecimalHint {
	var body [][]string
	for _, r := range l.records[min(first, len(l.records)):] {
		if len(r.cells) == l.width {
			body = append(body, r.cells)
		}
	}
	return hintFrom(body, l.delimiter)
}

// hintFrom looks at the columns of records that hold nothing but numbers.
func hintFrom(records [][]string, delimiter byte) table.DecimalHint {
	proved := map[byte]bool{}
	for column := 0; len(records) > 0 && column < len(records[0]); column++ {
		var marks []byte
		for _, record := range records {
			if isDigits(cell(record, column)) {
				continue
			}
			text := []byte(cell(record, column))
			if reading, ok := number.Parse(text, '.'); ok {
				marks = append(marks, reading.Mark)
			} else if !isMissing(text) {
				marks = nil
				break
			}
		}
		for _, mark := range marks {
			proved[mark] = true
		}
	}
	if proved[','] && !proved['.'] {
		return table.DecimalHint{Likely: ","}
	}
	return table.DecimalHint{Point: !proved[','] && (delimiter == ',' || delimiter != ';' && proved['.'])}
}

func cell(record []string, column int) string {
	if column < len(record) {
		return record[column]
	}
	return ""
}
