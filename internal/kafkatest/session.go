package kafkatest

import (
	"bytes"
	"encoding/binary"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Versions has the newest version of each request that a broker offers. It lacks all others.
type Versions map[kmsg.Key]int16

// What other brokers offer at least, by their source and their users' logs.
var (
	Redpanda = Versions{
		kmsg.Produce: 7, kmsg.Fetch: 11, kmsg.ListOffsets: 4, kmsg.Metadata: 7, kmsg.OffsetCommit: 7, kmsg.FindCoordinator: 2,
		kmsg.SASLHandshake: 1, kmsg.ApiVersions: 3, kmsg.CreateTopics: 4, kmsg.InitProducerID: 1, kmsg.SASLAuthenticate: 1,
	}
	EventHubs = Versions{
		kmsg.Produce: 7, kmsg.Fetch: 6, kmsg.ListOffsets: 2, kmsg.Metadata: 5, kmsg.OffsetCommit: 3, kmsg.FindCoordinator: 1,
		kmsg.SASLHandshake: 1, kmsg.ApiVersions: 1, kmsg.CreateTopics: 2, kmsg.InitProducerID: 0, kmsg.SASLAuthenticate: 1,
	}
)

// Offer makes the brokers seem, to Strata, to have only these versions, or with nil their own.
// It returns how many requests were refused since the last call, for having another.
func (p *Proxy) Offer(versions Versions) (refused int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	refused, p.refused, p.offered = p.refused, 0, versions
	return refused
}

// Throttle announces a delay in each answer to a produce or fetch request of Strata's, and
// mutes the connection for that long, as a quota does.
func (p *Proxy) Throttle(delay time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.delay = delay
}

// A session is one connection through a proxy. Strata has one request under way at most.
type session struct {
	proxy *Proxy
	era   int

	mutex      sync.Mutex
	isStrata   bool
	key        kmsg.Key
	version    int16
	mutedUntil time.Time
}

func (s *session) current() (key kmsg.Key, isStrata bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.key, s.isStrata
}

func (s *session) request(frame []byte) []byte {
	const atKey, atVersion, atClient = 4, 6, 12
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.isStrata = len(frame) > atClient && bytes.HasPrefix(frame[atClient:], []byte("\x00\x06strata"))
	if !s.isStrata {
		return frame
	}
	s.key, s.version = kmsg.Key(binary.BigEndian.Uint16(frame[atKey:])), int16(binary.BigEndian.Uint16(frame[atVersion:]))
	time.Sleep(time.Until(s.mutedUntil))
	s.proxy.mutex.Lock()
	defer s.proxy.mutex.Unlock()
	if newest, isOffered := s.proxy.offered[s.key]; s.proxy.offered != nil && (!isOffered || s.version > newest) {
		s.proxy.refused++
		return nil
	}
	return frame
}

func (s *session) response(frame []byte) []byte {
	const atBody = 8
	s.proxy.mutex.Lock()
	delay, offered := s.proxy.delay, s.proxy.offered
	s.proxy.mutex.Unlock()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case !s.isStrata || len(frame) < atBody+4:
	case s.key == kmsg.ApiVersions && offered != nil:
		frame = append(frame[:atBody:atBody], offered.narrow(frame[atBody:], s.version)...)
		binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	case delay > 0 && (s.key == kmsg.Produce || s.key == kmsg.Fetch):
		at := atBody
		if s.key == kmsg.Produce {
			at = len(frame) - 4
		}
		binary.BigEndian.PutUint32(frame[at:], uint32(delay.Milliseconds()))
		s.mutedUntil = time.Now().Add(delay)
	}
	return frame
}

func (v Versions) narrow(body []byte, version int16) []byte {
	response := kmsg.ApiVersionsResponse{Version: version}
	if response.ReadFrom(body) != nil {
		return body
	}
	var kept []kmsg.ApiVersionsResponseApiKey
	for _, api := range response.ApiKeys {
		if newest, isOffered := v[kmsg.Key(api.ApiKey)]; isOffered {
			api.MaxVersion = min(api.MaxVersion, newest)
			kept = append(kept, api)
		}
	}
	response.ApiKeys = kept
	return response.AppendTo(nil)
}
