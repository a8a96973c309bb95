package kafkatest

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"

	"example.com/strata/internal/testkit"
)

// A Fault is what a proxy does to one request or response.
type Fault int

// The faults.
const (
	Cut     Fault = iota // send a part, then close the connection
	Stall                // send a part, then nothing more
	Corrupt              // flip one bit
)

// A Proxy forwards Kafka's frames between loopback ports, and damages some.
type Proxy struct {
	mutex    sync.Mutex
	random   *rand.Rand
	faults   []Fault
	rate     float64
	left     int
	injected int
	onRows   func()
}

// Schedule damages each frame with that probability, by one of the faults, at most so many times.
// It returns the number of faults since the last call.
func (p *Proxy) Schedule(seed uint64, rate float64, most int, faults ...Fault) (injected int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.random, p.rate, p.left, p.faults = rand.New(rand.NewPCG(seed, 0)), rate, most, faults
	injected, p.injected = p.injected, 0
	return injected
}

// OnRows calls action once, before the next large frame goes on: in the middle of a produce or a fetch.
func (p *Proxy) OnRows(action func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.onRows = action
}

// Serve forwards the listener's connections to target until the test ends.
func (p *Proxy) Serve(t *testing.T, listener net.Listener, target string) {
	t.Cleanup(func() { testkit.Check(t, listener.Close()) })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			broker, err := net.Dial("tcp", target)
			if err != nil {
				_ = client.Close()
				continue
			}
			go p.forward(client, broker)
			go p.forward(broker, client)
		}
	}()
}

func (p *Proxy) forward(from, to net.Conn) {
	defer func() { _, _ = from.Close(), to.Close() }()
	for {
		var size [4]byte
		if _, err := io.ReadFull(from, size[:]); err != nil {
			return
		}
		frame := append(size[:], make([]byte, binary.BigEndian.Uint32(size[:]))...)
		if _, err := io.ReadFull(from, frame[4:]); err != nil {
			return
		}
		frame, fault := p.damage(frame)
		if _, err := to.Write(frame); err != nil || fault == Cut {
			return
		}
		if fault == Stall {
			_, _ = io.Copy(io.Discard, from)
			return
		}
	}
}

func (p *Proxy) damage(frame []byte) ([]byte, Fault) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if action := p.onRows; action != nil && len(frame) > 200<<10 {
		p.onRows = nil
		action()
	}
	if p.left == 0 || p.random.Float64() >= p.rate {
		return frame, -1
	}
	p.left, p.injected = p.left-1, p.injected+1
	// Half of all faults hit the first bytes, where the fields without a checksum are.
	fault, at := p.faults[p.random.IntN(len(p.faults))], p.random.IntN(min(len(frame), []int{160, len(frame)}[p.random.IntN(2)]))
	if fault != Corrupt {
		return frame[:at], fault
	}
	// An address in metadata stays whole: damaged, it would lead the client off this machine.
	if host := bytes.LastIndex(frame[:min(len(frame), 400)], []byte("127.0.0.1")); host >= 0 && at < host+len("127.0.0.1")+4 {
		return frame[:at], Cut
	}
	if at == 4 || at == 5 {
		return frame[:at], Cut // the fake broker panics at a request of an unknown kind
	}
	frame[at] ^= 1 << p.random.IntN(8)
	return frame, fault
}
