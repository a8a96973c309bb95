//go:build cgo

package pgwire

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"example.com/strata/internal/sql/sqlengine"
)

// mode returns that of the next query.
func (s *session) mode() sqlengine.Mode {
	current := s.settings.current
	if s.status == 'T' && s.snapshot == nil && !strings.HasPrefix(current[isolation], "read") {
		s.snapshot = s.Engine.Snapshot()
	}
	return sqlengine.Mode{Intervals: current[intervals] == "on", NoEstimates: s.isFDW, TimeZone: duckDBsZone(current[timeZone]), Snapshot: s.snapshot}
}

func (s *session) query(ctx context.Context, text string) (*sqlengine.Result, error) {
	query, err := s.engineQuery(ctx, text, true)
	if err != nil {
		return nil, err
	}
	var notes []string
	mode := s.mode()
	mode.Note = func(note string) { notes = append(notes, note) }
	result, err := s.await(ctx, func() (*sqlengine.Result, error) { return s.Engine.Run(ctx, s.translateUncast(ctx, query), mode) })
	if err != nil {
		return nil, err
	}
	if level := s.settings.current["client_min_messages"]; level == "warning" || level == "error" {
		return result, nil
	}
	for _, note := range notes {
		s.backend.Send(&pgproto3.NoticeResponse{Severity: "NOTICE", SeverityUnlocalized: "NOTICE", Code: "00000", Message: strings.ReplaceAll(note, "\x00", "")})
	}
	return result, nil
}

// await runs work on the engine, but returns once ctx is done, since DuckDB cannot be interrupted
// within one call of a function. The session's next work then waits for this to end.
func (s *session) await(ctx context.Context, work func() (*sqlengine.Result, error)) (*sqlengine.Result, error) {
	select {
	case s.busy <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	type outcome struct {
		result *sqlengine.Result
		err    error
	}
	done := make(chan outcome)
	go func() {
		var o outcome
		defer func() {
			if cause := recover(); cause != nil {
				o.err = &sqlError{"XX000", fmt.Errorf("internal error: %v", cause)}
			}
			select {
			case done <- o:
			case <-ctx.Done():
				if o.result != nil {
					o.result.Close()
				}
			}
			<-s.busy
		}()
		o.result, o.err = work()
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// An inbox reads a connection ahead once it is told to, and so notices during a query that the client has gone.
type inbox struct {
	conn   net.Conn
	chunks chan []byte
	rest   []byte
}

func (b *inbox) readAhead(ctx context.Context, gone func()) {
	const chunkBytes, mostChunks = 16 << 10, 64
	b.chunks = make(chan []byte, mostChunks)
	_ = b.conn.SetDeadline(time.Time{})
	go func() {
		defer close(b.chunks)
		defer gone()
		buffer := make([]byte, chunkBytes)
		for {
			size, err := b.conn.Read(buffer)
			if err != nil {
				return
			}
			select {
			case b.chunks <- append([]byte(nil), buffer[:size]...):
			case <-ctx.Done():
				return
			}
		}
	}()
}

func (b *inbox) Read(p []byte) (int, error) {
	if b.chunks == nil {
		return b.conn.Read(p)
	}
	if len(b.rest) == 0 {
		var isOpen bool
		if b.rest, isOpen = <-b.chunks; !isOpen {
			return 0, io.EOF
		}
	}
	size := copy(p, b.rest)
	b.rest = b.rest[size:]
	return size, nil
}
