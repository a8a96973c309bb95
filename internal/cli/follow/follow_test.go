package follow

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/testkit"
	"example.com/strata/internal/ui/term"
	"example.com/strata/topics"
)

func get(b *board, path string) string {
	response := httptest.NewRecorder()
	b.routes().ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response.Body.String()
}

func testBoard(health topics.Health) *board {
	view := &View{Rows: 12_000_000, Read: 13_000_000, Groups: 1500, Table: term.NewTable([]string{"k\x1b", "N"}, 1, [][]string{{"<b>20240\u202e", "1234567.5"}})}
	return &board{health: func() topics.Health { return health }, status: status{View: view, topic: "t", time: time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC), lag: -1}}
}

func TestAResumedFollowerShowsItsRowsAndNoLagUntilItKnows(t *testing.T) {
	b := testBoard(topics.Health{})
	testkit.Contains(t, get(b, "/"), "<b>12,000,000</b> rows at 2026-05-01 12:00:00 UTC", "lag <b>unknown</b>", `name="viewport"`)
	metrics := get(b, "/metrics")
	testkit.Contains(t, metrics, `strata_rows_total{topic="t"} 1.3e+07`, `strata_brokers_reachable{topic="t"} 1`)
	if strings.Contains(metrics, "strata_lag_messages") {
		t.Error("the metrics claim a lag")
	}
}

func TestThePageSaysWhatItLeavesOutAndKeepsNamesText(t *testing.T) {
	b := testBoard(topics.Health{})
	b.change(func(s *status) { s.bad, s.waiting, s.lag = 3, "a load is unfinished", 7000 })
	testkit.Contains(t, get(b, "/"), "first 1,000 of 1,500 groups", "3 bad rows", "a load is unfinished", `k\x1b`, `&lt;b&gt;20240\u202e`, "1,234,567.5", "<b>7,000</b>")
	testkit.Contains(t, get(b, "/metrics"), `strata_waiting_for_load{topic="t"} 1`, `strata_bad_rows_total{topic="t"} 3`, `strata_lag_messages{topic="t"} 7000`)
}

func TestUnreachableBrokersReplaceTheRateAndTheLag(t *testing.T) {
	b := testBoard(topics.Health{FailingSince: time.Date(2026, 5, 1, 12, 0, 7, 0, time.UTC), Cause: errors.New("connection refused")})
	b.change(func(s *status) { s.rate, s.lag = 33_666, 0 })
	testkit.Contains(t, get(b, "/"), "unreachable since 2026-05-01 12:00:07 UTC: connection refused", "<b>0</b> a second, lag <b>unknown</b>")
	testkit.Contains(t, get(b, "/metrics"), `strata_brokers_reachable{topic="t"} 0`, `strata_rows_per_second{topic="t"} 0`)
}
