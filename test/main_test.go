//go:build system

package test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/strata/internal/testkit"
)

var (
	root = filepath.Clean(testkit.Root())
	// python has the packages of requirements.txt.
	python     = cmp.Or(os.Getenv("STRATA_TEST_PYTHON"), "python3")
	population = filepath.Join(root, "testdata", "population.csv")
)

// TestMain builds the commands and puts them first on the path.
func TestMain(m *testing.M) {
	bin, err := os.MkdirTemp("", "strata-bin")
	if err != nil {
		log.Fatal(err)
	}
	if out, err := exec.Command("go", "build", "-C", root, "-o", bin, "./cmd/...").CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}
	if filepath.IsAbs(python) {
		// The manual's examples call it python3.
		_ = os.Setenv("PATH", filepath.Dir(python)+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	_ = os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	status := m.Run()
	_ = os.RemoveAll(bin)
	os.Exit(status)
}

// A process is a command that has started.
type process struct {
	*exec.Cmd
	t          *testing.T
	ctx        context.Context
	out, notes syncBuffer
}

// hangTime is how long any command may take.
const hangTime = 5 * time.Minute

func prepare(t *testing.T, words ...string) *process {
	ctx, cancel := context.WithTimeout(context.Background(), hangTime)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, words[0], words[1:]...), t: t, ctx: ctx}
	p.Stdout, p.Stderr, p.Env, p.WaitDelay = &p.out, &p.notes, os.Environ(), time.Second
	return p
}

// start starts the words of a formatted line.
func start(t *testing.T, format string, args ...any) *process {
	t.Helper()
	return prepare(t, strings.Fields(fmt.Sprintf(format, args...))...).start()
}

func (p *process) start() *process {
	p.t.Helper()
	testkit.Check(p.t, p.Start())
	return p
}

func (p *process) wait() testkit.Result {
	p.t.Helper()
	if _ = p.Wait(); p.ctx.Err() != nil {
		p.t.Fatalf("%v hangs:\n%s", p.Args, p.notes.String())
	}
	if notes := p.notes.String(); strings.Contains(notes, "goroutine ") {
		p.t.Fatalf("%v crashed:\n%.3000s", p.Args, notes)
	}
	return testkit.Result{Out: p.out.String(), Notes: p.notes.String(), Status: p.ProcessState.ExitCode()}
}

func run(t *testing.T, format string, args ...any) testkit.Result {
	t.Helper()
	return start(t, format, args...).wait()
}

// shell runs a bash script in a directory.
func shell(t *testing.T, dir, script string) testkit.Result {
	t.Helper()
	p := prepare(t, "bash", "-euo", "pipefail", "-c", script)
	p.Dir = dir
	return p.start().wait()
}

// A syncBuffer can be read while a process writes to it.
type syncBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

// await waits until the text matches, and returns the pattern's last group.
func (b *syncBuffer) await(t *testing.T, pattern string) string {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(b.String()); match != nil {
			return match[len(match)-1]
		}
	}
	t.Fatalf("waited in vain for %s in:\n%s", pattern, b.String())
	return ""
}

// embeddedBroker starts strata broker, and makes it the default of the test's commands.
func embeddedBroker(t *testing.T) string {
	broker := start(t, "strata broker -listen 127.0.0.1:0 -dir %s", t.TempDir())
	t.Cleanup(func() {
		_ = broker.Process.Signal(os.Interrupt)
		broker.wait().OK(t)
	})
	address := broker.out.await(t, `(\S+)\n`)
	t.Setenv("STRATA_IP", address)
	return address
}
