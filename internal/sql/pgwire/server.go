//go:build cgo

// Package pgwire serves an engine's tables over the PostgreSQL protocol, read-only, to psql,
// drivers and postgres_fdw.
package pgwire

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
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
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			defer func() { _, _ = recover(), conn.Close() }() // one client's fault ends only its session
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

var errCancelRequest = errors.New("the client only asked to cancel")

func (s *Server) greet(conn net.Conn) (*pgproto3.Backend, *pgproto3.StartupMessage, error) {
	for {
		backend := pgproto3.NewBackend(conn, conn)
		backend.SetMaxBodyLen(10 << 10)
		_, secured := conn.(*tls.Conn)
		message, err := backend.ReceiveStartupMessage()
		switch m := message.(type) {
		case *pgproto3.StartupMessage:
			if s.TLS != nil && !secured {
				return backend, nil, &sqlError{"28000", errors.New("this server needs TLS; connect with sslmode=require")}
			}
			if m.ProtocolVersion != pgproto3.ProtocolVersion30 {
				backend.Send(&pgproto3.NegotiateProtocolVersion{})
			}
			return backend, m, s.checkPassword(backend)
		case *pgproto3.CancelRequest:
			if target, ok := s.sessions.Load(string(m.SecretKey)); ok {
				target.(*session).cancelQuery()
			}
			return backend, nil, errCancelRequest
		case *pgproto3.SSLRequest:
			if s.TLS != nil && !secured {
				_, err = conn.Write([]byte("S"))
				conn = tls.Server(conn, s.TLS)
			} else {
				_, err = conn.Write([]byte("N"))
			}
		case *pgproto3.GSSEncRequest:
			_, err = conn.Write([]byte("N"))
		}
		if err != nil {
			return backend, nil, err
		}
	}
}

func (s *Server) checkPassword(backend *pgproto3.Backend) error {
	if s.Password == "" {
		return nil
	}
	backend.Send(&pgproto3.AuthenticationCleartextPassword{})
	if err := errors.Join(backend.SetAuthType(pgproto3.AuthTypeCleartextPassword), backend.Flush()); err != nil {
		return err
	}
	message, err := backend.Receive()
	given, ok := message.(*pgproto3.PasswordMessage)
	if err != nil || !ok {
		return errors.Join(err, errors.New("no password"))
	}
	if got, want := sha256.Sum256([]byte(given.Password)), sha256.Sum256([]byte(s.Password)); subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return &sqlError{"28P01", errors.New("password authentication failed")}
	}
	return nil
}

// A sqlError has one of PostgreSQL's error codes.
type sqlError struct {
	code string
	error
}

func errorResponse(severity string, err error) *pgproto3.ErrorResponse {
	code := "42000"
	if coded := (*sqlError)(nil); errors.As(err, &coded) {
		code = coded.code
	} else if errors.Is(err, sqlengine.ErrReadOnly) {
		code = "25006"
	}
	return &pgproto3.ErrorResponse{Severity: severity, SeverityUnlocalized: severity, Code: code, Message: strings.ReplaceAll(err.Error(), "\x00", "")}
}
