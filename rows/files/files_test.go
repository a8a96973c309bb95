package files_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/rows/csv"
	"example.com/strata/rows/files"
	"example.com/strata/rows/jsonl"
)

func open(t *testing.T, paths ...string) *files.Table {
	t.Helper()
	source, err := files.Open(t.Context(), paths, table.Options{}, jsonl.Open, csv.Open)
	testkit.Check(t, err)
	t.Cleanup(source.Close)
	return source
}

func checkLines(t *testing.T, source table.Source, want []string) {
	t.Helper()
	got, err := typed.Lines(t.Context(), source)
	testkit.Check(t, err)
	typed.SameLines(t, got, want)
}

// writeFiles writes files of one row and one size each, and returns their paths and rows.
func writeFiles(t *testing.T, count int) (paths, lines []string) {
	dir := t.TempDir()
	for i := range count {
		paths, lines = append(paths, filepath.Join(dir, fmt.Sprintf("%04d.csv", i))), append(lines, fmt.Sprintf("k%04d,1", i))
		testkit.Check(t, os.WriteFile(paths[i], []byte("k,v\n"+lines[i]+"\n"), 0o600))
	}
	return paths, lines
}

func TestAFileNamedTwiceIsReadOnce(t *testing.T) {
	typed.ForSeeds(t, 20, func(t *testing.T, random *rand.Rand) {
		paths, lines := writeFiles(t, 4)
		links := t.TempDir()
		var names, want []string
		for i := range 8 {
			file, link := random.IntN(len(paths)), filepath.Join(links, fmt.Sprint(i))
			name := paths[file]
			switch random.IntN(4) {
			case 0:
				testkit.Check(t, os.Symlink(name, link))
				name = link
			case 1:
				testkit.Check(t, os.Link(name, link))
				name = link
			case 2:
				name = strings.TrimSuffix(name, "csv") + "*"
			}
			if names = append(names, name); !slices.Contains(want, lines[file]) {
				want = append(want, lines[file])
			}
		}
		checkLines(t, open(t, names...), want)
	})
}

func TestPackedInputsReadAsPlainOnes(t *testing.T) {
	const text = "k,v\na,1\n"
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(text))
	testkit.Check(t, writer.Close())
	packer, err := zstd.NewWriter(nil)
	testkit.Check(t, err)
	var paths []string
	for _, data := range []string{text, zipped.String(), string(packer.EncodeAll([]byte(text), nil))} {
		source, err := files.Read(t.Context(), iotest.OneByteReader(strings.NewReader(data)), table.Options{}, csv.Open)
		testkit.Check(t, err)
		checkLines(t, source, []string{"a,1"})
		source.Close()
		paths = append(paths, testkit.File(t, "in", data))
	}
	checkLines(t, open(t, paths...), []string{"a,1", "a,1", "a,1"})
	_, err = files.Read(t.Context(), strings.NewReader(zipped.String()[:zipped.Len()-3]), table.Options{}, csv.Open)
	testkit.Fails(t, err, "cut short")
}

func TestAFileThatChangesIsRefused(t *testing.T) {
	// So many files are not kept open.
	for _, count := range []int{1, 200} {
		for _, now := range []string{"k,v\n", "k,v\nk0000,1\nb,2\n"} {
			paths, _ := writeFiles(t, count)
			source := open(t, paths...)
			testkit.Check(t, os.WriteFile(paths[0], []byte(now), 0o600))
			if _, err := typed.Lines(t.Context(), source); !errors.Is(err, table.ErrChanged) {
				t.Errorf("one of %d files becomes %q, and the error is %v", count, now, err)
			}
		}
	}
}

func TestRefusalsNameTheFile(t *testing.T) {
	first, dir := testkit.File(t, "first", "k,v\na,1\n"), t.TempDir()
	for second, want := range map[string]string{
		dir:                                 "the folder has no files",
		filepath.Join(dir, "*.csv"):         "no file matches",
		testkit.File(t, "in", `{"k":1}`):    "the files before it are csv",
		testkit.File(t, "in", "x,y\na,1\n"): `it lacks the column "k"`,
	} {
		_, err := files.Open(t.Context(), []string{first, second}, table.Options{}, jsonl.Open, csv.Open)
		testkit.Fails(t, err, second, want)
	}
}
