// Package remote lets rows.Open read s3://, https:// and http:// URLs. Import it for that effect:
//
//	import _ "example.com/strata/rows/remote"
//
// S3 takes its credentials, region and endpoint from the variables and profiles that the AWS tools use.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"example.com/strata/internal/base/store"
)

func init() {
	store.Register("s3", connectS3)
	for _, scheme := range []string{"http", "https"} {
		store.Register(scheme, func() (store.Store, error) { return web{}, nil })
	}
}

const (
	connectTime = 10 * time.Second
	// silentTime is how long a connection may go without a byte either way.
	silentTime = 30 * time.Second
)

// transport speaks HTTP/1.1, since ranges come faster over many connections than over one.
var transport = &http.Transport{
	Proxy: http.ProxyFromEnvironment, DialContext: dial, TLSHandshakeTimeout: connectTime,
	MaxIdleConnsPerHost: store.Requests, IdleConnTimeout: silentTime / 2, DisableCompression: true,
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTime}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

// A watchedConn fails once it has been silent for too long, however long a transfer takes.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(buffer []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silentTime))
	return c.Conn.Read(buffer)
}

func (c watchedConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silentTime))
	return c.Conn.Write(data)
}

// withoutURL takes out the URL that package http puts in its errors.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// rangeHeader returns the value of the header Range.
func rangeHeader(part store.Range) string { return fmt.Sprintf("bytes=%d-%d", part.Begin, part.End-1) }

// sizeOf returns the size of the object of which a response has a range. It returns false unless
// the response starts where it was asked to.
func sizeOf(header http.Header, part store.Range) (size int64, ok bool) {
	var first, last int64
	_, err := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	return size, err == nil && first == part.Begin
}

var errNoRanges = &store.StatusError{Status: http.StatusNotImplemented, Text: "the server did not send the range of bytes that was asked for"}
