package output_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"example.com/strata/internal/output"
	"example.com/strata/internal/testkit"
)

func write(t *testing.T, set *output.Set, name, text string) {
	t.Helper()
	file, err := set.Create(name)
	testkit.Check(t, err)
	_, err = file.WriteString(text)
	testkit.Check(t, err)
}

func checkNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testkit.Check(t, err)
	if !slices.EqualFunc(entries, want, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("the folder has %v, want %v", entries, want)
	}
}

func TestFilesAppearOnlyWhenCommitted(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for name, abandon := range map[string]func(*output.Set){
		"discarded": (*output.Set).Discard,
		"exiting":   func(*output.Set) { output.RemoveTemporaries() },
		"interrupted": func(set *output.Set) {
			if err := set.Commit(interrupted); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		},
	} {
		old := testkit.File(t, "a", "old")
		dir, text := filepath.Dir(old), strings.Repeat("new", 100_000)
		var abandoned output.Set
		write(t, &abandoned, old, text)
		write(t, &abandoned, dir+"/b", text)
		abandon(&abandoned)
		checkNames(t, dir, "a")
		if testkit.Read(t, old) != "old" {
			t.Errorf("%s: the old file has changed", name)
		}
		set := output.Set{Durable: true}
		write(t, &set, old, text)
		write(t, &set, dir+"/b", "b")
		testkit.Check(t, set.Commit(t.Context()))
		checkNames(t, dir, "a", "b")
		if testkit.Read(t, old) != text {
			t.Errorf("%s: the new file is not whole", name)
		}
	}
}

func TestAnInputIsProtectedUnderAnyName(t *testing.T) {
	input := testkit.File(t, "in", "rows")
	testkit.Check(t, errors.Join(os.Symlink(input, input+".soft"), os.Link(input, input+".hard")))
	for _, name := range []string{input, input + ".soft", input + ".hard"} {
		var before, after output.Set
		testkit.Check(t, before.Protect(input))
		_, err := before.Create(name)
		testkit.Fails(t, err, "is an input")
		write(t, &after, name, "")
		testkit.Fails(t, after.Protect(input), "is an input")
		after.Discard()
	}
}

func TestAReplacedFileKeepsItsLinkAndItsMode(t *testing.T) {
	target := testkit.File(t, "private", "old")
	testkit.Check(t, os.Symlink(target, target+".link"))
	var set output.Set
	write(t, &set, target+".link", "new")
	testkit.Check(t, set.Commit(t.Context()))
	info, err := os.Stat(target)
	testkit.Check(t, err)
	if testkit.Read(t, target) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the target has %q and the mode %v", testkit.Read(t, target), info.Mode())
	}
}

func TestTwoOutputsCannotShareAFile(t *testing.T) {
	dir, link := t.TempDir(), t.TempDir()+"/link"
	testkit.Check(t, os.Symlink(dir, link))
	for _, other := range []string{dir + "/a", dir + "/./a", link + "/a"} {
		var set output.Set
		write(t, &set, dir+"/a", "")
		_, err := set.Create(other)
		testkit.Fails(t, err, "two outputs")
		set.Discard()
	}
}

func TestAnErrorNamesTheResult(t *testing.T) {
	dir := t.TempDir()
	for name, cause := range map[string]string{dir + "/no/a": "no such file", dir: "is a directory"} {
		_, err := new(output.Set).Create(name)
		testkit.Fails(t, err, "cannot write "+name+": "+cause)
	}
}

func TestTheExtensionAsksForCompression(t *testing.T) {
	for extension, open := range map[string]func(io.Reader) (io.Reader, error){
		".gz":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		".zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	} {
		var set output.Set
		name, text := t.TempDir()+"/a.csv"+extension, strings.Repeat("row\n", 50_000)
		write(t, &set, name, text)
		testkit.Check(t, set.Commit(t.Context()))
		reader, err := open(strings.NewReader(testkit.Read(t, name)))
		testkit.Check(t, err)
		if got, err := io.ReadAll(reader); err != nil || string(got) != text {
			t.Errorf("%s: %d bytes, and %v", extension, len(got), err)
		}
	}
}

func TestAnOpenFileIsAppendedToAndNotReplaced(t *testing.T) {
	log, err := os.OpenFile(testkit.File(t, "log", "earlier\n"), os.O_WRONLY|os.O_APPEND, 0)
	testkit.Check(t, err)
	defer log.Close()
	name := fmt.Sprint("/dev/fd/", log.Fd())
	if _, err := os.Stat(name); err != nil {
		t.Skip("no /dev/fd")
	}
	var set output.Set
	write(t, &set, name, "now\n")
	testkit.Check(t, set.Commit(t.Context()))
	testkit.Contains(t, testkit.Read(t, log.Name()), "earlier\nnow\n")
}
