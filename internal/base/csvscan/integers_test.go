package csvscan

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestAColumnIsVouchedForIfAndOnlyIfAllItsFieldsAreIntegers(t *testing.T) {
	if Kernels[0].flagFields == nil {
		t.Skip("this processor has no such kernel")
	}
	random := rand.New(rand.NewPCG(3, 14))
	integer := regexp.MustCompile(`^(0|-?[1-9]\d{0,14})?$`)
	odd := []string{"-", "-0", "007", "00", "-01", "1-", "1-2", "--1", "1.5", "x", " 1", `"1"`, `"1,2"`, "1234567890123456", strings.Repeat("7", 150), "a" + strings.Repeat("7", 9)}
	for range 3000 {
		width, end := 2+random.IntN(9), []string{"\n", "\r\n"}[random.IntN(2)]
		want, text := make([]bool, width), ""
		for column := range want {
			want[column] = true
		}
		rows := 1 + random.IntN(1<<random.IntN(9))
		for range rows {
			fields := make([]string, width)
			for column := range fields {
				fields[column] = []string{"0", "10", "-5", "", "90000000000000"[:1+random.IntN(14)], "-1200"}[random.IntN(3+3*min(column, 1))]
				if random.IntN(2*rows) == 0 {
					fields[column] = odd[random.IntN(len(odd))]
				}
				want[column] = want[column] && integer.MatchString(fields[column])
			}
			text += strings.Join(fields, ",") + end
		}
		s := New(',')
		s.WatchIntegers = true
		data := append(make([]byte, 0, 2*len(text)+Padding), text+text...)
		s.Scan(data, len(text))
		s.Arrange(width, false, func(Row) { t.Fatal("a bad row") })
		got := s.IntegerColumns(nil, width)
		for column := range want {
			if got[column] != want[column] {
				t.Fatalf("column %d is %v in\n%s", column, got[column], text)
			}
		}
	}
}
