package topics

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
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
	// Patience is how long a request is retried without progress before it fails.
	Patience time.Duration
}

// SASL is a login.
type SASL struct {
	// Mechanism is PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
	Mechanism string
	Username  string
	Password  string `json:"-"`
}

// String keeps the password out of anything printed.
func (s SASL) String() string { return s.Mechanism + " as " + s.Username }

func (s *SASL) mechanism() (sasl.Mechanism, error) {
	var algorithm scram.Algorithm
	switch strings.ToUpper(s.Mechanism) {
	case "PLAIN":
		return plain.Mechanism{Username: s.Username, Password: s.Password}, nil
	case "SCRAM-SHA-256":
		algorithm = scram.SHA256
	case "SCRAM-SHA-512":
		algorithm = scram.SHA512
	default:
		return nil, fmt.Errorf("the SASL mechanism %q is not supported; choose PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512 with -sasl-mechanism", s.Mechanism)
	}
	mechanism, err := scram.Mechanism(algorithm, s.Username, s.Password)
	if err != nil {
		// The library's message would quote the password.
		return nil, errors.New("the user name or the password has a character that SCRAM does not allow")
	}
	return mechanism, nil
}
