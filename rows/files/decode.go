package files

import (
	"bufio"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// binaryMagics are the first bytes of the formats that are not text.
var binaryMagics = []string{"PAR1\x15", "ARROW1\x00", "\xff\xff\xff\xff", "Obj\x01"}

// neverRecoded also has those of UTF-8 with a byte order mark.
var neverRecoded = append([]string{"\xef\xbb\xbf"}, binaryMagics...)

func hasMagic(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic))
	return string(start) == magic
}

// decode undoes compression and converts text to UTF-8.
func decode(r *bufio.Reader, encodingName string) (_ io.Reader, release func(), _ error) {
	release = func() {}
	if hasMagic(r, gzipMagic) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, nil, err
		}
		r = bufio.NewReader(unzipped)
	} else if hasMagic(r, zstdMagic) {
		unzipped, err := zstd.NewReader(r)
		if err != nil {
			return nil, nil, err
		}
		r, release = bufio.NewReader(unzipped), unzipped.Close
	}
	text, err := encodingNamed(encodingName)
	if err != nil {
		release()
		return nil, nil, err
	}
	if !needsRecoding(r, text) {
		return r, release, nil
	}
	return transform.NewReader(r, unicode.BOMOverride(text.NewDecoder())), release, nil
}

func needsRecoding(r *bufio.Reader, text encoding.Encoding) bool {
	if slices.ContainsFunc(neverRecoded, func(magic string) bool { return hasMagic(r, magic) }) {
		return false
	}
	return text != unicode.UTF8 || hasMagic(r, "\xff\xfe") || hasMagic(r, "\xfe\xff")
}

// isPlain reports that there is nothing to decode.
func isPlain(r *bufio.Reader, encodingName string) bool {
	text, err := encodingNamed(encodingName)
	return err == nil && !hasMagic(r, gzipMagic) && !hasMagic(r, zstdMagic) && !needsRecoding(r, text)
}
