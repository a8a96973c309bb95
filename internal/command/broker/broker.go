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

// A Broker is a running broker.
type Broker struct {
	cluster *kfake.Cluster
	lock    *flock.Flock
}

// Start serves the topics in dir at a loopback address. Port 0 picks a free one.
func Start(address, dir string) (_ *Broker, err error) {
	resolved, err := cli.ListenAddress(address)
	if err != nil {
		return nil, err
	}
	if !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address; the embedded broker has no access control, so use Apache Kafka to serve other machines", address)
	}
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
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w; if that is your Kafka, use it, or else choose another -listen", err)
	}
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1), kfake.DefaultNumPartitions(1), kfake.AllowAutoTopicCreation(),
		kfake.DataDir(filepath.Join(dir, "data")), kfake.SyncWrites(),
		kfake.BrokerConfigs(map[string]string{"log.retention.ms": "-1"}),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }),
	)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	return &Broker{cluster, lock}, nil
}

// Address returns where the broker listens.
func (b *Broker) Address() string { return b.cluster.ListenAddrs()[0] }

// Close saves the broker's state and frees its directory.
func (b *Broker) Close() {
	b.cluster.Close()
	_ = b.lock.Unlock()
}
