package schedule

import (
	"context"
	"maps"
	"slices"
	"time"

	"example.com/strata/internal/kafkatest"
)

// A fault is what befalls one job.
type fault string

const (
	calm      fault = "calm"
	cut       fault = "cut connections"
	stalled   fault = "stalled connections"
	damaged   fault = "damaged traffic"
	throttled fault = "a quota"
	killed    fault = "a killed job"
	fullDisk  fault = "a full disk"
	oldBroker fault = "old request versions"
)

// mayFail reports whether a job may give up under the fault.
func (f fault) mayFail() bool { return f == stalled || f == damaged || f == killed || f == fullDisk }

func (r *run) pickFault(more ...fault) fault {
	faults := append([]fault{calm, cut, stalled, throttled, killed, oldBroker}, more...)
	if !r.hasTransactions {
		faults = append(faults, damaged, damaged)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Upsets)) {
		faults = append(faults, fault(name), fault(name))
	}
	return faults[r.random.IntN(len(faults))]
}

// under runs a job, which exchanges about so many frames with the brokers, under a fault.
func (r *run) under(f fault, frames int, work job) error {
	r.t.Log("under", f)
	ctx, kill := context.WithCancel(r.t.Context())
	defer kill()
	client, seed, at := r.patient, r.random.Uint64(), r.random.IntN(frames)
	rate := 3 / float64(frames)
	switch f {
	case calm:
	case cut:
		r.Proxy.Schedule(seed, rate, 4, kafkatest.Cut)
	case stalled:
		client = r.hasty
		r.Proxy.Schedule(seed, rate, 1, kafkatest.Stall)
	case damaged:
		client = r.hasty
		r.Proxy.Schedule(seed, rate, 3, kafkatest.Corrupt)
	case throttled:
		r.Proxy.Throttle(5 * time.Millisecond)
		defer r.Proxy.Throttle(0)
		r.counts.add(string(f), 1)
	case oldBroker:
		// Versions are chosen when a connection is made.
		r.Proxy.Offer([]kafkatest.Versions{kafkatest.Redpanda, kafkatest.EventHubs}[seed%2])
		client.Close()
		defer client.Close()
		defer r.checkVersions()
		r.counts.add(string(f), 1)
	case fullDisk:
		client = r.hasty
		defer r.FillDisk(r.topic)()
		r.counts.add(string(f), 1)
	case killed:
		r.Proxy.Interrupt(at, kill)
	default:
		r.Proxy.Interrupt(at, func() { r.Upsets[string(f)](r.topic) })
	}
	err := r.do(ctx, client, work)
	r.Proxy.Interrupt(0, nil)
	if injected := r.Proxy.Schedule(0, 0, 0); injected > 0 {
		r.counts.add(string(f), injected)
	}
	// A connection that was damaged must not carry its state into the next job.
	r.hasty.Close()
	return err
}

func (r *run) checkVersions() {
	if refused := r.Proxy.Offer(nil); refused > 0 {
		r.t.Errorf("%d requests had a version that was not offered", refused)
	}
}
