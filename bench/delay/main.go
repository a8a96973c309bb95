// Command delay is a proxy that adds a network's delay to an object store. It prints its own URL,
// at whose path /-/sent it says how many requests and bytes it has served since it was last asked.
//
// usage: delay URL DURATION
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"example.com/strata/internal/testkit/storetest"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: delay URL DURATION")
	}
	proxy := storetest.NewProxy(must(url.Parse(os.Args[1])))
	proxy.Delay.Store(int64(must(time.ParseDuration(os.Args[2]))))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/-/sent" {
			fmt.Fprintln(w, proxy.Requests.Swap(0), proxy.Bytes.Swap(0))
		} else {
			proxy.ServeHTTP(w, r)
		}
	})))
}

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}
