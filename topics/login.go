package topics

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
)

const (
	oauthBearer    = "OAUTHBEARER"
	mechanismNames = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM"
)

// SASL is a login.
type SASL struct {
	// Mechanism is PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.
	Mechanism string
	Username  string
	Password  string `json:"-"`
	// Tokens stands in for the name and the password with OAUTHBEARER.
	Tokens TokenSource `json:"-"`
}

// String keeps the password out of anything printed.
func (s SASL) String() string { return s.Mechanism + " as " + s.Username }

func (s *SASL) passwordMechanism() (sasl.Mechanism, error) {
	var algorithm scram.Algorithm
	switch strings.ToUpper(s.Mechanism) {
	case "PLAIN":
		return plain.Mechanism{Username: s.Username, Password: s.Password}, nil
	case "SCRAM-SHA-256":
		algorithm = scram.SHA256
	case "SCRAM-SHA-512":
		algorithm = scram.SHA512
	default:
		return nil, fmt.Errorf("the SASL mechanism %q is not supported; choose %s with -sasl-mechanism", s.Mechanism, mechanismNames)
	}
	mechanism, err := scram.Mechanism(algorithm, s.Username, s.Password)
	if err != nil {
		// The library's message would quote the password.
		return nil, errors.New("the user name or the password has a character that SCRAM does not allow")
	}
	return mechanism, nil
}

func (c *Client) authenticate(ctx context.Context, link *conn) error {
	login := c.config.SASL
	if strings.EqualFold(login.Mechanism, oauthBearer) {
		return c.presentToken(ctx, link)
	}
	mechanism, err := login.passwordMechanism()
	if err != nil {
		return final(err)
	}
	if err := link.chooseMechanism(ctx, mechanism.Name()); err != nil {
		return err
	}
	session, message, err := mechanism.Start(ctx)
	for done := false; !done && err == nil; {
		var answer *saslauthenticate.Response
		if answer, err = link.sendCredentials(ctx, message); err != nil {
			return err
		}
		if answer.ErrorCode != 0 {
			return final(fmt.Errorf("authentication failed: the broker refused the user name %q or its password (SASL %s)", login.Username, mechanism.Name()))
		}
		done, message, err = session.Next(ctx, answer.AuthBytes)
	}
	return err
}

func (c *conn) chooseMechanism(ctx context.Context, name string) error {
	handshake, err := ask[*saslhandshake.Response](ctx, c, &saslhandshake.Request{Mechanism: name})
	switch {
	case err != nil:
		return err
	case handshake.ErrorCode != 0 && len(handshake.Mechanisms) == 0:
		return final(fmt.Errorf("the listener at %s does not use SASL", c.address))
	case handshake.ErrorCode != 0:
		return final(fmt.Errorf("the broker does not offer SASL %s, but %q; choose with -sasl-mechanism", name, handshake.Mechanisms))
	}
	return nil
}

func (c *conn) sendCredentials(ctx context.Context, message []byte) (*saslauthenticate.Response, error) {
	answer, err := ask[*saslauthenticate.Response](ctx, c, &saslauthenticate.Request{AuthBytes: message})
	if err == nil && answer.SessionLifetimeMs > 0 {
		const longest = 24 * time.Hour
		c.retireAt = renewalTime(time.Duration(min(answer.SessionLifetimeMs, longest.Milliseconds())) * time.Millisecond)
	}
	return answer, err
}

// renewalTime leaves a fifth of a lifetime for slow requests and for clocks that differ.
func renewalTime(lifetime time.Duration) time.Time { return time.Now().Add(lifetime - lifetime/5) }
