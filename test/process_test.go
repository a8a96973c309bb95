//go:build system

package test

import (
	"os"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/testkit"
)

const byDistrict = " -keys District.Name -aggr Number "

func TestJobsExecTwiceAndInItsOlderForm(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	shell(t, root, "scripts/jobsExec").OK(t, "Drew 20 of 70,080 rows")
	shell(t, root, "scripts/jobsExec /opt/kafka /opt/flink . testdata/population.csv").OK(t, "not needed", "Drew 20")
	shell(t, root, "scripts/jobsExec testdata/population.csv -keys Gender -json -M=7 -p 1 -fold-keys").OK(t, "2 strata", "Drew 7")
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("it leaves %v", left)
	}
	address := embeddedBroker(t)
	shell(t, root, "scripts/jobsExec -ip "+address+"; scripts/jobsExec -ip "+address).OK(t, "nothing was written")
	testkit.Contains(t, shell(t, root, "scripts/kafkaExec /opt/kafka").OK(t, "not needed").Out, "2017,1,Ciutat Vella", `"gamma_i"`, "_weight")
}

func TestStandardInputAndPipes(t *testing.T) {
	const flags = byDistrict + "-M 50 -seed 1"
	want := run(t, "strata sample %s %s", population, flags).OK(t).Out
	for _, script := range []string{"strata sample - FLAGS < FILE", "gzip -c FILE | strata sample -csv-path - FLAGS", "strata sample <(cat FILE) FLAGS"} {
		if got := shell(t, root, strings.NewReplacer("FILE", population, "FLAGS", flags).Replace(script)).OK(t).Out; got != want {
			t.Errorf("%s gives another sample", script)
		}
	}
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	got := shell(t, t.TempDir(), "strata sample "+population+byDistrict+"-M 100% -report r.html | head -n 1; ls -A").OK(t)
	if strings.Contains(got.Notes, "pipe") || len(got.Lines()) != 2 || got.Lines()[1] != "r.html" {
		t.Errorf("%+v", got)
	}
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	p := prepare(t, strings.Fields("strata sample - -keys k -aggr v -out "+dir+"/s.csv")...)
	input, err := p.StdinPipe()
	testkit.Check(t, err)
	p.start()
	_, err = input.Write([]byte("k,v\n" + strings.Repeat("a,1\n", 1<<20))) // more than a pipe holds, so it is being read
	testkit.Check(t, err)
	time.Sleep(50 * time.Millisecond)
	testkit.Check(t, p.Process.Signal(os.Interrupt))
	status := p.wait().Status
	if left, _ := os.ReadDir(dir); status != 1 || len(left) > 0 {
		t.Errorf("exit status %d, and it leaves %v", status, left)
	}
}

func TestAFileSizeLimitLeavesTheOldResult(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "echo old > s.csv; trap '' XFSZ; ulimit -f 200; strata sample "+population+byDistrict+"-M 100% -out s.csv").Refused(t, 1, "cannot write s.csv")
	if left, _ := os.ReadDir(dir); len(left) != 1 || testkit.Read(t, dir+"/s.csv") != "old\n" {
		t.Errorf("it leaves %v", left)
	}
}

func TestKcatCountsWhatCsvloadWroteToTheEmbeddedBroker(t *testing.T) {
	address := embeddedBroker(t)
	run(t, "csvload -csv-path %s -topic people", population).OK(t)
	if got := len(run(t, "kcat -C -b %s -t people -e -q", address).OK(t).Lines()); got != 70080 {
		t.Errorf("%d messages", got)
	}
}
