//go:build cgo

package strata_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/broker"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sql"
	"example.com/strata/internal/command/strata"
	"example.com/strata/internal/testkit"
)

var programs = map[string]func() *urfave.Command{
	"csvload": csvload.Command, "pass1": pass1.Command, "pass2": pass2.Command, "strata": strata.Command, "strata-sql": sql.Command,
}

// inReleasedFolder moves the test to a copy of what the first release stored, and serves its topics.
func inReleasedFolder(t *testing.T) {
	dir := t.TempDir()
	testkit.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(testkit.Root(), "testdata"))))
	t.Chdir(filepath.Join(dir, "format1"))
	served, err := broker.Start("127.0.0.1:0", "stored/broker")
	testkit.Check(t, err)
	t.Cleanup(served.Close)
	t.Setenv("STRATA_IP", served.Address())
}

// output runs a line of commands.txt.
func output(t *testing.T, line string) string {
	line, isHashed := strings.CutSuffix(line, " | sha256sum")
	program, line, _ := strings.Cut(line, " ")
	parts := strings.SplitN(line, " -- ", 2)
	out := clitest.Run(t, programs[program](), parts[0], parts[1:]...).OK(t).Out
	if isHashed {
		return fmt.Sprintf("%x\n", sha256.Sum256([]byte(out)))
	}
	return out
}

// releasedScores keeps the draws and the columns that the release's table had.
func releasedScores(table string) (kept string) {
	const columns = 8
	for line := range strings.Lines(table) {
		if cells := regexp.MustCompile(`\s\s+`).Split(strings.TrimSpace(line), -1); cells[2] != "balanced" {
			kept += strings.Join(cells[:columns], "|") + "\n"
		}
	}
	return kept
}

func TestCommandsPrintWhatTheReleasePrinted(t *testing.T) {
	inReleasedFolder(t)
	cases := strings.Split(testkit.Read(t, "golden.txt"), "$ ")[1:]
	if want := strings.Count(testkit.Read(t, "commands.txt"), "\n"); len(cases) != want {
		t.Fatalf("golden.txt has %d of %d commands", len(cases), want)
	}
	for _, c := range cases {
		line, want, _ := strings.Cut(c, "\n")
		got := output(t, line)
		if strings.HasPrefix(line, "strata evaluate") {
			got, want = releasedScores(got), releasedScores(want)
		}
		if got != want {
			t.Errorf("%s prints\n%swant\n%s", line, got, want)
		}
	}
}

func TestAFollowerResumesFromAReleasedCheckpoint(t *testing.T) {
	inReleasedFolder(t)
	more := testkit.File(t, "more.csv", "id,day,shop,kind,user,amount,qty\n401,2026-04-01,Bonn,phone,u1,5,1\n")
	output(t, "csvload -append -topic input-topic-job1 "+more)
	const follow = "sketch -topic input-topic-job1 -follow -keys kind -hll user -interval 20ms -checkpoint stored/sales.checkpoint"
	clitest.RunUntil(t, strata.Command(), follow, func() bool {
		return strings.Contains(testkit.Read(t, "stored/sales.checkpoint"), "phone")
	}).OK(t, "Resuming")
	got := output(t, "strata sketch merge stored/sales.checkpoint -json")
	if want := output(t, "strata sketch sales.csv "+more+" -keys kind -hll user -json"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
