package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// ballast is never touched, and so takes no memory. It keeps a small heap from being collected
// every millisecond.
var ballast []byte

// paceCollector lets small jobs end without a collection. Large ones are collected early, which
// costs them little time: their heap is mostly tables without pointers.
func paceCollector() {
	const ballastBytes, firstCollectionAt, laterPercent = 24 << 20, 40 << 20, 12
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	ballast = make([]byte, ballastBytes)
	noLimit := debug.SetMemoryLimit(int64(len(ballast)) + firstCollectionAt)
	runtime.AddCleanup(new(*byte), func(limit int64) {
		debug.SetGCPercent(laterPercent)
		debug.SetMemoryLimit(limit)
	}, noLimit)
}
