package sketch

import (
	"encoding/json"
	"html/template"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
)

// servedGroups is the most groups on the page and in the metrics.
const servedGroups = 1000

// A status is the state at the end of an interval.
type status struct {
	Topic     string
	Time      time.Time
	Rows, Lag int64
	Rate      float64
	*estimates
}

type statusServer struct{ current atomic.Pointer[status] }

func (s *statusServer) listen(job *cli.Job, address string) error {
	resolved, err := cli.ListenAddress(address)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return err
	}
	s.current.Store(&status{Topic: job.String("topic"), Time: time.Now(), estimates: &estimates{}})
	registry, routes := prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(prometheus.CollectorFunc(s.collect))
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /{$}", s.page)
	var handler http.Handler = routes
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		handler = onlyLocalNames(routes)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	job.Defer(func() { _ = server.Close() })
	job.Notes.Printf("The status page is at http://%s/ and the metrics at /metrics.", listener.Addr())
	return nil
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

func (s *statusServer) collect(metrics chan<- prometheus.Metric) {
	current := s.current.Load()
	topic := prometheus.Labels{"topic": current.Topic}
	single := func(name, help string, kind prometheus.ValueType, value float64) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, topic), kind, value)
	}
	single("strata_rows_total", "Rows in the sketches.", prometheus.CounterValue, float64(current.Rows))
	single("strata_rows_per_second", "Rows read each second in the last interval.", prometheus.GaugeValue, current.Rate)
	single("strata_lag_messages", "Offsets not yet read.", prometheus.GaugeValue, float64(current.Lag))
	single("strata_filters_past_capacity", "Bloom columns with a filter past its capacity.", prometheus.GaugeValue, float64(len(current.notes)))
	estimate := prometheus.NewDesc("strata_sketch_estimate", "What a sketch says, with its bounds.", []string{"key", "sketch", "measure", "bound"}, topic)
	for _, group := range current.groups[:min(len(current.groups), servedGroups)] {
		key, _ := json.Marshal(group.key) // a map of strings always encodes
		for _, m := range group.measures {
			for bound, value := range map[string]float64{"estimate": m.Estimate, "low": m.Low, "high": m.High} {
				metrics <- prometheus.MustNewConstMetric(estimate, prometheus.GaugeValue, value, string(key), m.Sketch, m.Name, bound)
			}
		}
	}
}

const statusPage = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta http-equiv="refresh" content="5"><title>Strata: {{.Topic}}</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2733; margin: 24px; }
th, td { padding: 3px 12px; text-align: right; border-bottom: 1px solid #e2e8f0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { background: #f1f5f9; } .label { text-align: left; } .note { color: #b3420b; }
</style>
<h1>{{.Topic}}</h1>
<p><b>{{.Rows}}</b> rows, <b>{{.Rate}}</b> a second, lag <b>{{.Lag}}</b>, at {{.Time}}. <a href="metrics">Metrics</a></p>
{{range .Notes}}<p class="note">{{.}}</p>{{end}}
<table>
<tr>{{range $i, $cell := .Header}}<th{{if lt $i $.Labels}} class="label"{{end}}>{{$cell}}</th>{{end}}</tr>
{{range .Lines}}<tr>{{range $i, $cell := .}}<td{{if lt $i $.Labels}} class="label"{{end}}>{{$cell}}</td>{{end}}</tr>
{{end}}</table></html>`

func (s *statusServer) page(w http.ResponseWriter, _ *http.Request) {
	current := s.current.Load()
	shown := *current.estimates
	shown.groups = shown.groups[:min(len(shown.groups), servedGroups)]
	table := shown.table()
	var lines [][]string
	for i := range table.Len {
		lines = append(lines, table.Row(nil, i))
	}
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	_ = template.Must(template.New("").Parse(statusPage)).Execute(w, map[string]any{
		"Topic": current.Topic, "Rows": term.Count(current.Rows), "Rate": term.Count(int64(current.Rate)), "Lag": term.Count(current.Lag),
		"Time": current.Time.Format(time.DateTime), "Notes": current.notes, "Header": table.Header, "Lines": lines, "Labels": table.Labels,
	})
}
