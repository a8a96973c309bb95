package arrow

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
)

// A Writer takes records of one schema. Close completes the data, and leaves the destination open.
type Writer interface {
	Write(record arrow.Record) error
	Close() error
}

// NewStreamWriter returns a writer of the stream format.
func NewStreamWriter(w io.Writer, schema *arrow.Schema) Writer {
	return ipc.NewWriter(w, ipc.WithSchema(schema))
}

// NewFileWriter returns a writer of the file format. It never seeks, so w may be a pipe.
func NewFileWriter(w io.Writer, schema *arrow.Schema) (Writer, error) {
	return ipc.NewFileWriter(&counter{w: w}, ipc.WithSchema(schema))
}

// A counter answers the one Seek that Arrow's writer makes, which asks where it is.
type counter struct {
	w       io.Writer
	written int64
}

func (c *counter) Write(data []byte) (int, error) {
	size, err := c.w.Write(data)
	c.written += int64(size)
	return size, err
}

func (c *counter) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return c.written, nil
}
