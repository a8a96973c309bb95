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
)

// A state is what DuckDB's state, a number, stands for. The number is 0 until there is a row.
type state struct {
	sync.Mutex
	accumulator
}

// A stateTable numbers the states of all running aggregates. Unlike cgo's handles, it finds one
// without hashing or locking, which every row needs.
type stateTable struct {
	list pageList[state]

	mutex sync.Mutex
	free  []int64
}

var states stateTable

func (t *stateTable) at(number uintptr) *state { return t.list.at(int64(number)) }

// A stock is the free numbers that one call from DuckDB has taken, so that it seldom needs the lock.
type stock []int64

func (t *stateTable) add(own *stock, a accumulator) uintptr {
	const takenAtOnce = 256
	if len(*own) == 0 {
		t.mutex.Lock()
		left := max(len(t.free)-takenAtOnce, 0)
		*own, t.free = append(*own, t.free[left:]...), t.free[:left]
		t.mutex.Unlock()
		for len(*own) < takenAtOnce {
			*own = append(*own, t.list.next())
		}
	}
	number := (*own)[len(*own)-1]
	*own = (*own)[:len(*own)-1]
	t.list.at(number).accumulator = a
	return uintptr(number)
}

func (t *stateTable) remove(own *stock, number uintptr) {
	t.at(number).accumulator = nil
	*own = append(*own, int64(number))
}

// release gives back a stock at the end of the call.
func (t *stateTable) release(own *stock) {
	if len(*own) > 0 {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.free = append(t.free, *own...)
	}
}
