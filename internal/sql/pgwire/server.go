//go:build cgo

// Package pgwire serves an engine's tables over the PostgreSQL protocol, read-only, to psql,
// drivers and postgres_fdw.
package pgwire

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"example.com/strata/internal/sql/sqlengine"
)

const (
	maxSessions     = 100
	maxMessageBytes = 64 << 20
	loginTime       = 10 * time.Second
)

// A Server answers clients.
type Server struct {
	Engine *sqlengine.Engine
	// With TLS, clients must use it. With a Password, they must give it.
	TLS       *tls.Config
	Password  string
	Timeout   time.Duration
	Intervals bool

	// sessions maps each session's secret key to it, for requests to cancel.
	sessions sync.Map
}

// Serve accepts clients until ctx ends, and then waits for their sessions to close.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var group sync.WaitGroup
	defer group.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	seats := make(chan struct{}, maxSessions)
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil {
			return nil
		} else if errors.Is(err, syscall.EMFILE) {
			time.Sleep(100 * time.Millisecond) // Connections that never log in are soon closed.
			continue
		} else if err != nil {
			return err
		}
		group.Go(func() {
			hangUp := func() { _ = conn.Close() }
			defer hangUp()
			unwatch := context.AfterFunc(ctx, hangUp)
			defer unwatch()
			defer func() { _ = recover() }() // One client's fault ends only its session.
			s.handle(ctx, conn, seats)
		})
	}
}

func (s *Server) handle(ctx context.Context, conn net.Conn, seats chan struct{}) {
	_ = conn.SetDeadline(time.Now().Add(loginTime))
	in := &inbox{conn: conn}
	backend, startup, err := s.greet(in)
	session := newSession(s, backend)
	if err == nil {
		select {
		case seats <- struct{}{}:
			defer func() { <-seats }()
			err = session.startWith(ctx, startup.Parameters)
		default:
			err = &sqlError{"53300", fmt.Errorf("there are %d clients already", maxSessions)}
		}
	}
	if refusal := (*sqlError)(nil); errors.As(err, &refusal) {
		backend.Send(errorResponse("FATAL", err))
		_ = backend.Flush()
	}
	if err != nil {
		return
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	in.readAhead(ctx, leave)
	backend.SetMaxBodyLen(maxMessageBytes)
	key := make([]byte, 4)
	_, _ = rand.Read(key)
	s.sessions.Store(string(key), session)
	defer s.sessions.Delete(string(key))
	backend.Send(&pgproto3.AuthenticationOk{})
	session.reportSettings()
	backend.Send(&pgproto3.BackendKeyData{ProcessID: 1, SecretKey: key})
	session.serve(ctx)
}
