package evaluate

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

var (
	isStudy = flag.Bool("study", false, "compare states with two passes on all real tables, in all orders")
	updates = flag.Int("updates", 30, "how many inputs a state gets")
	states  = flag.Int("states", 6, "how many states are built of each table")
)

// A line is a row of a table with a key and a value.
type line struct {
	text, key string
	value     float64
}

type history struct {
	schema rows.Schema
	spec   stratify.Spec
	column int
	lines  []line
}

func (h *history) Add(batch *rows.Batch) error {
	offsets, keys := batch.Keys()
	for row, value := range batch.Numbers(0) {
		h.lines = append(h.lines, line{string(batch.AppendRow(nil, row)), string(keys[offsets[row]:offsets[row+1]]), value})
	}
	return nil
}

func readHistory(t *testing.T, path, key, value string) *history {
	files, err := rows.Open(t.Context(), []string{path}, rows.Options{})
	testkit.Check(t, err)
	defer files.Close()
	columns, err := rows.Find(t.Context(), files, []string{key, value}, 1)
	testkit.Check(t, err)
	h := &history{column: columns[1], spec: stratify.Spec{Keys: []string{key}, Aggregates: []stratify.Aggregate{{Column: value}}}}
	h.schema = rows.Schema{Format: table.CSV, Delimiter: ",", Columns: files.Schema().Columns, Rules: rows.Rules{Decimal: "."}}
	_, _, err = rows.Fold(t.Context(), files, rows.Query{Key: columns[:1], Numbers: columns[1:], Workers: 1}, func() *history { return h })
	testkit.Check(t, err)
	return h
}

func (h *history) source(lines []line) rows.Source {
	return messages.NewMemory(new(h.schema), len(lines), func(dst []byte, i int) []byte { return append(dst, lines[i].text...) })
}

func (h *history) keysBySize() []string {
	counts := map[string]int{}
	for _, l := range h.lines {
		counts[l.key]++
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

var orders = map[string]func(*history){
	"as saved": func(*history) {},
	"by key": func(h *history) {
		slices.SortStableFunc(h.lines, func(a, b line) int { return cmp.Compare(a.key, b.key) })
	},
	"by value": func(h *history) {
		slices.SortStableFunc(h.lines, func(a, b line) int { return cmp.Compare(a.value, b.value) })
	},
	"late groups": func(h *history) {
		isLate := map[string]int{}
		for i, key := range h.keysBySize() {
			isLate[key] = i % 2
		}
		slices.SortStableFunc(h.lines, func(a, b line) int { return isLate[a.key] - isLate[b.key] })
	},
	"growing spread": (*history).growSpread,
}

// growSpread moves the last third of the second largest group's values a hundred times as far from their mean.
func (h *history) growSpread() {
	key := h.keysBySize()[1]
	var own []*line
	mean := 0.0
	for i := range h.lines {
		if l := &h.lines[i]; l.key == key && !math.IsNaN(l.value) {
			own = append(own, l)
			mean += (l.value - mean) / float64(len(own))
		}
	}
	for _, l := range own[2*len(own)/3:] {
		rest := []byte(l.text)
		for range h.column {
			_, rest = encode.CutField(rest)
		}
		field, _ := encode.CutField(rest)
		start := len(l.text) - len(rest)
		l.text = l.text[:start] + strconv.Itoa(int(mean+100*(l.value-mean))) + l.text[start+len(field):]
	}
}

// A study has the states of one history, and its census.
type study struct {
	*Census
	states []*stratify.State
	// positionOf finds a row by its text. Rows with the same text answer every query alike.
	positionOf map[string]int
}

func newStudy(t *testing.T, h *history, budget stratify.Budget) *study {
	statistics, err := stratify.Measure(t.Context(), h.source(h.lines), h.spec, stratify.Run{})
	testkit.Check(t, err)
	s := &study{positionOf: map[string]int{}}
	s.Census, err = NewCensus(t.Context(), statistics, h.source(h.lines), nil, stratify.Run{})
	testkit.Check(t, err)
	for position, l := range h.lines {
		s.positionOf[l.text] = position
	}
	for seed := range uint64(*states) {
		state := &stratify.State{Spec: h.spec, Budget: budget, Seed: seed}
		for day := range *updates {
			lines := h.lines[day*len(h.lines) / *updates : (day+1)*len(h.lines) / *updates]
			_, err := state.Add(t.Context(), stratify.Input{Source: h.source(lines), Name: fmt.Sprint(day)}, stratify.Run{Workers: 1})
			testkit.Check(t, err)
		}
		s.states = append(s.states, state)
	}
	return s
}

// trials draws from each state in turn.
func (s *study) trials(t *testing.T, budget stratify.Budget, count int) func(uint64) (*trial, error) {
	var all []*trial
	for i := range count {
		sample, err := s.states[i%len(s.states)].Draw(t.Context(), budget, uint64(i), stratify.Run{})
		testkit.Check(t, err)
		drawn := &trial{Census: s.Census}
		var values []float64
		for _, row := range sample.Rows {
			at := int(s.rowAt[s.positionOf[string(row.Text)]])
			drawn.picked, values = append(drawn.picked, at), append(values, s.values[0][at])
			drawn.rows = append(drawn.rows, stats.Row{Stratum: row.Stratum, Weight: row.Weight})
		}
		drawn.estimator, err = sample.Estimator(values)
		testkit.Check(t, err)
		all = append(all, drawn)
	}
	return func(i uint64) (*trial, error) { return all[i], nil }
}

func (s *study) compare(t *testing.T, budget stratify.Budget) {
	const trials = 24
	plan, err := s.Plan(budget)
	testkit.Check(t, err)
	workload, err := NewWorkload(t.Context(), s.Census, 1)
	testkit.Check(t, err)
	twoPasses, err := workload.Errors(t.Context(), plan, plan, false, trials, 1)
	testkit.Check(t, err)
	draw := s.trials(t, budget, trials)
	onePass, err := workload.errorsOver(t.Context(), plan, trials, draw)
	testkit.Check(t, err)
	suite, err := NewSuite(t.Context(), s.Census, 2, 5)
	testkit.Check(t, err)
	verdicts, err := suite.judgeOver(t.Context(), trials, draw)
	testkit.Check(t, err)
	worst := map[bool]float64{true: 1, false: 1}
	for _, v := range ByFamily(verdicts) {
		// With few intervals, the coverage of a family is mostly noise.
		if v.Given >= 500 {
			worst[v.OfAggregate] = min(worst[v.OfAggregate], v.Coverage())
		}
		if v.FalselyExact > 0 {
			t.Errorf("%+v has %d wrong intervals of no width", v.Family, v.FalselyExact)
		}
	}
	_, held := s.states[0].Rows()
	ratio := onePass.OneFilter[0] / twoPasses.OneFilter[0]
	t.Logf("%s: %.3f times the error of two passes, from %.1f rows for each; the worst family covers %.1f%% on the aggregate and %.1f%% on others",
		budget.Draw, ratio, float64(held)/float64(budget.Rows), 100*worst[true], 100*worst[false])
	if !(ratio < 1.1) || worst[true] < 0.93 || worst[false] < 0.90 {
		t.Fail()
	}
}

func TestAStateIsAsGoodAsTwoPasses(t *testing.T) {
	testkit.ManyTrials(t)
	type table struct {
		file, key, value string
		size             int64
	}
	tables, names := []table{{"population.csv", "District.Name", "Number", 1000}}, []string{"by value"}
	if *isStudy {
		tables = []table{
			{"population.csv", "District.Name", "Number", 2000}, {"flights.csv.gz", "carrier", "arr_delay", 3300},
			{"diamonds.csv", "cut", "price", 1000}, {"retail.csv.gz", "Country", "Quantity", 4000},
		}
		names = slices.Sorted(maps.Keys(orders))
	}
	for _, c := range tables {
		for _, order := range names {
			t.Run(c.file+" "+order, func(t *testing.T) {
				h := readHistory(t, testkit.Outside(t, c.file), c.key, c.value)
				orders[order](h)
				s := newStudy(t, h, stratify.Budget{Rows: c.size})
				for _, draw := range []stats.Draw{stats.Spread, stats.Balanced} {
					s.compare(t, stratify.Budget{Rows: c.size, Draw: draw})
				}
			})
		}
	}
}
