// Package store reads and writes objects by their URLs, over a network that is slow and may fail.
//
// It knows no protocol. Package rows/remote registers those, so that a program links them only if
// it reads files.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"regexp"
	"strings"
)

// A Store makes single requests. Its errors have no URL in them.
type Store interface {
	Stat(ctx context.Context, url string) (Object, error)
	// Get returns the bytes of a range, or all of them for [Whole], and the object that they are of.
	Get(ctx context.Context, object Object, part Range) (io.ReadCloser, Object, error)
	// Put writes an object that has the version, unless that is [AnyVersion].
	Put(ctx context.Context, url string, body *io.SectionReader, version string) error
}

// A Lister is a [Store] that has folders.
type Lister interface {
	// List yields the objects whose URLs start with prefix and come after another, if that is given.
	List(ctx context.Context, prefix, after string) iter.Seq2[Object, error]
}

// An Object is one version of what a URL names.
type Object struct {
	URL  string
	Size int64
	// Version is empty if the object cannot be read in ranges.
	Version string
}

// A Range is the bytes from Begin up to, but without, End.
type Range struct{ Begin, End int64 }

// Whole is the range that asks for all bytes, however many.
var Whole = Range{}

// The versions that [Put] takes beside those of objects.
const (
	AnyVersion = "*"
	NoObject   = ""
)

// ErrReplaced says that an object does not have the version that was asked for.
var ErrReplaced = errors.New("it was replaced")

// A StatusError is a server's refusal.
type StatusError struct {
	Status int
	Text   string
}

func (e *StatusError) Error() string { return e.Text }

// Is matches [fs.ErrNotExist], [fs.ErrPermission] and [ErrReplaced].
func (e *StatusError) Is(target error) bool {
	switch e.Status {
	case http.StatusNotFound:
		return target == fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == fs.ErrPermission
	case http.StatusPreconditionFailed:
		return target == ErrReplaced
	}
	return false
}

var stores = map[string]func() (Store, error){}

// Register names what gives the store of a scheme. It is called while the program starts.
func Register(scheme string, connect func() (Store, error)) { stores[scheme] = connect }

var urlStart = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+]+)://([^/?#]*@)?`)

// IsURL tells a URL from a path.
func IsURL(name string) bool { return strings.Contains(name, "://") && urlStart.MatchString(name) }

// IsWeb reports whether a name is an HTTP URL, which has escapes and may have a query.
func IsWeb(name string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(name), "://")
	return IsURL(name) && (scheme == "http" || scheme == "https")
}

// Redact takes from a URL what may be secret: its user and password, and its query. A path stays as it is.
func Redact(name string) string {
	if at := strings.IndexAny(name, "?#"); at >= 0 && IsWeb(name) {
		name = name[:at]
	}
	return urlStart.ReplaceAllString(name, "$1://")
}

func storeOf(url string) (Store, error) {
	scheme, _, _ := strings.Cut(url, "://")
	connect := stores[strings.ToLower(scheme)]
	switch {
	case len(stores) == 0:
		return nil, errors.New("this program was built without object stores, and takes only paths")
	case connect == nil:
		return nil, fmt.Errorf("%s:// is not known; URLs start with s3://, https:// or http://", scheme)
	}
	return connect()
}
