//go:build cgo

package sqlengine

import (
	"slices"
	"sync"
	"sync/atomic"

	"example.com/strata/stats"
)

// A ledger has the figures of one statement. SQL passes their numbers along with the values, and
// so bounds follow an estimate through any subquery, join or window.
type ledger struct {
	entries pageList[entry]
	// mutex guards the notes.
	mutex sync.Mutex
	notes []string
	// work counts the rows that totals have gone through.
	work atomic.Int64
}

// An entry is a figure, and the bounds of the one aggregate that it comes from, if there is one.
type entry struct {
	stats.Figure
	source *bounds
}

// The numbers that stand for no entry.
const (
	certainFigure = 0
	unknownFigure = -1
)

func (l *ledger) add(f stats.Figure, source *bounds) int64 {
	number := l.entries.next()
	*l.entries.at(number) = entry{f, source}
	return number
}

func (l *ledger) entry(number int64) entry { return *l.entries.at(number) }

// figure returns an entry at the value that SQL has for it.
func (l *ledger) figure(number int64, value float64) entry {
	switch number {
	case certainFigure:
		return entry{Figure: stats.Certain(value)}
	case unknownFigure:
		return entry{Figure: stats.Unknown(value)}
	}
	found := l.entry(number)
	return entry{found.At(value), found.source}
}

func (l *ledger) apply(operation stats.Operation, a, b entry) int64 {
	source := a.source
	if source == nil {
		source = b.source
	}
	return l.add(stats.Apply(operation, a.Figure, b.Figure), source)
}

// total takes the groups of one aggregate for one group, and adds up those of different aggregates.
func (l *ledger) total(numbers []int64) int64 {
	slices.Sort(numbers)
	var sources []*bounds
	bySource := map[*bounds][]stats.Figure{}
	for _, number := range numbers {
		if number == certainFigure {
			continue
		}
		if number == unknownFigure {
			return unknownFigure
		}
		member := l.entry(number)
		if member.source == nil || !l.spend(member.Rows+1) {
			return unknownFigure
		}
		if bySource[member.source] == nil {
			sources = append(sources, member.source)
		}
		bySource[member.source] = append(bySource[member.source], member.Figure)
	}
	sum := entry{Figure: stats.Certain(0)}
	for _, source := range sources {
		part := source.overall().Total(bySource[source])
		if part.LongTail {
			l.note(source.longTailNote)
		} else if !part.Known() {
			l.note("a sum over groups has bounds only if it is of their sums or counts, and so some bounds are NULL")
		}
		sum = entry{stats.Apply(stats.Add, sum.Figure, part), source}
	}
	return l.add(sum.Figure, sum.source)
}

// spend keeps running totals, whose work grows with the square of the groups, to some seconds.
func (l *ledger) spend(rows int) bool {
	const mostWork = 20_000_000
	if l.work.Add(int64(rows)) > mostWork {
		l.note("the windows add up too many rows for all their sums to have bounds, and so some are NULL")
		return false
	}
	return true
}

func (l *ledger) note(text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}
