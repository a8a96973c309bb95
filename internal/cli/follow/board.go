package follow

import (
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
	"example.com/strata/topics"
)

// MostGroups is the most groups on the page and in the metrics.
const MostGroups = 1000

// A View describes a subject as it was stored. It never changes.
type View struct {
	// Rows counts those that the subject stands for, and Read all that it has ever taken.
	Rows, Read int64
	Notes      []string
	// Table shows up to [MostGroups] of its Groups.
	Table  term.Table
	Groups int
	// Measure, if set, gives the subject's own metrics.
	Measure func(gauge Gauge)
	// Print, if set, writes to standard output at the end of an interval.
	Print func(now time.Time, lag int64, rate float64) error
}

// A Gauge takes one metric, whose labels are names and values in turn.
type Gauge func(name, help string, value float64, labels ...string)

// A status is all that is shown at one moment.
type status struct {
	*View
	topics.Health
	topic string
	// time is when the view was made.
	time time.Time
	rate float64
	// lag is negative while it is unknown.
	lag, bad int64
	waiting  string
}

func (s *status) isReachable() bool { return s.FailingSince.IsZero() }

func (s *status) isThrottled() bool { return s.ThrottledUntil.After(s.time) }

func (s *status) lagText() string {
	if s.lag < 0 {
		return "unknown"
	}
	return term.Count(s.lag)
}

// A board holds the status between the follower and those who look at it.
type board struct {
	health func() topics.Health
	mutex  sync.Mutex
	status status
}

func newBoard(topic string, client *topics.Client, view *View) *board {
	return &board{health: client.Health, status: status{View: view, topic: topic, time: time.Now(), lag: -1}}
}

func (b *board) change(set func(*status)) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	set(&b.status)
}

// read asks the client itself, since the follower may be waiting for it.
func (b *board) read() status {
	b.mutex.Lock()
	current := b.status
	b.mutex.Unlock()
	if current.Health = b.health(); !current.isReachable() {
		current.rate, current.lag = 0, -1
	}
	return current
}

func (b *board) listen(job *cli.Job, address string) error {
	resolved, err := cli.ListenAddress(address)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return err
	}
	handler := b.routes()
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		handler = onlyLocalNames(handler)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	job.Defer(func() { _ = server.Close() })
	job.Notes.Printf("The status page is at http://%s/ and the metrics at /metrics.", listener.Addr())
	return nil
}

func (b *board) routes() http.Handler {
	registry, routes := prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(prometheus.CollectorFunc(b.collect))
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /{$}", b.servePage)
	return routes
}

// onlyLocalNames keeps a web site from reading the page by pointing its own name at loopback.
func onlyLocalNames(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host, _, _ := net.SplitHostPort(r.Host); host != "localhost" && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "use localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (b *board) collect(metrics chan<- prometheus.Metric) {
	s := b.read()
	send := func(kind prometheus.ValueType) Gauge {
		return func(name, help string, value float64, labels ...string) {
			all := prometheus.Labels{"topic": s.topic}
			for i := 0; i < len(labels); i += 2 {
				all[labels[i]] = labels[i+1]
			}
			metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, all), kind, value)
		}
	}
	counter, gauge := send(prometheus.CounterValue), send(prometheus.GaugeValue)
	flag := func(name, help string, holds bool) { gauge(name, help, map[bool]float64{true: 1}[holds]) }
	counter("strata_rows_total", "Rows read and stored, before a restart too.", float64(s.Read))
	counter("strata_bad_rows_total", "Bad rows left out since the process started.", float64(s.bad))
	gauge("strata_rows_per_second", "Rows read each second in the last interval.", s.rate)
	gauge("strata_groups", "Groups in all, of which only some may be shown.", float64(s.Groups))
	gauge("strata_updated_timestamp_seconds", "When the last interval ended.", float64(s.time.Unix()))
	flag("strata_brokers_reachable", "1 unless requests to the brokers are failing.", s.isReachable())
	flag("strata_waiting_for_load", "1 while an unfinished load holds the rows back.", s.waiting != "")
	flag("strata_throttled", "1 if a broker's quota has slowed the reading in this interval.", s.isThrottled())
	if s.lag >= 0 {
		gauge("strata_lag_messages", "Offsets not yet read. It is absent while that is unknown.", float64(s.lag))
	}
	if s.Measure != nil {
		s.Measure(gauge)
	}
}
