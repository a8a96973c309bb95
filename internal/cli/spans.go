package cli

import (
	"regexp"
	"strings"
	"time"
)

var days = regexp.MustCompile(`^([-+]?)([0-9.]+)d(.*)$`)

// ParseSpan is [time.ParseDuration], but a span may also start with days of 24 hours, as in 7d or 1d12h.
func ParseSpan(text string) (time.Duration, error) {
	parts := days.FindStringSubmatch(text)
	if parts == nil {
		return time.ParseDuration(text)
	}
	sign, count, rest := parts[1], parts[2], parts[3]
	// The parser adds up units that repeat, and refuses a sum that overflows.
	return time.ParseDuration(sign + strings.Repeat(count+"h", 24) + rest)
}

// Span returns a flag that must be a span above zero, or 0 if it is empty.
func (j *Job) Span(name string) time.Duration {
	if j.String(name) == "" && !j.IsSet(name) {
		return 0
	}
	span, err := ParseSpan(j.String(name))
	if err != nil || span <= 0 {
		j.Refuse("-%s must be above zero, and a span such as 30s, 12h or 7d, not %q", name, j.String(name))
	}
	return span
}
