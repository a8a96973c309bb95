package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/ui/tables"
)

// A sortKey orders a key's values as a reader expects: numbers by their size, and then text without
// regard to case, in which "k9" comes before "k10".
type sortKey struct {
	// number is infinite for text.
	number float64
	// folded is the text to sort by, and value decides between those that fold alike.
	folded, value string
}

func sortKeyOf(value string) sortKey {
	key := sortKey{number: math.Inf(1), folded: withCountedDigits(strings.ToLower(value)), value: value}
	if number, err := strconv.ParseFloat(value, 64); err == nil && math.Abs(number) <= math.MaxFloat64 {
		key.number = number
	}
	return key
}

// withCountedDigits puts its length before each run of digits, so that a longer number sorts later.
func withCountedDigits(text string) string {
	const digits = "0123456789"
	var counted []byte
	for {
		start := strings.IndexAny(text, digits)
		if start < 0 {
			return string(counted) + text
		}
		run := strings.TrimLeft(text[start:], "0")
		rest := strings.TrimLeft(run, digits)
		length := len(run) - len(rest)
		counted = append(counted, text[:start]...)
		counted = append(counted, '0', byte(min(length, math.MaxUint8)))
		counted = append(counted, run[:length]...)
		text = rest
	}
}

func (k sortKey) compare(other sortKey) int {
	if k.number != other.number {
		return cmp.Compare(k.number, other.number)
	}
	if k.folded != other.folded {
		return strings.Compare(k.folded, other.folded)
	}
	return strings.Compare(k.value, other.value)
}

// keyRanks returns, for each key column, the place of each of some groups among that column's values.
func (g *groups) keyRanks(some []int) [][]int {
	columns := make([][]string, max(len(g.Columns), 1))
	for _, group := range some {
		for column, value := range tables.KeyCells(g.Grouping, group) {
			columns[column] = append(columns[column], value)
		}
	}
	var all [][]int
	for _, values := range columns {
		all = append(all, ranks(values))
	}
	return all
}

// ranks numbers values in their order. Equal ones have the same number.
func ranks(values []string) []int {
	keys := make([]sortKey, len(values))
	for i, value := range values {
		keys[i] = sortKeyOf(value)
	}
	order := count(len(values))
	slices.SortFunc(order, func(a, b int) int { return keys[a].compare(keys[b]) })
	places, place := make([]int, len(values)), 0
	for i, at := range order {
		if i > 0 && values[at] != values[order[i-1]] {
			place++
		}
		places[at] = place
	}
	return places
}

// compareKeys compares the a-th and the b-th of the groups that have these ranks.
func compareKeys(ranks [][]int, a, b int) int {
	for _, column := range ranks {
		if column[a] != column[b] {
			return cmp.Compare(column[a], column[b])
		}
	}
	return 0
}

// count returns the numbers from 0 to n-1.
func count(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
