//go:build cgo

package sqlengine

import (
	"context"
	"time"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// interruptWhenDone ends a connection's query once ctx is done. It keeps on until stop is called,
// since DuckDB forgets an interruption that comes before the query has started.
func interruptWhenDone(ctx context.Context, connection mapping.Connection) (stop func()) {
	const pause = 10 * time.Millisecond
	stopping, stopped := make(chan struct{}), make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			mapping.Interrupt(connection)
			select {
			case <-stopping:
				return
			case <-time.After(pause):
			}
		}
	})
	return func() {
		close(stopping)
		if !unwatch() {
			<-stopped
		}
	}
}
