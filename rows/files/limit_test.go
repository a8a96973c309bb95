//go:build unix

package files_test

import (
	"syscall"
	"testing"

	"example.com/strata/internal/testkit"
)

func TestMoreFilesThanMayBeOpen(t *testing.T) {
	paths, lines := writeFiles(t, 1500)
	var before syscall.Rlimit
	testkit.Check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &before))
	testkit.Check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: min(1024, before.Max), Max: before.Max}))
	defer func() { testkit.Check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &before)) }()
	checkLines(t, open(t, paths...), lines)
}
