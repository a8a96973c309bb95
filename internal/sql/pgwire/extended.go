//go:build cgo

package pgwire

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
)

func (s *session) parse(ctx context.Context, m *pgproto3.Parse) error {
	texts := sqltext.Statements(m.Query)
	if len(texts) > 1 {
		return &sqlError{"42601", errors.New("a prepared statement must be one command")}
	}
	prepared := &statement{parameters: slices.Clone(m.ParameterOIDs)}
	if len(texts) == 1 {
		prepared.text = texts[0]
	}
	s.forgetStatement(m.Name)
	if s.preparedBytes > maxPreparedBytes {
		return errTooMany
	}
	if err := s.typeParameters(ctx, prepared); err != nil {
		return err
	}
	s.statements[m.Name] = prepared
	s.preparedBytes += len(prepared.text) + statementBytes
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
	if len(s.portals) >= maxOpen {
		return errTooMany
	}
	s.portals[m.DestinationPortal] = &portal{text: text, formats: slices.Clone(m.ResultFormatCodes), described: prepared.described}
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

func (s *session) describePortal(ctx context.Context, name string) error {
	if open, isCursor := s.cursors[name]; isCursor && s.portals[name] == nil {
		s.describeRows(open.Result, nil)
		return nil
	}
	p, err := s.start(ctx, name)
	if err == nil {
		p.described = nil
		s.describeRows(p.reply.result, p.formats)
	}
	return err
}

func (s *session) describe(ctx context.Context, m *pgproto3.Describe) error {
	if m.ObjectType == 'P' {
		return s.describePortal(ctx, m.Name)
	}
	prepared := s.statements[m.Name]
	if prepared == nil {
		return errUnknownName
	}
	text, err := s.fillIn(prepared, make([][]byte, len(prepared.parameters)), nil)
	if err != nil {
		return err
	}
	var result *sqlengine.Result
	if fetching, err := s.fetch(text); err == nil {
		result = fetching.result
	} else if isQuery(text) {
		if result, err = s.describeQuery(ctx, text); err != nil {
			return err
		}
		defer result.Close()
		prepared.described = result.Columns
	}
	description := &pgproto3.ParameterDescription{}
	for _, oid := range prepared.parameters {
		description.ParameterOIDs = append(description.ParameterOIDs, cmp.Or(oid, pgtype.TextOID))
	}
	s.backend.Send(description)
	s.describeRows(result, nil)
	return nil
}

func (s *session) describeQuery(ctx context.Context, text string) (*sqlengine.Result, error) {
	query, err := s.engineQuery(ctx, text, false)
	if err != nil {
		return nil, err
	}
	mode := s.mode()
	return s.await(ctx, func() (*sqlengine.Result, error) { return s.Engine.Describe(ctx, query, mode) })
}
