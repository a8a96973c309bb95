package files

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/base/table"
)

// A Content is an entry that is to be read once, and told from others by what it holds. What must
// be decoded goes through memory, and not through a temporary file. It must be closed.
type Content struct {
	// Entry can be given to [OpenEntries], unless the content is long.
	Entry
	// Head is the first lines of text. For other formats it is the first and last bytes, and the size.
	Head   []byte
	IsText bool

	// stream has given the bytes of piece so far, and is nil once it has ended. Both it and hash are
	// nil for a file that is read in place.
	stream  io.Reader
	piece   []byte
	hasMore bool
	hash    *xxh3.Hasher
	copied  spool
	closers []func()
}

// headBytes is about the size of a head, if the rows are not very long.
const headBytes = 128 << 10

// Examine reads the start of an entry.
func Examine(ctx context.Context, entry Entry, options table.Options) (*Content, error) {
	c := &Content{Entry: entry}
	if err := c.examine(ctx, options); err != nil {
		c.Close()
		return nil, fmt.Errorf("%s: %w", entry.label(), err)
	}
	return c, nil
}

func (c *Content) examine(ctx context.Context, options table.Options) error {
	if !c.IsStream {
		readAt := func(buffer []byte, offset int64) error { return c.ReadAt(ctx, buffer, offset) }
		if err := c.readHead(c.Size, readAt); err != nil || isPlain(bufio.NewReader(bytes.NewReader(c.Head)), options.Encoding) {
			return err
		}
	}
	if err := c.openStream(ctx, options); err != nil {
		return err
	}
	data, size := io.ReaderAt(bytes.NewReader(c.piece)), int64(len(c.piece))
	if c.hasMore && !canCut(c.piece, options) {
		whole, err := c.copied.add(ctx, io.MultiReader(bytes.NewReader(c.piece), c.stream))
		if err != nil {
			return err
		}
		data, size, c.piece, c.hasMore = whole, whole.Size(), nil, false
	}
	if !c.hasMore {
		c.closeStream() // Thousands of small files may wait to be read together.
	}
	c.decoded = &File{Name: c.label(), Size: size, data: data}
	return c.readHead(size, func(buffer []byte, offset int64) error {
		_, err := c.decoded.ReadAt(buffer, offset)
		return err
	})
}

func (c *Content) openStream(ctx context.Context, options table.Options) error {
	raw, err := c.Open(ctx)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, func() { _ = raw.Close() })
	decoded, release, err := decode(bufio.NewReaderSize(raw, sniffBytes), options.Encoding)
	if err != nil {
		return err
	}
	c.closers, c.hash = append(c.closers, release), xxh3.New()
	c.stream = io.TeeReader(decoded, c.hash)
	c.piece, c.hasMore, err = readUpTo(ctx, c.stream, nil, pieceBytes(options)+overlapBytes(options))
	return err
}

// readUpTo appends to a buffer until it has so many bytes, and reports whether the stream goes on.
func readUpTo(ctx context.Context, stream io.Reader, buffer []byte, size int) (_ []byte, hasMore bool, err error) {
	const step = 1 << 20
	for len(buffer) < size && err == nil && ctx.Err() == nil {
		if len(buffer) == cap(buffer) {
			buffer = append(make([]byte, 0, min(max(4*len(buffer), headBytes), size)), buffer...)
		}
		var count int
		count, err = fill(buffer[len(buffer):min(len(buffer)+step, cap(buffer), size)], stream)
		buffer = buffer[:len(buffer)+count]
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, false, errCutShort
	case errors.Is(err, io.EOF):
		return buffer, false, nil
	case err != nil:
		return nil, false, err
	}
	return buffer, true, context.Cause(ctx)
}

func isText(start []byte) bool {
	return !slices.ContainsFunc(binaryMagics, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) })
}

func (c *Content) readHead(size int64, readAt func(buffer []byte, offset int64) error) error {
	// A head must have rows, however long the header is.
	const longest = 32 << 20
	for length := int64(headBytes); ; length *= 4 {
		c.Head = make([]byte, min(length, size))
		if size == 0 {
			c.IsText = true
			return nil
		}
		if err := readAt(c.Head, 0); err != nil {
			return err
		}
		if c.IsText = isText(c.Head); !c.IsText {
			end := make([]byte, len(c.Head))
			err := readAt(end, size-int64(len(end)))
			c.Head = binary.LittleEndian.AppendUint64(append(c.Head, end...), uint64(size))
			return err
		}
		if length >= size || length >= longest {
			return nil
		}
		if bytes.ContainsAny(c.Head[:length/2], "\r\n") {
			c.Head = c.Head[:bytes.LastIndexAny(c.Head, "\r\n")+1]
			return nil
		}
	}
}

// Label names the content for people.
func (c *Content) Label() string { return c.label() }

// IsLong reports that the content can only be read by [Content.EachPiece].
func (c *Content) IsLong() bool { return c.hasMore }

// Memory returns how many bytes the content holds.
func (c *Content) Memory() int { return cap(c.piece) }

// Digest returns a text that is the same for the same decoded bytes. It reads a long content to its
// end. An object that is read in place is not downloaded for it, and goes by its version.
func (c *Content) Digest(ctx context.Context) (string, error) {
	stream, hash := c.stream, c.hash
	switch {
	case hash == nil && store.IsURL(c.Name):
		return c.Version, nil
	case hash == nil:
		raw, err := c.Open(ctx)
		if err != nil {
			return "", fmt.Errorf("%s: %w", c.label(), err)
		}
		defer raw.Close() //nolint:errcheck // It was only read.
		hash = xxh3.New()
		stream = io.TeeReader(raw, hash)
	case !c.hasMore:
		stream = nil
	}
	var buffer []byte
	for hasMore := stream != nil; hasMore; {
		var err error
		if buffer, hasMore, err = readUpTo(ctx, stream, buffer[:0], headBytes); err != nil {
			return "", fmt.Errorf("%s: %w", c.label(), err)
		}
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), nil
}

// Close releases the stream and its memory.
func (c *Content) Close() {
	c.closeStream()
	c.copied.close()
	c.piece, c.decoded = nil, nil
}

func (c *Content) closeStream() {
	for _, release := range slices.Backward(c.closers) {
		release()
	}
	c.closers, c.stream = nil, nil
}
