// Package clitest runs commands inside a test.
package clitest

import (
	"context"
	"strings"
	"testing"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/testkit"
)

// Run runs a command. Its arguments are the words of line, followed by more as they are.
func Run(t testing.TB, command *urfave.Command, line string, more ...string) testkit.Result {
	return run(t.Context(), command, append(strings.Fields(line), more...))
}

// RunUntil runs a command that does not end by itself, and interrupts it once done says so.
func RunUntil(t testing.TB, command *urfave.Command, line string, done func() bool) testkit.Result {
	ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
	defer interrupt()
	ended := make(chan testkit.Result, 1)
	go func() {
		ended <- run(ctx, command, strings.Fields(line))
		interrupt()
	}()
	for ctx.Err() == nil && !done() {
		time.Sleep(10 * time.Millisecond)
	}
	interrupt()
	return <-ended
}

func run(ctx context.Context, command *urfave.Command, args []string) testkit.Result {
	var out, notes strings.Builder
	status := cli.Run(ctx, command, args, &out, &notes)
	return testkit.Result{Out: out.String(), Notes: notes.String(), Status: status}
}
