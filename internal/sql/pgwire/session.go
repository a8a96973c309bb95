//go:build cgo

package pgwire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
)

// maxOpen bounds a session's prepared statements, and again its portals and its cursors.
const maxOpen = 1000

// A session is one client's connection. Its methods follow the protocol's messages.
type session struct {
	*Server
	backend *pgproto3.Backend
	types   *pgtype.Map
	mode    sqlengine.Mode

	statements map[string]*statement
	portals    map[string]*portal
	cursors    map[string]*sqlengine.Result
	status     byte // 'I' outside a transaction, 'T' inside
	cancel     atomic.Pointer[context.CancelCauseFunc]
}

type statement struct {
	text       string
	parameters []uint32
}

// A portal is a statement with its parameters, and what is left of its result.
type portal struct {
	text    string
	formats []int16
	reply   *reply
}

func newSession(server *Server, backend *pgproto3.Backend, isFDW bool) *session {
	notify := func(text string) {
		backend.Send(&pgproto3.NoticeResponse{Severity: "NOTICE", SeverityUnlocalized: "NOTICE", Code: "00000", Message: strings.ReplaceAll(text, "\x00", "")})
	}
	return &session{
		Server: server, backend: backend, types: pgtype.NewMap(), status: 'I', mode: sqlengine.Mode{Intervals: server.Intervals, NoEstimates: isFDW, Note: notify},
		statements: map[string]*statement{}, portals: map[string]*portal{}, cursors: map[string]*sqlengine.Result{},
	}
}

func (s *session) cancelQuery() {
	if cancel := s.cancel.Load(); cancel != nil {
		(*cancel)(&sqlError{"57014", errors.New("canceling statement due to user request")})
	}
}

func (s *session) serve(ctx context.Context) {
	defer s.endTransaction()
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
		s.endTransaction()
	}
	s.backend.Send(&pgproto3.ReadyForQuery{TxStatus: s.status})
}

func (s *session) endTransaction() {
	for name := range s.portals {
		s.closePortal(name)
	}
	for name := range s.cursors {
		s.closeCursor(name)
	}
}

func (s *session) closePortal(name string) {
	if p := s.portals[name]; p != nil {
		p.reply.close()
	}
	delete(s.portals, name)
}

func (s *session) closeCursor(name string) {
	if result := s.cursors[name]; result != nil {
		result.Close()
	}
	delete(s.cursors, name)
}

var errUnknownName = &sqlError{"26000", errors.New("there is no such statement, portal or cursor")}

func (s *session) answer(ctx context.Context, message pgproto3.FrontendMessage) error {
	ctx, stop := context.WithTimeoutCause(ctx, s.Timeout, &sqlError{"57014", fmt.Errorf("canceling statement, which took more than the server's -timeout of %v", s.Timeout)})
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.cancel.Store(&cancel)
	if max(len(s.statements), len(s.portals), len(s.cursors)) > maxOpen {
		clear(s.statements)
		s.endTransaction()
		return &sqlError{"54000", fmt.Errorf("more than %d statements, portals or cursors were open", maxOpen)}
	}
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
		return s.send(ctx, p.reply, p.formats, int64(m.MaxRows))
	case *pgproto3.Close:
		if m.ObjectType == 'P' {
			s.closePortal(m.Name)
		} else {
			delete(s.statements, m.Name)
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
		err = s.send(ctx, reply, nil, 0)
		reply.close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) parse(ctx context.Context, m *pgproto3.Parse) error {
	texts := sqltext.Statements(m.Query)
	if len(texts) > 1 {
		return &sqlError{"42601", errors.New("a prepared statement must be one command")}
	}
	prepared := &statement{parameters: slices.Clone(m.ParameterOIDs)}
	if len(texts) == 1 {
		prepared.text = texts[0]
	}
	if err := s.typeParameters(ctx, prepared); err != nil {
		return err
	}
	s.statements[m.Name] = prepared
	s.backend.Send(&pgproto3.ParseComplete{})
	return nil
}

func (s *session) bind(m *pgproto3.Bind) error {
	prepared := s.statements[m.PreparedStatement]
	if prepared == nil {
		return errUnknownName
	}
	text, err := s.fillIn(prepared, m.Parameters, m.ParameterFormatCodes)
	if err != nil {
		return err
	}
	s.closePortal(m.DestinationPortal)
	s.portals[m.DestinationPortal] = &portal{text: text, formats: slices.Clone(m.ResultFormatCodes)}
	s.backend.Send(&pgproto3.BindComplete{})
	return nil
}

// start runs a portal's statement, unless it has been.
func (s *session) start(ctx context.Context, name string) (p *portal, err error) {
	if p = s.portals[name]; p == nil {
		return nil, errUnknownName
	}
	if p.reply == nil {
		p.reply, err = s.run(ctx, p.text)
	}
	return p, err
}

func (s *session) describe(ctx context.Context, m *pgproto3.Describe) error {
	if m.ObjectType == 'P' {
		p, err := s.start(ctx, m.Name)
		if err == nil {
			s.describeRows(p.reply.result, p.formats)
		}
		return err
	}
	prepared := s.statements[m.Name]
	if prepared == nil {
		return errUnknownName
	}
	text, err := s.fillIn(prepared, make([][]byte, len(prepared.parameters)), nil)
	if err != nil {
		return err
	}
	result := s.cursors[fetchedCursor(text)]
	if query, isQuery := asQuery(text); isQuery {
		if result, err = s.Engine.Describe(ctx, query, s.mode); err != nil {
			return err
		}
		defer result.Close()
	}
	s.backend.Send(&pgproto3.ParameterDescription{ParameterOIDs: prepared.parameters})
	s.describeRows(result, nil)
	return nil
}
