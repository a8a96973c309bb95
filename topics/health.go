package topics

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Health says how a client's requests fare at the moment.
type Health struct {
	// FailingSince is zero unless requests fail in a way that trying again may cure. It is set
	// at the first failure, long before a call gives up with [ErrUnreachable].
	FailingSince time.Time
	// Cause is the latest such failure.
	Cause error
	// ThrottledUntil is the end of the latest delay that a broker's quota has imposed.
	ThrottledUntil time.Time
}

// Health may be called while other calls are under way.
func (c *Client) Health() Health {
	c.monitor.mutex.Lock()
	defer c.monitor.mutex.Unlock()
	return c.monitor.health
}

// A monitor gathers the health of all requests of a client.
type monitor struct {
	mutex  sync.Mutex
	health Health
	// failing counts the requests that have failed and are being tried again.
	failing   int
	throttled func(delay time.Duration)
}

func (m *monitor) fail(began time.Time, cause error, isFirst bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if isFirst {
		m.failing++
	}
	if m.health.FailingSince.IsZero() {
		m.health.FailingSince = began
	}
	m.health.Cause = cause
}

func (m *monitor) end(hadFailed, succeeded bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if hadFailed {
		m.failing--
	}
	if succeeded && m.failing == 0 {
		m.health.FailingSince, m.health.Cause = time.Time{}, nil
	}
}

func (m *monitor) throttle(delay time.Duration) {
	if m.throttled != nil {
		m.throttled(delay)
	}
	until := time.Now().Add(delay)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if until.After(m.health.ThrottledUntil) {
		m.health.ThrottledUntil = until
	}
}

// retry repeats attempt until it succeeds, fails for good, or has failed for patience.
func (c *Client) retry(ctx context.Context, patience time.Duration, attempt func() error) (err error) {
	hadFailed := false
	defer func() { c.monitor.end(hadFailed, err == nil) }()
	deadline := time.Now().Add(patience)
	for pause := 2 * time.Millisecond; ; pause = min(pause+pause/2, 500*time.Millisecond) {
		began := time.Now()
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case isFinal(err):
			return err
		case errors.Is(err, errThrottled):
			deadline = time.Now().Add(patience)
		default:
			c.monitor.fail(began, err, !hadFailed)
			// A first attempt may have spent all the time waiting for a quota.
			if !hadFailed && time.Until(deadline) < patience/2 {
				deadline = time.Now().Add(patience / 2)
			}
			hadFailed = true
		}
		if time.Now().After(deadline) {
			return final(&stallError{patience, err})
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}
