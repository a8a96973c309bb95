package statefile_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/cli/statefile"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// update adds the files of the working folder to a state there, in small pieces, and prints its rows.
func update(t *testing.T) testkit.Result {
	return clitest.Run(t, &urfave.Command{Name: "update", Flags: cli.WithWorkers(), Action: cli.Action(func(job *cli.Job) error {
		file, err := statefile.Open(job, "state")
		if err != nil {
			return err
		}
		if file.State == nil {
			file.State = &stratify.State{Spec: stratify.Spec{Keys: []string{"k"}, Aggregates: []stratify.Aggregate{{Column: "v"}}}, Budget: stratify.Budget{Rows: 10}}
		}
		options := rows.Options{SplitBytes: 1000, Rules: rows.Rules{MaxRowBytes: 1000}}
		entries, err := job.ListFiles([]string{"."}, options)
		if err != nil {
			return err
		}
		u := statefile.Update{Job: job, File: file, Options: options, Add: func(input stratify.Input) (*stratify.Added, error) {
			return file.Add(job.Ctx(), input, stratify.Run{})
		}}
		if _, err := u.Run(entries); err != nil {
			return err
		}
		seen, _ := file.Rows()
		fmt.Fprint(job.App.Writer, seen)
		return file.Save()
	})}, "")
}

func expect(t *testing.T, count int, phrases ...string) {
	t.Helper()
	if got := update(t).OK(t, phrases...).Out; got != fmt.Sprint(count) {
		t.Errorf("the state has %s rows, and not %d", got, count)
	}
}

func write(t *testing.T, name, text string) {
	if strings.HasSuffix(name, ".gz") {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write([]byte(text))
		testkit.Check(t, w.Close())
		text = packed.String()
	}
	testkit.Check(t, os.MkdirAll(filepath.Dir(name), 0o700))
	testkit.Check(t, os.WriteFile(name, []byte(text), 0o600))
}

func day(number, count int) string {
	text := []byte("k,v,day\n")
	for i := range count {
		text = fmt.Appendf(text, "k%d,%d,%d\n", i%3, i*7%100, number)
	}
	return string(text)
}

func TestNothingIsAddedTwice(t *testing.T) {
	for _, count := range []int{2, 60_000} {
		t.Chdir(t.TempDir())
		write(t, "a.csv", day(1, count))
		write(t, "empty.csv", "A report\n\nk,v,day\n")
		expect(t, count)
		expect(t, count, "Passed over 2 files")
		write(t, "a.csv", day(1, count))
		write(t, "b.csv.gz", day(2, count))
		write(t, "copy of b.csv", day(2, count))
		expect(t, 2*count, "same rows as were added from b.csv.gz")
		testkit.Check(t, os.Rename("a.csv", "old.csv"))
		write(t, "a.csv", day(3, count))
		write(t, "empty.csv", "A report\n\n"+day(4, count))
		expect(t, 4*count, "Passed over old.csv")
		testkit.Check(t, os.Remove("old.csv"))
		write(t, "old.csv.gz", day(1, count))
		expect(t, 4*count, "Passed over old.csv.gz")
	}
}

func TestAChangedFileIsRefusedAndNothingIsSaved(t *testing.T) {
	for _, count := range []int{2, 60_000} {
		first := day(1, count)
		for _, c := range []struct{ name, text, want string }{
			{"a.csv", day(2, count), "has changed"}, {"a.csv", first + "k1,5,1\n", "has changed"}, {"a.csv", first[:len(first)-2] + "9\n", "has changed"},
			{"a.csv", "", "has changed"}, {"b.csv", first + "k1,5,1\n", "begins with the rows"}, {"b.gz", first + "k1,5,1\n", "begins with the rows"},
		} {
			t.Chdir(t.TempDir())
			write(t, "a.csv", first)
			expect(t, count)
			before := testkit.Read(t, "state")
			write(t, "0.csv", day(0, 5))
			write(t, c.name, c.text)
			update(t).Refused(t, cli.Failed, c.name, c.want, "delete state")
			if testkit.Read(t, "state") != before {
				t.Error("the state has changed")
			}
		}
	}
}

func TestRotationMayDropTheOldestLog(t *testing.T) {
	t.Chdir(t.TempDir())
	for today := range 5 {
		for age := range min(today+1, 3) {
			write(t, fmt.Sprint("log.", age), day(today-age, 5+today-age))
		}
		expect(t, 5*(today+1)+today*(today+1)/2)
	}
}

func TestACutOrCorrectedCopyIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.csv", day(1, 2000))
	expect(t, 2000)
	for _, text := range []string{day(1, 511), day(1, 1000), day(1, 1000) + "k1,5,2\n"} {
		write(t, "b.csv", text)
		update(t).Refused(t, cli.Failed, "begins with the rows that were added from a.csv")
	}
}

func TestTheSameRowsUnderAnotherPartitionAreNew(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "shop=1/part.csv", day(1, 5))
	expect(t, 5)
	write(t, "shop=2/part.csv", day(1, 5))
	expect(t, 10)
}

func TestAnUnlabelledTotalOfALongStreamIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.gz", day(1, 60_000)+fmt.Sprintf("k9,%d,1\n", 600*4950))
	update(t).Refused(t, cli.Failed, "2970000", "-totals keep")
}

func TestASecondWriterIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.csv", day(1, 5))
	clitest.Run(t, &urfave.Command{Name: "first", Action: cli.Action(func(job *cli.Job) error {
		_, err := statefile.Open(job, "state")
		update(t).Refused(t, cli.Failed, "another strata is using state")
		return err
	})}, "").OK(t)
	expect(t, 5)
}
