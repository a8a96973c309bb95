//go:build cgo

package sqlengine

/*
#include <stdint.h>

// This is called for every group, and so is spared the way into Go.
void strataClearState(void *info, uintptr_t *state) { *state = 0; }
*/
import "C"

import (
	"sync"
	"sync/atomic"
)

// A state is what DuckDB's state, a number, stands for. The number is 0 until there is a row.
type state struct {
	sync.Mutex
	accumulator
}

const pageStates = 1 << 14

// A stateTable numbers the states of all running aggregates. Unlike cgo's handles, it finds one
// without hashing or locking, which every row needs.
type stateTable struct {
	pages [1 << 16]atomic.Pointer[[pageStates]state]

	mutex sync.Mutex
	last  uintptr
	free  []uintptr
}

var states stateTable

func (t *stateTable) at(number uintptr) *state {
	return &t.pages[number/pageStates].Load()[number%pageStates]
}

func (t *stateTable) add(a accumulator) (number uintptr) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if count := len(t.free); count > 0 {
		number, t.free = t.free[count-1], t.free[:count-1]
	} else {
		t.last++
		number = t.last
	}
	if page := &t.pages[number/pageStates]; page.Load() == nil {
		page.Store(new([pageStates]state))
	}
	t.at(number).accumulator = a
	return number
}

func (t *stateTable) remove(number uintptr) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.at(number).accumulator = nil
	t.free = append(t.free, number)
}
