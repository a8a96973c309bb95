package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"example.com/strata/internal/base/store"
)

// web is the store of any HTTP server.
type web struct{}

var webClient = &http.Client{Transport: transport, CheckRedirect: checkRedirect}

func checkRedirect(next *http.Request, before []*http.Request) error {
	const most = 10
	// A redirected PUT would become a GET, and seem to succeed.
	if before[0].Method != http.MethodGet || len(before) >= most {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer") // It has the first URL's signature.
	return nil
}

func newRequest(ctx context.Context, method, url string, body io.Reader) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil || request.URL.Host == "" {
		return nil, &store.StatusError{Status: http.StatusBadRequest, Text: "it is not a valid URL"}
	}
	return request, nil
}

// send returns only a response that says yes.
func send(request *http.Request) (*http.Response, error) {
	response, err := webClient.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if status := response.StatusCode; status >= http.StatusMultipleChoices {
		_ = response.Body.Close()
		return nil, &store.StatusError{Status: status, Text: fmt.Sprintf("the server answers %d %s", status, http.StatusText(status))}
	}
	return response, nil
}

// Stat asks for the first byte, since a URL that is signed for GET does not allow HEAD.
func (w web) Stat(ctx context.Context, url string) (store.Object, error) {
	body, object, err := w.Get(ctx, store.Object{URL: url}, store.Range{End: 1})
	refusal, isRefusal := errors.AsType[*store.StatusError](err)
	if isRefusal && (refusal == errNoRanges || refusal.Status == http.StatusRequestedRangeNotSatisfiable) {
		return store.Object{URL: url}, nil
	}
	if err == nil {
		_, _ = io.CopyN(io.Discard, body, 1) // The connection can then be used again.
		_ = body.Close()
	}
	return object, err
}

// Get sends no condition, which a server that redirects would hold against a version of its own.
// The caller compares the versions.
func (web) Get(ctx context.Context, object store.Object, part store.Range) (io.ReadCloser, store.Object, error) {
	request, err := newRequest(ctx, http.MethodGet, object.URL, nil)
	if err != nil {
		return nil, object, err
	}
	if part != store.Whole {
		request.Header.Set("Range", rangeHeader(part))
	}
	response, err := send(request)
	if err != nil {
		return nil, object, err
	}
	object.Version = response.Header.Get("ETag")
	// A weak tag does not promise the same bytes.
	if object.Version == "" || strings.HasPrefix(object.Version, "W/") {
		object.Version = response.Header.Get("Last-Modified")
	}
	if part != store.Whole {
		var ok bool
		if object.Size, ok = sizeOf(response.Header, part); !ok {
			_ = response.Body.Close()
			return nil, object, errNoRanges
		}
	}
	return response.Body, object, nil
}

func (web) Put(ctx context.Context, url string, body *io.SectionReader, version string) error {
	request, err := newRequest(ctx, http.MethodPut, url, body)
	if err != nil {
		return err
	}
	request.ContentLength = body.Size()
	if version == store.NoObject {
		request.Header.Set("If-None-Match", "*")
	} else if version != store.AnyVersion {
		request.Header.Set("If-Match", version)
	}
	response, err := send(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
