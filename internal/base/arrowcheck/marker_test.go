package arrowcheck

import (
	"bytes"
	"io"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
)

func TestAStreamNeedsItsMarker(t *testing.T) {
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(nil, nil))).Close(); err != nil {
		t.Fatal(err)
	}
	section := io.NewSectionReader(bytes.NewReader(stream.Bytes()), 0, int64(stream.Len()))
	if err := Stream(section); err != nil {
		t.Fatal(err)
	}
	stream.Bytes()[3] = 0x56
	if Stream(section) == nil {
		t.Error("a length of a gigabyte passes")
	}
}
