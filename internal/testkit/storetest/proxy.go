package storetest

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"
)

// A Proxy passes requests on, with faults, and counts them. Its faults may be changed at any time.
type Proxy struct {
	Next http.Handler
	// Delay is added to each request, in nanoseconds.
	Delay atomic.Int64
	// Unless they are 0, one request in ThrottleEvery is told to slow down, and the answer to one
	// GET in CutEvery ends in its first piece.
	ThrottleEvery, CutEvery atomic.Int64

	// Bytes counts what was sent of the answers' bodies, and Faults the requests that were spoilt.
	Requests, Bytes, Faults atomic.Int64
}

// NewProxy returns a proxy for a server, which sees the host that the client signed.
func NewProxy(server *url.URL) *Proxy {
	next := httputil.NewSingleHostReverseProxy(server)
	next.Transport = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	next.ErrorLog = log.New(io.Discard, "", 0)
	return &Proxy{Next: next}
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	number := p.Requests.Add(1)
	isDue := func(every *atomic.Int64) bool {
		period := every.Load()
		return period > 0 && number%period == 0
	}
	time.Sleep(time.Duration(p.Delay.Load()))
	if isDue(&p.ThrottleEvery) {
		p.Faults.Add(1)
		refuse(w, http.StatusServiceUnavailable, "SlowDown")
		return
	}
	p.Next.ServeHTTP(&answer{w, p, isDue(&p.CutEvery) && r.Method == http.MethodGet}, r)
}

type answer struct {
	http.ResponseWriter
	proxy *Proxy
	isCut bool
}

func (a *answer) Write(data []byte) (int, error) {
	if a.isCut {
		data = data[:len(data)/2]
	}
	a.proxy.Bytes.Add(int64(len(data)))
	size, err := a.ResponseWriter.Write(data)
	if a.isCut {
		a.proxy.Faults.Add(1)
		_ = http.NewResponseController(a.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return size, err
}
