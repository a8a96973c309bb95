// Package output writes result files, which appear whole or not at all, and never over an input.
package output

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"example.com/strata/internal/base/store"
)

// temporaries holds the names of all files not yet renamed or removed.
var temporaries sync.Map

// RemoveTemporaries is for a process that must exit while jobs are still running.
func RemoveTemporaries() {
	for name := range temporaries.Range {
		_ = os.Remove(name.(string))
	}
}

// A Set is the files of one job. They are written under temporary names, and renamed together
// once all are complete. The zero value is empty.
type Set struct {
	// Durable makes Commit wait until the files are on disk, for what must survive a power cut.
	Durable bool

	inputs []fs.FileInfo
	files  []*File
	// inputURLs has the inputs that are objects.
	inputURLs       map[string]bool
	hasReachedStore bool
}

// A File is a result being written. Its name's extension may ask for compression.
type File struct {
	*bufio.Writer
	name, path string
	// version is the one that the file must have to be replaced.
	version    string
	handle     *os.File
	temporary  bool
	compressor io.WriteCloser
}

// Protect refuses, now or later, any output that would replace one of these inputs.
func (s *Set) Protect(paths ...string) error {
	for _, path := range paths {
		if store.IsURL(path) {
			if s.inputURLs == nil {
				s.inputURLs = map[string]bool{}
			}
			s.inputURLs[path] = true
			continue
		}
		info, err := os.Stat(path)
		if path == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && info.Mode().IsRegular() {
			s.inputs = append(s.inputs, info)
		}
	}
	for _, f := range s.files {
		if err := s.checkNotInput(f.name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) checkNotInput(name string) error {
	info, err := os.Stat(name)
	if s.inputURLs[name] || err == nil && slices.ContainsFunc(s.inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) }) {
		return fmt.Errorf("%s is an input, and will not be written over; choose another name", name)
	}
	return nil
}

// Create starts a file. A device or a pipe is written directly, and a URL is uploaded by Commit.
func (s *Set) Create(name string) (_ *File, err error) {
	if err := s.checkNotInput(name); err != nil {
		return nil, err
	}
	f := &File{name: store.Redact(name), path: name, version: store.AnyVersion}
	existing, _ := os.Stat(name)
	switch f.temporary = existing == nil || existing.Mode().IsRegular() && !isDescriptor(name); {
	case store.IsURL(name):
		err = s.createObject(f)
	case f.temporary:
		err = s.createTemporary(f, existing)
	default:
		f.handle, err = os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		return nil, f.explain(err)
	}
	s.files = append(s.files, f)
	var w io.Writer = rawFile{f}
	switch filepath.Ext(name) {
	case ".gz":
		f.compressor = gzip.NewWriter(w)
	case ".zst":
		f.compressor, err = zstd.NewWriter(w)
	}
	if f.compressor != nil {
		w = f.compressor
	}
	f.Writer = bufio.NewWriterSize(w, 64<<10)
	return f, err
}

// isDescriptor reports that a name stands for a file that the process was given open, such as a log
// that its output is appended to. That must not be replaced.
func isDescriptor(name string) bool {
	return name == "/dev/stdout" || name == "/dev/stderr" || strings.HasPrefix(name, "/dev/fd/") || strings.HasPrefix(name, "/proc/self/fd/")
}

func (s *Set) createTemporary(f *File, existing fs.FileInfo) (err error) {
	if f.path, err = realPath(f.name); err != nil {
		return err
	}
	if err := s.checkUnique(f); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if existing != nil {
		mode = existing.Mode().Perm()
	}
	temporary := filepath.Join(filepath.Dir(f.path), ".strata-"+rand.Text()[:12]+".tmp")
	temporaries.Store(temporary, true)
	f.handle, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return err
}

func (s *Set) checkUnique(f *File) error {
	if slices.ContainsFunc(s.files, func(other *File) bool { return other.temporary && other.path == f.path }) {
		return errors.New("two outputs have that name")
	}
	return nil
}

// realPath returns the one name of a file, which need not exist yet.
func realPath(name string) (string, error) {
	path, err := filepath.EvalSymlinks(name)
	if err != nil {
		dir, base := filepath.Split(name)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", err
		}
		path = filepath.Join(dir, base)
	}
	return filepath.Abs(path)
}

// IsRegular reports that the file is not a device or a pipe, so that another can stand beside it.
func (f *File) IsRegular() bool { return f.temporary }

// Name returns the file's name without any secret of a URL. That of a nil file is empty.
func (f *File) Name() string {
	if f == nil {
		return ""
	}
	return f.name
}

// rawFile names the result, not its temporary file, in errors.
type rawFile struct{ file *File }

func (r rawFile) Write(p []byte) (int, error) {
	count, err := r.file.handle.Write(p)
	return count, r.file.explain(err)
}

func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		err = pathError.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.name, err)
}

func (f *File) finish(durable bool) error {
	if err := f.Flush(); err != nil {
		return err
	}
	if f.compressor != nil {
		if err := f.compressor.Close(); err != nil {
			return err
		}
	}
	if durable && f.temporary {
		if err := f.handle.Sync(); err != nil {
			return f.explain(err)
		}
	}
	return f.explain(f.handle.Close())
}

// Commit completes the files and gives them their names, the first created last. Those of
// [Set.Replace] go before all others.
func (s *Set) Commit(ctx context.Context) error {
	if len(s.files) == 0 {
		return nil
	}
	defer s.Discard()
	for _, f := range s.files {
		if err := f.finish(s.Durable); err != nil {
			return err
		}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for _, areReplaced := range []bool{true, false} {
		for _, f := range slices.Backward(s.files) {
			if (f.version != store.AnyVersion) != areReplaced {
				continue
			}
			if err := f.publish(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// CommitOnly is [Set.Commit] for one of the files, which may be nil.
func (s *Set) CommitOnly(ctx context.Context, f *File) error {
	at := slices.Index(s.files, f)
	if at < 0 {
		return nil
	}
	s.files = slices.Delete(s.files, at, at+1)
	only := Set{Durable: s.Durable, files: []*File{f}}
	return only.Commit(ctx)
}

// Discard removes what has not been committed.
func (s *Set) Discard() {
	for _, f := range s.files {
		if _ = f.handle.Close(); f.temporary {
			_ = os.Remove(f.handle.Name())
			temporaries.Delete(f.handle.Name())
		}
	}
	s.files = nil
}
