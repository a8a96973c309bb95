// Package broker runs the embedded Kafka broker, franz-go's kfake, with its data on disk.
package broker

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/twmb/franz-go/pkg/kfake"

	"example.com/strata/internal/cli"
)

// segmentBytes is small, since kfake starts by reading one whole segment of each partition at once.
const segmentBytes = 8 << 20

// A Broker is a running broker.
type Broker struct {
	cluster *kfake.Cluster
	lock    *flock.Flock
	guard   *diskGuard
}

// Start serves the topics in dir at a loopback address. Port 0 picks a free one.
func Start(address, dir string) (*Broker, error) {
	resolved, err := cli.ListenAddress(address)
	if err != nil {
		return nil, err
	}
	if !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address; the embedded broker has no access control, so use Apache Kafka to serve other machines", address)
	}
	return start(dir, func() (net.Listener, error) { return net.ListenTCP("tcp", resolved) })
}

func start(dir string, listen func() (net.Listener, error)) (_ *Broker, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// kfake takes no lock, and two brokers on one directory overwrite each other's logs.
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another broker is using %s; stop it, or choose another -dir", dir)
	}
	defer func() {
		if err != nil {
			_ = lock.Unlock()
		}
	}()
	data, guard := filepath.Join(dir, "data"), newDiskGuard()
	if err := recoverData(data, guard); err != nil {
		return nil, err
	}
	listener, err := listen()
	if err != nil {
		return nil, fmt.Errorf("%w; if that is your Kafka, use it, or else choose another -listen", err)
	}
	ready := make(chan struct{})
	defer close(ready)
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1), kfake.DefaultNumPartitions(1), kfake.AllowAutoTopicCreation(),
		kfake.DataDir(data), kfake.SyncWrites(), kfake.WithLogger(guard),
		kfake.BrokerConfigs(map[string]string{"log.retention.ms": "-1", "log.segment.bytes": fmt.Sprint(segmentBytes)}),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return gated{listener, ready}, nil }),
	)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	guard.watch(cluster)
	return &Broker{cluster, lock, guard}, nil
}

// gated keeps clients waiting until the guard is in place.
type gated struct {
	net.Listener
	ready <-chan struct{}
}

func (g gated) Accept() (net.Conn, error) {
	<-g.ready
	return g.Listener.Accept()
}

// Address returns where the broker listens.
func (b *Broker) Address() string { return b.cluster.ListenAddrs()[0] }

// Close saves the broker's state and frees its directory.
func (b *Broker) Close() {
	b.cluster.Close()
	_ = b.lock.Unlock()
}
