package topics

import (
	"context"
	"errors"
	"time"
)

// longestThrottle bounds a delay that a broker announces, since no checksum covers it.
const longestThrottle = 15 * time.Minute

var (
	// errThrottled makes retry wait for as long as a quota holds the client back.
	errThrottled = errors.New("the broker is throttling this client")
	errStarved   = errors.New("the broker's quota lets no data through: others use it up, or one batch of the topic is " +
		"more than it allows in about ten seconds; raise consumer_byte_rate")
)

// throttle notes that the broker will ignore the connection for a while.
func (c *conn) throttle(milliseconds int32) {
	if milliseconds > 0 {
		delay := min(time.Duration(milliseconds)*time.Millisecond, longestThrottle)
		c.mutedUntil = time.Now().Add(delay)
		c.monitor.throttle(delay)
	}
}

// awaitTurn sleeps through a quota's delay. It cuts a long one short: if that is true, the request
// waits at the broker instead, and if it came of damage, the answer comes at once.
func (c *conn) awaitTurn(ctx context.Context) error {
	if c.hasWaited {
		return context.Cause(ctx)
	}
	c.hasWaited = true
	return sleep(ctx, min(time.Until(c.mutedUntil), c.silence))
}

// deadline is when the broker must have shown a sign of life.
func (c *conn) deadline() time.Time {
	return time.Now().Add(max(time.Until(c.mutedUntil), 0) + c.silence)
}

// checkStarved ends a fetch that has been throttled since a moment, if no other has got anything
// either. Kafka withholds an answer that would pass the quota, so it never sends a batch that
// is larger than a whole window's allowance.
func (c *Client) checkStarved(since time.Time) error {
	wait := min(time.Since(since), time.Since(time.Unix(0, c.lastFetched.Load())))
	if wait > c.config.Patience+c.quotaWindow {
		return final(&stallError{c.config.Patience, errStarved})
	}
	return errThrottled
}
