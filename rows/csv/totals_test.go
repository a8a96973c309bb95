package csv_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
)

var honestTables = flag.Int("honest-tables", 300, "how many tables of each kind to try for false totals")

type kind struct {
	name string
	draw func(*rand.Rand) float64
}

func upTo(most int) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return float64(1 + r.IntN(most)) }
}

var (
	money = kind{"money", func(r *rand.Rand) float64 { return math.Round(100*math.Exp(4+r.NormFloat64())) / 100 }}
	// A long file is searched only if its total stands out, which that of a mean of 0 may not.
	mostlyGains = kind{"mostly gains", func(r *rand.Rand) float64 { return math.Round(1e7*(0.2+r.NormFloat64())) / 100 }}
)

var kinds = []kind{
	{"0 or 1", func(r *rand.Rand) float64 { return float64(r.IntN(2)) }},
	{"1 to 3", upTo(3)},
	{"1 to 10", upTo(10)},
	{"1 to 100", upTo(100)},
	{"round hundreds", func(r *rand.Rand) float64 { return 100 * upTo(20)(r) }},
	{"mostly zeros", func(r *rand.Rand) float64 { return float64(r.IntN(3) / 2 * r.IntN(50)) }},
	{"-5 to 5", func(r *rand.Rand) float64 { return float64(r.IntN(11) - 5) }},
	{"-100 to 100", func(r *rand.Rand) float64 { return float64(r.IntN(201) - 100) }},
	{"long tail", func(r *rand.Rand) float64 { return math.Round(math.Exp(2 + 1.5*r.NormFloat64())) }},
	money,
	{"gains and losses", func(r *rand.Rand) float64 { return math.Round(1e7*r.NormFloat64()) / 100 }},
}

func honestTable(random *rand.Rand, k kind) string {
	width, hasGaps := 1+random.IntN(3), random.IntN(4) == 0
	values := make([]float64, 2+random.IntN(2<<random.IntN(6)))
	for i := range values {
		values[i] = k.draw(random)
	}
	if random.IntN(4) == 0 {
		slices.Sort(values)
	}
	text := "g,v" + strings.Repeat(",w", width-1) + "\n"
	for i, value := range values {
		if !hasGaps || random.IntN(8) > 0 {
			text += fmt.Sprint("k", i)
		}
		text += fmt.Sprint(",", value)
		for range width - 1 {
			text += fmt.Sprint(",", k.draw(random))
		}
		text += "\n"
	}
	return text
}

func isRefusedAsTotal(t *testing.T, text string) bool {
	_, err := read(t, text, table.Options{Header: new(true)})
	return slices.Contains(fault.Cures(err), fault.Totals)
}

func TestHonestTablesAreHardlyEverRefused(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 1)), 0
	for _, k := range kinds {
		refused := 0
		for range *honestTables {
			if text := honestTable(random, k); isRefusedAsTotal(t, text) {
				refused++
				t.Logf("%.200q", text)
			}
		}
		t.Logf("%s: %d of %d refused", k.name, refused, *honestTables)
		all += refused
	}
	if tried := len(kinds) * *honestTables; all*1000 > tried {
		t.Errorf("%d of %d honest tables are refused", all, tried)
	}
}

func TestSeriesAreNoTotals(t *testing.T) {
	for name, next := range map[string]func(a, b int) int{
		"counting": func(_, b int) int { return b + 1 }, "constant": func(_, b int) int { return b },
		"doubling": func(_, b int) int { return 2 * b }, "Fibonacci": func(a, b int) int { return a + b },
	} {
		lines := []string{"a,1\n", "a,1\n"}
		for a, b := 1, 1; len(lines) < 40; {
			a, b = b, next(a, b)
			lines = append(lines, fmt.Sprintf("a,%d\n", b))
			for _, series := range [][]string{lines, lines[1:]} {
				backwards := slices.Clone(series)
				slices.Reverse(backwards)
				if isRefusedAsTotal(t, "g,v\n"+strings.Join(series, "")) || isRefusedAsTotal(t, "g,v\n"+strings.Join(backwards, "")) {
					t.Fatalf("%s is refused: %q", name, series)
				}
			}
		}
	}
}

// A report is a table with totals whose labels say nothing.
type report struct {
	hasGroups, groupsLead, hasGrand, grandLeads bool
}

func (r report) write(random *rand.Rand, k kind, groups, size int) (text string, data []string) {
	line := func(label string, value float64) string { return fmt.Sprintf("%s,%.2f\n", label, value) }
	around := func(rows, total string, leads bool) string {
		if leads {
			return total + rows
		}
		return rows + total
	}
	grand := 0.0
	for group := range groups {
		var rows strings.Builder
		sum := 0.0
		for range size + random.IntN(size) {
			value := k.draw(random)
			sum += value
			rows.WriteString(line(fmt.Sprint("k", group), value))
			data = append(data, strings.TrimSpace(line(fmt.Sprint("k", group), value)))
		}
		if grand += sum; r.hasGroups {
			text += around(rows.String(), line("x", sum), r.groupsLead)
		} else {
			text += rows.String()
		}
	}
	if r.hasGrand {
		text = around(text, line("y", grand), r.grandLeads)
	}
	return "g,v\n" + text, data
}

func TestTotalsAreFoundWhereverTheyStand(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for shape := range 16 {
		r := report{shape&1 != 0, shape&2 != 0, shape&4 != 0, shape&8 != 0}
		if !r.hasGroups && !r.hasGrand {
			continue
		}
		for _, k := range []kind{money, mostlyGains} {
			for _, counts := range [][2]int{{2, 3}, {7, 4}, {400, 3}, {3, 9000}} {
				text, data := r.write(random, k, counts[0], counts[1])
				got, err := read(t, text, table.Options{Totals: table.SkipTotals, SplitBytes: 5000})
				if !isRefusedAsTotal(t, text) || !slices.Equal(got, data) {
					t.Errorf("%+v, %s, %v: %d rows are left of %d; %v", r, k.name, counts, len(got), len(data), err)
				}
			}
		}
	}
}

func TestRoundedTotalsAreFound(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		text, sum := "g;v\n", 0.0
		for range 20 {
			value := 1000 * random.Float64()
			text, sum = text+fmt.Sprintf("a;%.1f\n", value), sum+value
		}
		if text = strings.ReplaceAll(text+fmt.Sprintf("b;%.1f\n", sum), ".", ","); !isRefusedAsTotal(t, text) {
			t.Errorf("%q is read", text)
		}
	}
}
