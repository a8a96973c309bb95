package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"

	"example.com/strata/internal/base/store"
)

// s3 is the store of Amazon S3 and of those that are compatible with it.
type s3 struct {
	core        minio.Core
	isAnonymous bool
}

// locate takes a key as it is written, without escapes, as the AWS tools do.
func locate(url string) (bucket, key string) {
	_, rest, _ := strings.Cut(url, "://")
	bucket, key, _ = strings.Cut(rest, "/")
	return bucket, key
}

// explain gives the store's own reason, but none of the details that may echo a credential.
func (s *s3) explain(err error) error {
	refusal, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok {
		return withoutURL(err)
	}
	status := cmp.Or(refusal.StatusCode, http.StatusBadRequest)
	// Code is the whole status line if the answer was not the store's.
	text := fmt.Sprintf("the store answers %d %s", status, strings.TrimPrefix(refusal.Code, fmt.Sprint(status, " ")))
	switch {
	case refusal.Code == "RequestTimeout":
		status = http.StatusRequestTimeout
	case refusal.Code == minio.NoSuchBucket:
		status, text = http.StatusBadRequest, "there is no such bucket" // It must not pass for a missing object.
	case status == http.StatusNotFound:
		text = "there is no such object"
	case status == http.StatusForbidden && s.isAnonymous:
		text += ", and no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
	case status == http.StatusForbidden:
		text += "; check the credentials, and what they allow"
	case refusal.Region != "" && status < http.StatusInternalServerError && status != http.StatusPreconditionFailed:
		text += fmt.Sprintf(", and that the bucket is in the region %q", refusal.Region)
	}
	return &store.StatusError{Status: status, Text: text}
}

func (s *s3) Stat(ctx context.Context, url string) (store.Object, error) {
	bucket, key := locate(url)
	if key == "" {
		return store.Object{}, &store.StatusError{Status: http.StatusNotFound, Text: fs.ErrNotExist.Error()}
	}
	info, err := s.core.StatObject(ctx, bucket, key, minio.StatObjectOptions{})
	return store.Object{URL: url, Size: info.Size, Version: info.ETag}, s.explain(err)
}

func (s *s3) List(ctx context.Context, prefix, after string) iter.Seq2[store.Object, error] {
	bucket, key := locate(prefix)
	_, afterKey := locate(after)
	root := strings.TrimSuffix(prefix, key)
	options := minio.ListObjectsOptions{Prefix: key, StartAfter: afterKey, Recursive: true, FetchOwner: new(false)}
	return func(yield func(store.Object, error) bool) {
		for info := range s.core.ListObjectsIter(ctx, bucket, options) {
			if !yield(store.Object{URL: root + info.Key, Size: info.Size, Version: info.ETag}, s.explain(info.Err)) {
				return
			}
		}
		// The client ends a listing without a word once it is cancelled.
		if ctx.Err() != nil {
			yield(store.Object{}, context.Cause(ctx))
		}
	}
}

func (s *s3) Get(ctx context.Context, object store.Object, part store.Range) (io.ReadCloser, store.Object, error) {
	var options minio.GetObjectOptions
	if part != store.Whole {
		options.Set("Range", rangeHeader(part))
		options.Set("If-Match", `"`+object.Version+`"`)
	}
	bucket, key := locate(object.URL)
	body, info, header, err := s.core.GetObject(ctx, bucket, key, options)
	if err != nil {
		return nil, object, s.explain(err)
	}
	object.Size, object.Version = info.Size, info.ETag
	if size, ok := sizeOf(header, part); ok {
		object.Size = size
	} else if part.Begin > 0 {
		_ = body.Close()
		return nil, object, errNoRanges
	}
	return body, object, nil
}

func (s *s3) Put(ctx context.Context, url string, body *io.SectionReader, version string) error {
	// Stores differ in whether they hold an upload in parts to a condition.
	options := minio.PutObjectOptions{DisableMultipart: version != store.AnyVersion, SendContentMd5: true, DisableContentSha256: true}
	if version == store.NoObject {
		options.SetMatchETagExcept("*")
	} else if version != store.AnyVersion {
		options.SetMatchETag(version)
	}
	bucket, key := locate(url)
	_, err := s.core.Client.PutObject(ctx, bucket, key, body, body.Size(), options)
	return s.explain(err)
}
