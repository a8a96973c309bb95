package cli_test

import (
	"testing"
	"time"

	"example.com/strata/internal/cli"
)

func TestSpansMayHaveDays(t *testing.T) {
	for text, want := range map[string]time.Duration{"90m": 90 * time.Minute, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "-2d": -48 * time.Hour} {
		if got, err := cli.ParseSpan(text); got != want || err != nil {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "d", "7", "7days", "1d2", "1..d", "999999d"} {
		if got, err := cli.ParseSpan(text); err == nil {
			t.Errorf("%q is %v", text, got)
		}
	}
}
