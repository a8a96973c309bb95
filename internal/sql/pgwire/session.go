//go:build cgo

package pgwire

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
)

const (
	// maxOpen bounds a session's portals, and again its cursors.
	maxOpen = 1000
	// maxPreparedBytes bounds its prepared statements, each of which counts for its text and some more.
	maxPreparedBytes, statementBytes = 64 << 20, 256
)

var errTooMany = &sqlError{"54000", errors.New("the session has too many prepared statements, portals or cursors; close some")}

// A session is one client's connection. Its methods follow the protocol's messages.
type session struct {
	*Server
	backend  *pgproto3.Backend
	types    *pgtype.Map
	settings settings
	isFDW    bool
	// snapshot is set in a transaction that must see the same inputs throughout.
	snapshot *sqlengine.Snapshot

	statements    map[string]*statement
	preparedBytes int
	portals       map[string]*portal
	cursors       map[string]cursor
	status        byte // 'I' outside a transaction, 'T' inside
	cancel        atomic.Pointer[context.CancelCauseFunc]
	// busy holds a token while the engine works for it.
	busy chan struct{}
}

type statement struct {
	text       string
	parameters []uint32
	// inNanoseconds has the numbers of those whose surroundings have finer times than PostgreSQL.
	inNanoseconds []int
	// described has the columns that the client was told of, and goes on expecting.
	described []sqlengine.Column
}

// A portal is a statement with its parameters, and what is left of its result.
type portal struct {
	text      string
	formats   []int16
	described []sqlengine.Column
	reply     *reply
}

func newSession(server *Server, backend *pgproto3.Backend) *session {
	return &session{
		Server: server, backend: backend, types: pgtype.NewMap(), settings: newSettings(server.Intervals), status: 'I', busy: make(chan struct{}, 1),
		statements: map[string]*statement{}, portals: map[string]*portal{}, cursors: map[string]cursor{},
	}
}

func (s *session) cancelQuery() {
	if cancel := s.cancel.Load(); cancel != nil {
		(*cancel)(&sqlError{"57014", errors.New("canceling statement due to user request")})
	}
}

func (s *session) serve(ctx context.Context) {
	defer s.close()
	s.ready()
	if s.backend.Flush() != nil {
		return
	}
	// After an error in the extended protocol, all is passed over until the client's Sync.
	failed := false
	for {
		message, err := s.backend.Receive()
		if _, isLast := message.(*pgproto3.Terminate); isLast || err != nil {
			return
		}
		if !failed {
			err = s.answer(ctx, message)
		}
		if err != nil {
			failed = true
			s.backend.Send(errorResponse("ERROR", err))
		}
		isAwaited := err != nil
		switch message.(type) {
		case *pgproto3.Sync, *pgproto3.Query:
			failed, isAwaited = false, true
			s.ready()
		case *pgproto3.Flush:
			isAwaited = true
		}
		if isAwaited && s.backend.Flush() != nil {
			return
		}
	}
}

func (s *session) ready() {
	if s.status == 'I' {
		s.settle(true)
		for name := range s.portals {
			s.closePortal(name)
		}
	}
	s.reportSettings()
	s.backend.Send(&pgproto3.ReadyForQuery{TxStatus: s.status})
}

// settle ends a transaction.
func (s *session) settle(isCommitted bool) {
	s.settings.settle(isCommitted)
	s.closeCursors(func(_ string, c cursor) bool { return !c.isHeld })
	s.snapshot.Close()
	s.snapshot = nil
}

// close also waits for any query that was given up.
func (s *session) close() {
	s.settle(false)
	s.closeCursors(func(string, cursor) bool { return true })
	for name := range s.portals {
		s.closePortal(name)
	}
	s.busy <- struct{}{}
}

func (s *session) forgetStatements(chosen func(name string) bool) {
	for name := range s.statements {
		if chosen(name) {
			s.forgetStatement(name)
		}
	}
}

func (s *session) forgetStatement(name string) {
	if prepared := s.statements[name]; prepared != nil {
		s.preparedBytes -= len(prepared.text) + statementBytes
	}
	delete(s.statements, name)
}

func (s *session) closePortal(name string) {
	if p := s.portals[name]; p != nil {
		p.reply.close()
	}
	delete(s.portals, name)
}

// closeCursors also closes the portals that were fetching from them.
func (s *session) closeCursors(chosen func(name string, c cursor) bool) {
	for name, c := range s.cursors {
		if chosen(name, c) {
			maps.DeleteFunc(s.portals, func(_ string, p *portal) bool { return p.reply != nil && p.reply.result == c.Result })
			c.Close()
			delete(s.cursors, name)
		}
	}
}

var errUnknownName = &sqlError{"26000", errors.New("there is no such statement, portal or cursor")}

func (s *session) answer(ctx context.Context, message pgproto3.FrontendMessage) error {
	limit, name := s.timeLimit()
	ctx, stop := context.WithTimeoutCause(ctx, limit, &sqlError{"57014", fmt.Errorf("canceling statement, which took more than %s of %v", name, limit)})
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.cancel.Store(&cancel)
	switch m := message.(type) {
	case *pgproto3.Query:
		return s.simpleQuery(ctx, m.String)
	case *pgproto3.Parse:
		return s.parse(ctx, m)
	case *pgproto3.Bind:
		return s.bind(m)
	case *pgproto3.Describe:
		return s.describe(ctx, m)
	case *pgproto3.Execute:
		p, err := s.start(ctx, m.Portal)
		if err != nil {
			return err
		}
		return s.send(ctx, p, int64(m.MaxRows))
	case *pgproto3.Close:
		if m.ObjectType == 'P' {
			s.closePortal(m.Name)
		} else {
			s.forgetStatement(m.Name)
		}
		s.backend.Send(&pgproto3.CloseComplete{})
	}
	return nil
}

func (s *session) simpleQuery(ctx context.Context, script string) error {
	statements := sqltext.Statements(script)
	if len(statements) == 0 {
		s.backend.Send(&pgproto3.EmptyQueryResponse{})
	}
	for _, text := range statements {
		reply, err := s.run(ctx, text)
		if err != nil {
			return err
		}
		if reply.result != nil {
			s.describeRows(reply.result, nil)
		}
		err = s.send(ctx, &portal{reply: reply}, 0)
		reply.close()
		if err != nil {
			return err
		}
	}
	return nil
}
