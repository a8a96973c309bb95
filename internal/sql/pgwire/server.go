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
	backend, startup, err := s.greet(conn)
	if err == nil {
		select {
		case seats <- struct{}{}:
			defer func() { <-seats }()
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
	_ = conn.SetDeadline(time.Time{})
	backend.SetMaxBodyLen(maxMessageBytes)
	session := newSession(s, backend, startup.Parameters["application_name"] == "postgres_fdw")
	key := make([]byte, 4)
	_, _ = rand.Read(key)
	s.sessions.Store(string(key), session)
	defer s.sessions.Delete(string(key))
	backend.Send(&pgproto3.AuthenticationOk{})
	for name, value := range parameters {
		backend.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	backend.Send(&pgproto3.BackendKeyData{ProcessID: 1, SecretKey: key})
	session.serve(ctx)
}

var parameters = map[string]string{
	"server_version": "15.0 (Strata)", "server_encoding": "UTF8", "client_encoding": "UTF8", "DateStyle": "ISO, MDY", "TimeZone": "UTC",
	"integer_datetimes": "on", "standard_conforming_strings": "on", "default_transaction_read_only": "on",
}
