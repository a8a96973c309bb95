//go:build cgo

package pgwire

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/strata/internal/testkit"
)

func TestASettingIsHonouredOrRefused(t *testing.T) {
	address := serve(t, &Server{})
	conn := connect(t, address+"&timezone=Asia/Tokyo")
	const hour = "SELECT hour('2024-01-01 00:00+00'::timestamptz)"
	for _, step := range [][2]string{
		{hour, "9"}, {"SET TIME ZONE 'Europe/Berlin'; " + hour, "1"}, {"BEGIN; SET LOCAL timezone = 'GMT+02:00'; " + hour, "22"}, {"COMMIT; " + hour, "1"},
		{"BEGIN; SET timezone TO UTC; ROLLBACK; SHOW TIME ZONE", "Europe/Berlin"}, {"RESET ALL; " + hour, "9"},
		{"SELECT set_config('TimeZone', 'UTC', false)", "UTC"}, {hour + ", pg_catalog.current_setting('timezone')", "0 UTC"},
		{"BEGIN ISOLATION LEVEL SERIALIZABLE; SHOW TRANSACTION ISOLATION LEVEL", "serializable"}, {"END; SHOW transaction_isolation", "read committed"},
	} {
		if got := texts(t, conn, step[0]); got != step[1] {
			t.Errorf("%s gives %q, want %q", step[0], got, step[1])
		}
	}
	for statement, want := range map[string]string{
		"SET work_mem = '1GB'": "not available", "SET DateStyle = 'German'": "cannot set", "SET TIME ZONE 'Mars/Base'": "no time zone", "SET TIME ZONE 3": "cannot set",
		"SET search_path = other": "cannot set", "SET ROLE admin": "takes only", "SET client_encoding = 'LATIN1'": "cannot set",
	} {
		_, err := conn.Exec(t.Context(), statement)
		testkit.Fails(t, err, want)
	}
	texts(t, conn, "SET statement_timeout = 50")
	_, err := conn.Exec(t.Context(), "SELECT max(hash(i)) FROM range(1000000000000) r(i)")
	testkit.Fails(t, err, "statement_timeout")
	_, err = pgx.Connect(t.Context(), address+"&options=-c%20work_mem%3D1")
	testkit.Fails(t, err, "work_mem")
}

func TestAQueryEndsWhenItsClientHasGone(t *testing.T) {
	server := &Server{Timeout: time.Hour}
	conn := connect(t, serve(t, server))
	conn.PgConn().Exec(context.Background(), "SELECT max(hash(i)) FROM range(1000000000000) r(i)")
	time.Sleep(50 * time.Millisecond)
	testkit.Check(t, conn.PgConn().Conn().Close())
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		sessions := 0
		for range server.sessions.Range {
			sessions++
		}
		if sessions == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal("the session goes on")
		}
	}
}

func TestSimilarToTakesSQLsPatterns(t *testing.T) {
	conn := connect(t, serve(t, &Server{}))
	got := texts(t, conn, `SELECT 'Male' SIMILAR TO 'M%', 'Male' SIMILAR TO 'M.*', 'a_b' NOT SIMILAR TO '(a|b)#__' ESCAPE '#', '%' SIMILAR TO '[%]'`)
	var asParameter bool
	testkit.Check(t, conn.QueryRow(t.Context(), "SELECT 'Male' SIMILAR TO $1", "M___").Scan(&asParameter))
	if !strings.EqualFold(got, "t f f t") || !asParameter {
		t.Errorf("got %s and %t", got, asParameter)
	}
	_, err := conn.Exec(t.Context(), "SELECT 'a' SIMILAR TO 'a' || '%'")
	testkit.Fails(t, err, "constants")
}
