//go:build cgo

package pgwire

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"

	"github.com/jackc/pgx/v5/pgproto3"
)

var errCancelRequest = errors.New("the client only asked to cancel")

func (s *Server) greet(in *inbox) (*pgproto3.Backend, *pgproto3.StartupMessage, error) {
	for {
		conn := in.conn
		backend := pgproto3.NewBackend(in, conn)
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
				in.conn = tls.Server(conn, s.TLS)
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
	// Hashes have one length, so the time taken tells nothing of the password's.
	got, want := sha256.Sum256([]byte(given.Password)), sha256.Sum256([]byte(s.Password))
	if subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return &sqlError{"28P01", errors.New("password authentication failed")}
	}
	return nil
}
