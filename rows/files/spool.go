package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A spool is a temporary file with decoded copies of streams, one after another. They can then be
// read twice and in parallel. The zero value is empty.
type spool struct {
	handle *os.File
	size   int64
}

var errCutShort = errors.New("the compressed data is cut short")

// add copies a stream to the end of the spool.
func (s *spool) add(ctx context.Context, stream io.Reader) (_ *io.SectionReader, err error) {
	if s.handle == nil {
		if s.handle, err = os.CreateTemp("", "strata-*"); err != nil {
			return nil, fmt.Errorf("making a temporary copy: %w", err)
		}
		// Unlinked now, it cannot outlive even a killed process. Windows refuses; see close.
		_ = os.Remove(s.handle.Name())
	}
	begin := s.size
	err = s.copy(ctx, stream)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return io.NewSectionReader(s.handle, begin, s.size-begin), err
}

type buffer = [1 << 20]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// copy decodes into one buffer while it writes another.
func (s *spool) copy(ctx context.Context, stream io.Reader) error {
	filling, writing := buffers.Get().(*buffer), buffers.Get().(*buffer)
	defer buffers.Put(filling)
	defer buffers.Put(writing)
	var writer errgroup.Group
	for {
		size, readErr := fill(filling[:], stream)
		if err := writer.Wait(); err != nil {
			return fmt.Errorf("making a temporary copy (TMPDIR says where): %w", err)
		}
		if size == 0 && errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil && !errors.Is(readErr, io.EOF) || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), readErr)
		}
		filling, writing = writing, filling
		data, offset := writing[:size], s.size
		s.size += int64(size)
		writer.Go(func() error {
			_, err := s.handle.WriteAt(data, offset)
			return err
		})
		if readErr != nil {
			stream = bytes.NewReader(nil) // A terminal would be read again.
		}
	}
}

// fill is not [io.ReadFull], which reports a short stream as it does one that was cut.
func fill(buffer []byte, stream io.Reader) (size int, err error) {
	for size < len(buffer) && err == nil {
		var count int
		count, err = stream.Read(buffer[size:])
		size += count
	}
	return size, err
}

func (s *spool) close() {
	if s.handle != nil {
		_ = s.handle.Close()
		_ = os.Remove(s.handle.Name())
	}
}
