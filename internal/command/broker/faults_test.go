package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

func started(t *testing.T, dir string) *Broker {
	t.Helper()
	b, err := Start("127.0.0.1:0", dir)
	testkit.Check(t, err)
	t.Cleanup(b.Close)
	return b
}

// crashImage returns what kill -9 would leave of a broker's directory now.
func crashImage(t *testing.T, dir string) string {
	for {
		image := t.TempDir()
		// A file may be renamed while it is copied.
		if err := os.CopyFS(image, os.DirFS(dir)); !errors.Is(err, fs.ErrNotExist) {
			testkit.Check(t, err)
			return image
		}
	}
}

func TestABatchIsKnownAgainAfterACrash(t *testing.T) {
	dir := t.TempDir()
	first := started(t, dir)
	var sent *kmsg.ProduceRequest
	first.cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		sent = request.(*kmsg.ProduceRequest)
		return nil, nil, false
	})
	cluster := kafkatest.At(t, first.Address())
	cluster.Create("t", 1)
	producer := cluster.Client()
	for i := range 7 {
		cluster.Produce(producer, "t", 0, fmt.Sprint(i))
	}
	image := crashImage(t, dir)
	segment, err := os.OpenFile(filepath.Join(image, "data/partitions/t-0/0.dat"), os.O_APPEND|os.O_WRONLY, 0)
	testkit.Check(t, err)
	torn := sent.Topics[0].Partitions[0].Records
	_, err = segment.Write(torn[:len(torn)-1])
	testkit.Check(t, err)
	testkit.Check(t, segment.Close())

	second := kafkatest.At(t, started(t, image).Address())
	sent.Topics[0].Topic = "t"
	response, err := sent.RequestWith(t.Context(), second.Client())
	if testkit.Check(t, err); response.Topics[0].Partitions[0].ErrorCode != 0 {
		t.Errorf("%+v", response)
	}
	second.Produce(second.Client(), "t", 0, "7")
	if got := clitest.Run(t, cat.Command(), "t -ip "+second.Address).OK(t).Out; got != "0\n1\n2\n3\n4\n5\n6\n7\n" {
		t.Errorf("got %q", got)
	}
}

func TestAnOpenTransactionIsAbortedByACrash(t *testing.T) {
	dir := t.TempDir()
	cluster := kafkatest.At(t, started(t, dir).Address())
	cluster.Create("t", 1)
	producer := cluster.Client(kgo.TransactionalID("id"))
	testkit.Check(t, producer.BeginTransaction())
	cluster.Produce(producer, "t", 0, "uncommitted")
	cluster.Produce(cluster.Client(), "t", 0, "plain")
	second := started(t, crashImage(t, dir))
	if got := clitest.Run(t, cat.Command(), "t -ip "+second.Address()).OK(t).Out; got != "plain\n" {
		t.Errorf("got %q", got)
	}
}

func TestAFullDiskFailsALoadUntilThereIsRoom(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /dev/full")
	}
	dir, input := t.TempDir(), testkit.File(t, "a.csv", "k,v\na,1\n")
	first := started(t, dir)
	full := filepath.Join(dir, "data/partitions/t-0/0.idx")
	testkit.Check(t, os.MkdirAll(filepath.Dir(full), 0o700))
	testkit.Check(t, os.Symlink("/dev/full", full))
	clitest.Run(t, csvload.Command(), "-topic t -windows-time 3 -ip "+first.Address(), input).Refused(t, cli.Failed, "no space left", "restart")
	testkit.Check(t, os.Remove(full))
	first.Close()
	second := started(t, dir)
	clitest.Run(t, csvload.Command(), "-topic t -ip "+second.Address(), input).OK(t, "Loaded 1 row")
	if got := clitest.Run(t, cat.Command(), "t -ip "+second.Address()).OK(t).Out; got != "a,1\n" {
		t.Errorf("got %q", got)
	}
}

func TestARestartHoldsOneSmallSegmentAtATime(t *testing.T) {
	dir := t.TempDir()
	input := testkit.File(t, "a.csv", "k,v\n"+strings.Repeat(strings.Repeat("x", 9997)+",1\n", 2000))
	clitest.Run(t, csvload.Command(), "-topic t -ip "+started(t, dir).Address(), input).OK(t)
	image := crashImage(t, dir)
	started(t, image)
	// With a snapshot that lists them all, kfake lets go of each segment once it has read it.
	segments, err := filepath.Glob(filepath.Join(image, "data/partitions/t-0/*.dat"))
	testkit.Check(t, err)
	snapshot, _ := os.ReadFile(filepath.Join(image, "data/partitions/t-0/snapshot.json"))
	if len(segments) < 3 || strings.Count(string(snapshot), "base_offset") != len(segments) {
		t.Errorf("%d segments, and the snapshot %q", len(segments), snapshot)
	}
}
