package broker

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/kafkatest/schedule"
	"example.com/strata/internal/testkit"
)

// A victim is a broker behind a proxy, which can crash and come back at the same address.
type victim struct {
	t       *testing.T
	proxy   *kafkatest.Proxy
	front   net.Listener
	dir     string
	broker  *Broker
	cluster *kafkatest.Cluster
}

func (v *victim) start() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(v.t, err)
	v.broker, err = start(v.dir, func() (net.Listener, error) { return kafkatest.Disguise(listener, v.front.Addr()), nil })
	testkit.Check(v.t, err)
	v.proxy.Redirect(v.front, listener.Addr().String())
	v.cluster.Fake = v.broker.cluster
}

func (v *victim) crash(string) {
	image := crashImage(v.t, v.dir)
	v.broker.Close()
	// The image takes the directory's place, which is removed only after the broker has stopped.
	testkit.Check(v.t, os.RemoveAll(v.dir))
	testkit.Check(v.t, os.Rename(image, v.dir))
	v.start()
}

// fillDisk makes each write to a topic fail. Making room needs a restart, as it does for users.
func (v *victim) fillDisk(topic string) (makeRoom func()) {
	v.broker.Close()
	var links []string
	for partition := range 3 {
		dir := filepath.Join(v.dir, "data", "partitions", fmt.Sprint(topic, "-", partition))
		testkit.Check(v.t, os.MkdirAll(dir, 0o700))
		bases, err := listSegments(dir)
		testkit.Check(v.t, err)
		if len(bases) == 0 {
			links = append(links, filepath.Join(dir, "0.idx"))
		} else {
			links = append(links, filepath.Join(dir, fmt.Sprint(bases[len(bases)-1], ".idx")))
		}
	}
	v.start()
	for _, link := range links {
		_ = os.Rename(link, link+".kept")
		testkit.Check(v.t, os.Symlink("/dev/full", link))
	}
	return func() {
		v.broker.Close()
		for _, link := range links {
			testkit.Check(v.t, os.Remove(link))
			_ = os.Rename(link+".kept", link)
		}
		v.start()
	}
}

func TestSchedulesOnTheEmbeddedBroker(t *testing.T) {
	schedule.RunAll(t, true, func(t *testing.T, _ uint64) schedule.World {
		front, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Check(t, err)
		v := &victim{t: t, proxy: &kafkatest.Proxy{}, front: front, dir: t.TempDir(), cluster: kafkatest.At(t, front.Addr().String())}
		v.start()
		v.proxy.Serve(t, front, "")
		world := schedule.World{Cluster: v.cluster, Proxy: v.proxy, Proxied: []string{front.Addr().String()}, Upsets: map[string]func(string){"a crash": v.crash}}
		world.NeverExpires = true
		if runtime.GOOS == "linux" {
			world.FillDisk = v.fillDisk
		}
		t.Cleanup(func() { v.broker.Close() })
		return world
	})
}
