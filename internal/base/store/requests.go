package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"
)

// The pauses between attempts double, from the first to the longest.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = 5 * time.Second
)

// attemptsFor gives a failed connection about 5 s, and a server that asks for less haste about 30 s.
func attemptsFor(err error) int {
	const final, failing, throttled = 1, 8, 14
	status, isStatus := errors.AsType[*StatusError](err)
	lookUp, isLookUp := errors.AsType[*net.DNSError](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, ErrReplaced), isUntrusted, isLookUp && lookUp.IsNotFound:
		return final
	case !isStatus:
		return failing
	}
	switch status.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return throttled
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
		return failing
	}
	return final
}

// retry repeats an attempt while that may help. One that got further than the last starts the count anew.
func retry(ctx context.Context, url string, attempt func(Store) (gotFurther bool, err error)) error {
	s, err := storeOf(url)
	if err != nil {
		return err
	}
	for failures := 1; ; failures++ {
		gotFurther, err := attempt(s)
		if err == nil {
			return nil
		}
		if gotFurther {
			failures = 1
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if most := attemptsFor(err); most == 1 {
			return err
		} else if failures >= most {
			return fmt.Errorf("after %d attempts: %w", failures, err)
		}
		pause := min(firstPause<<(failures-1), longestPause)
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
		}
	}
}

// Stat returns an object as it is now.
func Stat(ctx context.Context, url string) (object Object, err error) {
	err = retry(ctx, url, func(s Store) (_ bool, err error) {
		object, err = s.Stat(ctx, url)
		return false, err
	})
	return object, err
}

// List passes the objects whose URLs start with prefix to visit, until that returns false.
func List(ctx context.Context, prefix string, visit func(Object) bool) error {
	last := ""
	return retry(ctx, prefix, func(s Store) (gotFurther bool, _ error) {
		lister, ok := s.(Lister)
		if !ok {
			return false, &StatusError{http.StatusNotImplemented, "a web server cannot list its files"}
		}
		for object, err := range lister.List(ctx, prefix, last) {
			if err != nil || !visit(object) {
				return gotFurther, err
			}
			last, gotFurther = object.URL, true
		}
		return gotFurther, nil
	})
}

// Read fills buffer with an object's bytes from an offset on. A transfer that is cut goes on where it was.
func Read(ctx context.Context, object Object, buffer []byte, offset int64) error {
	if len(buffer) == 0 {
		return nil
	}
	return retry(ctx, object.URL, func(s Store) (bool, error) {
		body, now, err := s.Get(ctx, object, Range{offset, offset + int64(len(buffer))})
		if status, ok := errors.AsType[*StatusError](err); ok && (status.Status == http.StatusNotFound || status.Status == http.StatusRequestedRangeNotSatisfiable) {
			err = ErrReplaced
		}
		if err != nil {
			return false, err
		}
		defer body.Close() //nolint:errcheck // It was only read.
		if now != object {
			return false, ErrReplaced
		}
		size, err := io.ReadFull(body, buffer)
		buffer, offset = buffer[size:], offset+int64(size)
		return size > 0, explainCut(err)
	})
}

func explainCut(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the connection was cut before the last byte")
	}
	return err
}

// Open returns all bytes of an object in one transfer, for one that cannot be read in ranges.
func Open(ctx context.Context, url string) (body io.ReadCloser, err error) {
	err = retry(ctx, url, func(s Store) (_ bool, err error) {
		body, _, err = s.Get(ctx, Object{URL: url}, Whole)
		return false, err
	})
	return transfer{body}, err
}

// A transfer keeps a cut connection from passing for the end of compressed data.
type transfer struct{ io.ReadCloser }

func (t transfer) Read(buffer []byte) (int, error) {
	size, err := t.ReadCloser.Read(buffer)
	return size, explainCut(err)
}

// ReadWhole returns the bytes and the version of an object, or of a file on this machine.
func ReadWhole(ctx context.Context, name string) (data []byte, version string, err error) {
	if !IsURL(name) {
		if data, err = os.ReadFile(name); err != nil {
			return nil, NoObject, errors.Unwrap(err) // The caller names the path.
		}
		// Two writes may fall within one tick of the file system's clock.
		return data, strconv.FormatUint(xxh3.Hash(data), 16), nil
	}
	err = retry(ctx, name, func(s Store) (bool, error) {
		body, object, err := s.Get(ctx, Object{URL: name}, Whole)
		if err != nil {
			return false, err
		}
		defer body.Close() //nolint:errcheck // It was only read.
		if data, err = io.ReadAll(body); err == nil {
			version = object.Version
		}
		return false, explainCut(err)
	})
	return data, version, err
}

// Put writes an object whole. Unless version is [AnyVersion], it fails with [ErrReplaced] if the
// object has another.
func Put(ctx context.Context, url string, body *io.SectionReader, version string) error {
	err := retry(ctx, url, func(s Store) (bool, error) {
		return false, s.Put(ctx, url, io.NewSectionReader(body, 0, body.Size()), version)
	})
	if version != AnyVersion && version != NoObject && errors.Is(err, fs.ErrNotExist) {
		return ErrReplaced
	}
	return err
}

// Reach finds out early whether an object could be written there at all. A store may let a user
// write what it does not let them list, so a refusal proves nothing.
func Reach(ctx context.Context, url string) error {
	if IsWeb(url) {
		_, err := storeOf(url)
		return err
	}
	err := List(ctx, url, func(Object) bool { return false })
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
