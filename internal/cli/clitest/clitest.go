// Package clitest runs commands inside a test.
package clitest

import (
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/testkit"
)

// Run runs a command. Its arguments are the words of line, followed by more as they are.
func Run(t testing.TB, command *urfave.Command, line string, more ...string) testkit.Result {
	var out, notes strings.Builder
	status := cli.Run(t.Context(), command, append(strings.Fields(line), more...), &out, &notes)
	return testkit.Result{Out: out.String(), Notes: notes.String(), Status: status}
}
