package output_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"example.com/strata/internal/output"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/storetest"
	"example.com/strata/rows/files"
	_ "example.com/strata/rows/remote"
)

// count adds one to the number in a file, and writes a second file beside it.
func count(t *testing.T, name, beside string) error {
	data, version, err := files.ReadWhole(t.Context(), name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var set output.Set
	defer set.Discard()
	file, err := set.Replace(name, version)
	if err != nil {
		return err
	}
	before, _ := strconv.Atoi(string(data))
	fmt.Fprint(file, before+1)
	if _, err := set.Create(beside); err != nil {
		return err
	}
	return set.Commit(t.Context())
}

func TestWritersOfOneFileLoseNoUpdate(t *testing.T) {
	const writers = 8
	fake := storetest.Start(t)
	for _, name := range []string{filepath.Join(t.TempDir(), "n"), "s3://lake/n", fake.URL + "/lake/m"} {
		var group sync.WaitGroup
		for writer := range writers {
			group.Go(func() {
				beside := fmt.Sprint(name, writer)
				err := count(t, name, beside)
				for ; errors.Is(err, output.ErrReplaced); err = count(t, name, beside) {
					if _, _, err := files.ReadWhole(t.Context(), beside); !errors.Is(err, fs.ErrNotExist) {
						t.Errorf("%s appeared although its set was refused: %v", beside, err)
					}
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if data, _, err := files.ReadWhole(t.Context(), name); string(data) != fmt.Sprint(writers) {
			t.Errorf("%s holds %q, %v", name, data, err)
		}
	}
}

func TestAnObjectAppearsOnlyOnCommit(t *testing.T) {
	fake := storetest.Start(t)
	fake.ThrottleEvery.Store(2)
	var set output.Set
	file, err := set.Create("s3://lake/a b/out.csv")
	testkit.Check(t, err)
	fmt.Fprint(file, "whole")
	testkit.Check(t, file.Flush())
	early := fake.Get("a b/out.csv")
	testkit.Check(t, set.Commit(t.Context()))
	if late := fake.Get("a b/out.csv"); early != nil || string(late) != "whole" {
		t.Errorf("the object is %q before, and %q after", early, late)
	}
}

func TestWrongURLsAreRefusedAtOnce(t *testing.T) {
	fake := storetest.Start(t)
	for name, want := range map[string]string{
		"s3://lake/in.csv":             "is an input",
		"s3://pond/out.csv":            "no such bucket",
		"s3://lake/out/":               "it is a folder",
		"gs://lake/out.csv":            "gs:// is not known",
		fake.URL + "/lake/a.csv?sig=1": "a.csv: the URL of an output cannot have a password or a query",
	} {
		var set output.Set
		testkit.Check(t, set.Protect("s3://lake/in.csv"))
		_, err := set.Create(name)
		testkit.Fails(t, err, want)
	}
}
