package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// ballast is never touched, and so takes no memory. It keeps a small heap from being collected
// every millisecond.
var ballast []byte

// paceCollector lets small jobs end without a collection. Large ones are collected early, as long as
// that costs them little time.
func paceCollector() {
	const ballastBytes, firstCollectionAt = 24 << 20, 64 << 20
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	ballast = make([]byte, ballastBytes)
	afterCollection(debug.SetMemoryLimit(int64(len(ballast)) + firstCollectionAt))
}

// afterCollection sets the pace for the next one, whose cost follows the memory that has pointers.
// The heap may grow by an eighth, and by as much as that memory.
func afterCollection(memoryLimit int64) {
	const leastPercent = 12
	runtime.AddCleanup(new(*byte), func(struct{}) {
		heap := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/live:bytes"}}
		metrics.Read(heap)
		debug.SetGCPercent(leastPercent + int(100*heap[0].Value.Uint64()/max(heap[1].Value.Uint64(), 1)))
		debug.SetMemoryLimit(memoryLimit)
		afterCollection(memoryLimit)
	}, struct{}{})
}
