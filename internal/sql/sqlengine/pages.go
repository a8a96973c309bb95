//go:build cgo

package sqlengine

import (
	"sync"
	"sync/atomic"
)

const pageItems = 1 << 10

// A pageList holds items by number, and finds one without a lock. DuckDB calls from threads of its
// own, where waiting for a lock costs many times what it does in a goroutine.
type pageList[T any] struct {
	pages atomic.Pointer[[]*[pageItems]T]
	last  atomic.Int64
	// growing is held only to add a page.
	growing sync.Mutex
}

func (l *pageList[T]) at(number int64) *T {
	return &(*l.pages.Load())[number/pageItems][number%pageItems]
}

// next returns the number of a new item. The first is 1.
func (l *pageList[T]) next() int64 {
	number := l.last.Add(1)
	for !l.has(number) {
		l.growing.Lock()
		if !l.has(number) {
			var pages []*[pageItems]T
			if old := l.pages.Load(); old != nil {
				pages = *old
			}
			l.pages.Store(new(append(pages, new([pageItems]T))))
		}
		l.growing.Unlock()
	}
	return number
}

func (l *pageList[T]) has(number int64) bool {
	pages := l.pages.Load()
	return pages != nil && number/pageItems < int64(len(*pages))
}
