package topics

import (
	"crypto/tls"
	"time"
)

// DefaultPatience is the default of [Config.Patience].
const DefaultPatience = 30 * time.Second

// A Config says how to reach a cluster.
type Config struct {
	// Brokers are host:port addresses, of which one must answer.
	Brokers []string
	// TLS is nil for plain connections, and SASL for none but TLS's own authentication.
	TLS  *tls.Config
	SASL *SASL
	// Registry, if set, gives the schema registry once a message names a schema.
	Registry func() (Registry, error) `json:"-"`
	// Patience is how long a request is retried without progress before it fails.
	Patience time.Duration
	// Throttled, if set, is told of each delay that a broker's quota imposes. It may be called
	// concurrently.
	Throttled func(delay time.Duration) `json:"-"`
}
