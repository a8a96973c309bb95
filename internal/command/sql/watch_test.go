//go:build cgo

package sql_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sql"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/topics"
)

// A client keeps the last notice that it got.
type client struct {
	*pgx.Conn
	t      *testing.T
	notice string
}

// whileServing runs a server for as long as use takes.
func whileServing(t *testing.T, flags string, use func(*client)) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(t, err)
	testkit.Check(t, free.Close())
	config, err := pgx.ParseConfig("postgres://any@" + free.Addr().String() + "?sslmode=disable")
	testkit.Check(t, err)
	c := &client{t: t}
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { c.notice = notice.Message }
	result := clitest.RunUntil(t, sql.Command(), flags+" -listen "+free.Addr().String(), func() bool {
		if c.Conn, err = pgx.ConnectConfig(t.Context(), config); err != nil {
			return false
		}
		defer func() { _ = c.Close(context.Background()) }()
		use(c)
		return true
	})
	if result.OK(t); err != nil {
		t.Fatal(err)
	}
}

func (c *client) ask(query string) (text string) {
	c.t.Helper()
	c.notice = ""
	testkit.Check(c.t, c.QueryRow(c.t.Context(), "SELECT coalesce(("+query+")::text, '')").Scan(&text))
	return text
}

// await asks until the answer has a phrase.
func (c *client) await(query, phrase string) {
	c.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(c.ask(query), phrase); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("%s gives %q, and never %q", query, c.ask(query), phrase)
		}
	}
}

func rowsOf(count int) string { return "k,v\n" + strings.Repeat("a,1\nb,2\n", count/2) }

func TestAServerFollowsItsFiles(t *testing.T) {
	const count, problem = "SELECT count(*) FROM s", "SELECT problem FROM strata_inputs WHERE name = 's'"
	table := testkit.File(t, "t.csv", rowsOf(100))
	served := drawInto(t, "s.jsonl", table, "-keys k -aggr v -M 10")
	newer := drawInto(t, "s.jsonl", testkit.File(t, "t.csv", rowsOf(300)), "-keys k -aggr v -M 10")
	whileServing(t, "-sample s="+served+" -table t="+table, func(c *client) {
		testkit.Check(t, os.Rename(newer, served))
		c.await(problem, "does not fit its design")
		if got := c.ask("SELECT concat_ws(' ', count(*), (SELECT sum(_weight) FROM s_rows)) FROM s"); got != "100 100" {
			t.Errorf("between the two files it gives %s", got)
		}
		testkit.Contains(t, c.notice, "s is ", "s old", "does not fit its design")

		_, err := c.Exec(t.Context(), "BEGIN ISOLATION LEVEL REPEATABLE READ; "+count)
		testkit.Check(t, err)
		testkit.Check(t, os.Rename(newer+".design.json", served+".design.json"))
		testkit.Check(t, os.WriteFile(table, []byte(rowsOf(200)), 0o600))
		c.await("SELECT count(*) FROM strata_inputs WHERE problem IS NULL AND loaded > (SELECT min(written) FROM strata_inputs) + INTERVAL 2 SECOND", "2")
		if got := c.ask(count); got != "100" {
			t.Errorf("within a transaction it goes on to %s", got)
		}
		_, err = c.Exec(t.Context(), "COMMIT")
		testkit.Check(t, err)
		c.await("SELECT count(*) FROM t", "200")
		if got := c.ask(count); got != "300" || c.notice != "" {
			t.Errorf("at last it gives %s, and the notice %q", got, c.notice)
		}
	})
}

func TestAServerKeepsTheLastWholeRun(t *testing.T) {
	address := kafkatest.NewFake(t).Address
	broker := " -ip " + address
	clitest.Run(t, csvload.Command(), testkit.File(t, "t.csv", rowsOf(100))+" -topic input-topic-job1"+broker).OK(t)
	clitest.Run(t, pass1.Command(), "-keys k -aggr v"+broker).OK(t)
	clitest.Run(t, pass2.Command(), "-M 10"+broker).OK(t)
	whileServing(t, "-sample s=output-topic-job2"+broker, func(c *client) {
		writer, err := topics.Connect(t.Context(), topics.Config{Brokers: []string{address}})
		testkit.Check(t, err)
		defer writer.Close()
		_, err = writer.BeginRun(t.Context(), "output-topic-job2", topics.Sample)
		testkit.Check(t, err)
		c.await("SELECT problem FROM strata_inputs", "is unfinished")
		if got := c.ask("SELECT count(*) FROM s_rows"); got != "10" || !strings.Contains(c.notice, "old") {
			t.Errorf("it gives %s, and the notice %q", got, c.notice)
		}
		clitest.Run(t, pass2.Command(), "-M 20"+broker).OK(t)
		c.await("SELECT count(*) FROM s_rows", "20")
	})
}

func TestNoQueryMixesTwoSamples(t *testing.T) {
	dir := t.TempDir()
	var versions []string
	for _, rows := range []int{100, 200, 300} {
		versions = append(versions, drawInto(t, "s.parquet", testkit.File(t, "t.csv", rowsOf(rows)), "-keys k -aggr v -M 10"))
	}
	put := func(turn int, suffix string) {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, "new"), []byte(testkit.Read(t, versions[turn%len(versions)]+suffix)), 0o600))
		testkit.Check(t, os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, "s.parquet"+suffix)))
	}
	put(0, "")
	put(0, ".design.json")
	whileServing(t, "-sample s="+filepath.Join(dir, "s.parquet"), func(c *client) {
		seen := map[string]bool{}
		for turn, began := 1, time.Now(); len(seen) < len(versions) && time.Since(began) < 40*time.Second; turn++ {
			for _, suffix := range []string{"", ".design.json"} {
				put(turn, suffix)
				// The first is from the design, and the others from the rows.
				got := c.ask("SELECT concat_ws(' ', count(*), count(*) FILTER (v > 0), (SELECT sum(_weight) FROM s_rows)) FROM s")
				first, _, _ := strings.Cut(got, " ")
				if seen[first] = true; got != fmt.Sprintf("%s %[1]s %[1]s", first) {
					t.Fatalf("one query gives %s", got)
				}
				time.Sleep(40 * time.Millisecond)
			}
		}
		if len(seen) < len(versions) {
			t.Errorf("it serves only %v", seen)
		}
	})
}
