package rows_test

import (
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

func TestTotalRowsAreToldFromData(t *testing.T) {
	few, many := "k,v\n"+strings.Repeat("a,1.5\n", 6), "k,v\n"+strings.Repeat("a,2\n", 50000)
	for name, c := range map[string]struct {
		text    string
		isTotal bool
	}{
		"label without a gap":       {few + "Total,9\n", true},
		"label in a long file":      {many + "Grand Total,100000\r\n\r\n", true},
		"sum without a label":       {few + ",9\n", true},
		"sum in a long file":        {many + ",100000\n", true},
		"sum with a decimal comma":  {"k;v\n" + strings.Repeat("a;1,25\n", 6) + ";7,5\n", true},
		"label that is a category":  {"k,v\nMale,1\nTotal,1\nMale,2\nTotal,2\n", false},
		"empty key":                 {few + ",20\n", false},
		"empty key in a long file":  {many + ",7\n", false},
		"empty key that is a group": {few + ",1\n,10\n", false},
		"sum of too few rows":       {"k,v\na,1\nb,2\n,3\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := pairs(rows.Options{}, testkit.File(t, "in", c.text))
			if c.isTotal {
				testkit.Fails(t, err, "looks like a total", "-totals skip")
			} else {
				testkit.Check(t, err)
			}
		})
	}
}
