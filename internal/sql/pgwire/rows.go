//go:build cgo

package pgwire

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqlengine"
)

// formatOf reads a list of formats, which has none for all text, and one for all alike.
func formatOf(formats []int16, i int) int16 {
	if len(formats) == 0 {
		return pgtype.TextFormatCode
	}
	return formats[min(i, len(formats)-1)]
}

func (s *session) describeRows(result *sqlengine.Result, formats []int16) {
	if result == nil {
		s.backend.Send(&pgproto3.NoData{})
		return
	}
	description := &pgproto3.RowDescription{}
	for i, column := range result.Columns {
		description.Fields = append(description.Fields, pgproto3.FieldDescription{
			Name: []byte(column.Name), DataTypeOID: oidOf(column), DataTypeSize: -1, TypeModifier: -1, Format: formatOf(formats, i),
		})
	}
	s.backend.Send(description)
}

// flushRows is how many rows are sent at a time.
const flushRows = 512

// send sends a reply's rows: all of them, or no more than limit if that is not 0.
func (s *session) send(ctx context.Context, p *portal, limit int64) error {
	r := p.reply
	if r.result == nil && r.tag == "" {
		s.backend.Send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	if r.result == nil {
		s.backend.Send(&pgproto3.CommandComplete{CommandTag: []byte(r.tag)})
		return nil
	}
	columns := r.result.Columns
	if p.described != nil {
		columns = p.described
	}
	if len(columns) != len(r.result.Columns) {
		return &sqlError{"0A000", errors.New("cached plan must not change result type")}
	}
	row := &pgproto3.DataRow{Values: make([][]byte, len(r.result.Columns))}
	for count := int64(1); r.left > 0; count++ {
		if limit > 0 && count > limit {
			s.backend.Send(&pgproto3.PortalSuspended{})
			return nil
		}
		err := r.result.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		for i := 0; i < len(row.Values) && err == nil; i++ {
			row.Values[i], err = s.encode(row.Values[i], r.result, i, oidOf(columns[i]), formatOf(p.formats, i))
		}
		if err != nil {
			return err
		}
		s.backend.Send(row)
		r.left--
		r.sent++
		if count%flushRows == 0 {
			if err := errors.Join(s.backend.Flush(), context.Cause(ctx)); err != nil {
				return err
			}
		}
	}
	s.backend.Send(&pgproto3.CommandComplete{CommandTag: fmt.Appendf(nil, "%s %d", r.tag, r.sent)})
	return nil
}

// encode returns a value of the result's current row, or nil for null, in the type that the client
// expects. It reuses the buffer.
func (s *session) encode(buffer []byte, result *sqlengine.Result, column int, oid uint32, format int16) ([]byte, error) {
	if result.IsNull(column) {
		return nil, nil
	}
	if buffer == nil {
		buffer = []byte{}
	}
	text, err := postgresText(result.AppendText(buffer[:0], column), oidOf(result.Columns[column]))
	if err != nil || format == pgtype.TextFormatCode || oid == pgtype.TextOID || oid == pgtype.JSONOID {
		return text, err
	}
	return s.recode(text, oid, pgtype.TextFormatCode, pgtype.BinaryFormatCode)
}
