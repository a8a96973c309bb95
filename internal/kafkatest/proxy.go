package kafkatest

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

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

// A Proxy forwards Kafka's frames between loopback ports, and damages some of Strata's.
type Proxy struct {
	mutex    sync.Mutex
	random   *rand.Rand
	faults   []Fault
	rate     float64
	left     int
	injected int
	onRows   func()
	delay    time.Duration
	offered  Versions
	refused  int

	targets sync.Map
	// era counts the interruptions, each of which ends the sessions before it.
	era, countdown int
	interruption   func()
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

// Front is the option that puts a fake's brokers behind the proxy.
func (p *Proxy) Front(t *testing.T) kfake.Opt {
	return kfake.ListenFn(func(string, string) (net.Listener, error) {
		broker, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Check(t, err)
		front, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Check(t, err)
		p.Serve(t, front, broker.Addr().String())
		return Disguise(broker, front.Addr()), nil
	})
}

// Disguise makes a fake broker advertise its proxy's address.
func Disguise(listener net.Listener, address net.Addr) net.Listener {
	return disguised{listener, address}
}

type disguised struct {
	net.Listener
	address net.Addr
}

func (d disguised) Addr() net.Addr { return d.address }

// Interrupt calls action in place of one of Strata's next frames, and cuts its connections.
// With nil, it withdraws the action, and waits for one that is under way.
func (p *Proxy) Interrupt(afterFrames int, action func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.countdown, p.interruption = afterFrames, action
}

// Redirect sends a listener's new connections to another target. An interruption may call it.
func (p *Proxy) Redirect(listener net.Listener, target string) { p.targets.Store(listener, target) }

// Serve forwards the listener's connections to target, unless they are redirected, until the test ends.
func (p *Proxy) Serve(t *testing.T, listener net.Listener, target string) {
	t.Cleanup(func() { testkit.Check(t, listener.Close()) })
	p.targets.LoadOrStore(listener, target)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.mutex.Lock()
			s := &session{proxy: p, era: p.era}
			p.mutex.Unlock()
			target, _ := p.targets.Load(listener)
			broker, err := net.Dial("tcp", target.(string))
			if err != nil {
				_ = client.Close()
				continue
			}
			go s.forward(client, broker, s.request)
			go s.forward(broker, client, s.response)
		}
	}()
}

// forward passes on what rewrite makes of each frame, and hangs up if that is nil.
func (s *session) forward(from, to net.Conn, rewrite func(frame []byte) []byte) {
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
		if frame = rewrite(frame); frame == nil {
			return
		}
		fault := Fault(-1)
		if key, isStrata := s.current(); isStrata {
			frame, fault = s.proxy.damage(frame, key, s.era)
		}
		if _, err := to.Write(frame); err != nil || fault == Cut {
			return
		}
		if fault == Stall {
			_, _ = io.Copy(io.Discard, from)
			return
		}
	}
}

func (p *Proxy) damage(frame []byte, key kmsg.Key, era int) ([]byte, Fault) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.countdown--; p.interruption != nil && p.countdown < 0 {
		p.interruption()
		p.interruption = nil
		p.injected++
		p.era++
	}
	if era != p.era {
		return nil, Cut
	}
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
	if key == kmsg.CreateTopics {
		return frame[:at], Cut // it could ask for a billion partitions
	}
	if at == 4 || at == 5 {
		return frame[:at], Cut // the fake broker panics at a request of an unknown kind
	}
	frame[at] ^= 1 << p.random.IntN(8)
	return frame, fault
}
