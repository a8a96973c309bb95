// Package storetest has a small S3 in memory, and a proxy that makes any store slow or unreliable.
package storetest

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zeebo/xxh3"
)

// The credentials of all test stores, those of scripts/s3 too.
const (
	AccessKey = "strata"
	SecretKey = "not-a-real-secret"
)

// Use makes an endpoint the S3 of the test and of the commands that it starts. No other source of
// credentials is left to look at.
func Use(t testing.TB, endpoint string) {
	nowhere := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": "", "AWS_REGION": "us-east-1", "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_SESSION_TOKEN": "",
		"AWS_CONFIG_FILE": nowhere, "AWS_SHARED_CREDENTIALS_FILE": nowhere, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_WEB_IDENTITY_TOKEN_FILE": "", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "", "AWS_CONTAINER_CREDENTIALS_FULL_URI": "",
	} {
		t.Setenv(name, value)
	}
}

// Bucket is the only one that a [Fake] has.
const Bucket = "lake"

// A Fake is an S3 that checks no signature, and so serves as a web server too.
type Fake struct {
	// Proxy stands before it, at URL.
	*Proxy
	URL string

	mutex   sync.Mutex
	objects map[string][]byte
}

// Start starts a fake, and makes it the test's S3.
func Start(t testing.TB) *Fake {
	f := &Fake{objects: map[string][]byte{}}
	f.Proxy = &Proxy{Next: http.HandlerFunc(f.serve)}
	server := httptest.NewServer(f.Proxy)
	t.Cleanup(server.Close)
	f.URL = server.URL
	Use(t, f.URL)
	return f
}

// Put stores an object, and returns its s3:// URL.
func (f *Fake) Put(key string, data []byte) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.objects[key] = data
	return "s3://" + Bucket + "/" + key
}

// Get returns nil if there is no such object.
func (f *Fake) Get(key string) []byte {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.objects[key]
}

func tagOf(data []byte) string { return fmt.Sprintf(`"%x"`, xxh3.Hash(data)) }

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func (f *Fake) serve(w http.ResponseWriter, r *http.Request) {
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	switch data := f.Get(key); {
	case bucket != Bucket:
		refuse(w, http.StatusNotFound, "NoSuchBucket")
	case key == "":
		f.list(w, r)
	case r.Method == http.MethodPut:
		f.put(w, r, key)
	case data == nil:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	default:
		w.Header().Set("ETag", tagOf(data))
		http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(data))
	}
}

func (f *Fake) put(w http.ResponseWriter, r *http.Request, key string) {
	data, err := io.ReadAll(r.Body)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	old, exists := f.objects[key]
	wanted := r.Header.Get("If-Match")
	switch {
	case err != nil:
		refuse(w, http.StatusBadRequest, "IncompleteBody")
	case exists && r.Header.Get("If-None-Match") == "*", wanted != "" && wanted != tagOf(old):
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
	default:
		f.objects[key] = data
		w.Header().Set("ETag", tagOf(data))
	}
}

type listedObject struct {
	Key, ETag string
	Size      int
}

// list has short pages, so that a few objects need several.
func (f *Fake) list(w http.ResponseWriter, r *http.Request) {
	const pageSize = 7
	var page struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		Contents              []listedObject
		IsTruncated           bool
		NextContinuationToken string
	}
	f.mutex.Lock()
	objects := maps.Clone(f.objects)
	f.mutex.Unlock()
	after := max(r.FormValue("start-after"), r.FormValue("continuation-token"))
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		if !strings.HasPrefix(key, r.FormValue("prefix")) || key <= after {
			continue
		}
		if len(page.Contents) == pageSize {
			page.IsTruncated, page.NextContinuationToken = true, page.Contents[pageSize-1].Key
			break
		}
		page.Contents = append(page.Contents, listedObject{key, tagOf(objects[key]), len(objects[key])})
	}
	_ = xml.NewEncoder(w).Encode(page)
}
