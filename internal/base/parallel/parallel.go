// Package parallel spreads loops over large slices across processors.
package parallel

import (
	"cmp"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// grain is the fewest items that are worth a goroutine.
const grain = 256

// Ranges calls work on disjoint ranges that cover [0, count), and waits for them.
func Ranges(count int, work func(from, to int)) {
	parts := max(1, min(runtime.GOMAXPROCS(0), count/grain))
	var group sync.WaitGroup
	for part := 1; part < parts; part++ {
		group.Go(func() { work(count*part/parts, count*(part+1)/parts) })
	}
	work(0, count/parts)
	group.Wait()
}

// Workers returns the number of workers wanted or, if that is not positive, one for each processor.
func Workers(wanted int) int { return cmp.Or(max(wanted, 0), runtime.GOMAXPROCS(0)) }

// Each calls work on all items at once, and waits for them.
func Each[T any](items []T, work func(T)) {
	var group sync.WaitGroup
	for _, item := range items {
		group.Go(func() { work(item) })
	}
	group.Wait()
}

// Reduce merges all items into the first, pairs at a time.
func Reduce[T any](items []T, merge func(into, from T)) T {
	for step := 1; step < len(items); step *= 2 {
		var group sync.WaitGroup
		for i := 0; i+step < len(items); i += 2 * step {
			group.Go(func() { merge(items[i], items[i+step]) })
		}
		group.Wait()
	}
	return items[0]
}

// Write formats count items on all processors and writes them in order.
func Write(w io.Writer, count int, appendRange func(dst []byte, from, to int) []byte) error {
	var group sync.WaitGroup
	workers := max(1, min(runtime.GOMAXPROCS(0), count/grain))
	step := min(max(count/(16*workers), grain), 16*grain)
	turns := make([]chan error, workers)
	for i := range turns {
		turns[i] = make(chan error, 1)
	}
	turns[0] <- nil
	var result error
	for worker := range workers {
		group.Go(func() {
			var buffer []byte
			var err error
			for from := worker * step; from < count; from += workers * step {
				if err == nil {
					buffer = appendRange(buffer[:0], from, min(from+step, count))
				}
				if err = <-turns[worker]; err == nil {
					_, err = w.Write(buffer)
				}
				result = err
				turns[(worker+1)%workers] <- err
			}
		})
	}
	group.Wait()
	return result
}

// ForEach calls work on 0 to count-1, on all processors, and returns the first error.
func ForEach(count int, work func(i int) error) error {
	var next atomic.Int64
	var group errgroup.Group
	for range min(runtime.GOMAXPROCS(0), count) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if err := work(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
