package output

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"example.com/strata/internal/base/store"
)

// ErrReplaced says that another writer came between reading a file and replacing it.
var ErrReplaced = errors.New("something else has written it since it was read; run again")

// Replace is like [Set.Create] for a file that was read with files.ReadWhole. Commit fails with
// [ErrReplaced], before any file appears, unless it still has that version or, if the version is
// empty, still does not exist.
func (s *Set) Replace(name, version string) (*File, error) {
	f, err := s.Create(name)
	if err != nil {
		return nil, err
	}
	f.version = version
	return f, nil
}

// createObject writes to a temporary file, which Commit uploads.
func (s *Set) createObject(f *File) (err error) {
	_, rest, _ := strings.Cut(f.name, "://")
	switch hasKey := strings.Contains(rest, "/"); {
	case f.name != f.path:
		return errors.New("the URL of an output cannot have a password or a query, since files are written beside it")
	case strings.HasSuffix(f.name, "/") || !hasKey:
		return errors.New("it is a folder; name a file in it")
	}
	if err := s.checkUnique(f); err != nil {
		return err
	}
	if !s.hasReachedStore {
		if err := store.Reach(context.Background(), f.name); err != nil {
			return err
		}
		s.hasReachedStore = true
	}
	if f.handle, err = os.CreateTemp("", "strata-*"); err == nil {
		temporaries.Store(f.handle.Name(), true)
	}
	return err
}

// publish gives a complete file its name.
func (f *File) publish(ctx context.Context) (err error) {
	switch {
	case !f.temporary:
	case store.IsURL(f.path):
		err = f.upload(ctx)
	default:
		err = f.rename(ctx)
	}
	if errors.Is(err, store.ErrReplaced) {
		err = ErrReplaced
	}
	return f.explain(err)
}

func (f *File) upload(ctx context.Context) error {
	handle, err := os.Open(f.handle.Name())
	if err != nil {
		return err
	}
	defer handle.Close()
	info, err := handle.Stat()
	if err != nil {
		return err
	}
	return store.Put(ctx, f.path, io.NewSectionReader(handle, 0, info.Size()), f.version)
}

func (f *File) rename(ctx context.Context) error {
	if f.version != store.AnyVersion {
		// The lock's file stays, since removing it would let two writers hold two locks.
		lock := flock.New(filepath.Join(filepath.Dir(f.path), "."+filepath.Base(f.path)+".lock"), flock.SetPermissions(0o666))
		if err := lock.Lock(); err != nil {
			return err
		}
		defer lock.Unlock() //nolint:errcheck // The lock ends with the process at the latest.
		_, version, err := store.ReadWhole(ctx, f.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if version != f.version {
			return ErrReplaced
		}
	}
	return errors.Unwrap(os.Rename(f.handle.Name(), f.path))
}
