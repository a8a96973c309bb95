//go:build cgo

package pgwire

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"example.com/strata/internal/sql/sqlengine"
)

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
