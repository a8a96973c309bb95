package topics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/strata/internal/base/fault"
)

// A Token is a credential for SASL OAUTHBEARER.
type Token struct {
	Value string `json:"-"`
	// Expiry is zero if it is unknown. The token is then used until a broker refuses it.
	Expiry time.Time
	// Extensions go to the broker with it, such as Confluent Cloud's logicalCluster.
	Extensions map[string]string
}

// A TokenSource makes a new token on each call. A client keeps one until it is about to expire.
type TokenSource interface {
	// Token returns an error that matches [ErrUnreachable] if trying again may help.
	Token(ctx context.Context) (Token, error)
}

// A tokenError is a failure to get a token, which is no fault of the brokers.
type tokenError struct{ error }

// A tokenCache holds the token that all connections of a client share.
type tokenCache struct {
	mutex   sync.Mutex
	token   Token
	renewAt time.Time
}

// get returns a token, and whether it is new.
func (c *tokenCache) get(ctx context.Context, source TokenSource) (_ Token, isNew bool, _ error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.token.Value != "" && (c.token.Expiry.IsZero() || time.Now().Before(c.renewAt)) {
		return c.token, false, nil
	}
	token, err := source.Token(ctx)
	switch {
	case err == nil:
		c.token, c.renewAt = token, renewalTime(time.Until(token.Expiry))
		return token, true, nil
	case time.Now().Before(c.token.Expiry):
		return c.token, false, nil
	case errors.Is(err, ErrUnreachable):
		return Token{}, false, &tokenError{err}
	}
	return Token{}, false, final(err)
}

func (c *tokenCache) drop(token Token) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.token.Value == token.Value {
		c.token = Token{}
	}
}

// presentToken logs in as RFC 7628 says.
func (c *Client) presentToken(ctx context.Context, link *conn) error {
	if c.config.SASL.Tokens == nil {
		return final(errors.New("SASL OAUTHBEARER needs a source of tokens"))
	}
	if err := link.chooseMechanism(ctx, oauthBearer); err != nil {
		return err
	}
	tokenCtx, cancel := context.WithTimeout(ctx, c.config.Patience)
	defer cancel()
	token, isNew, err := c.tokens.get(tokenCtx, c.config.SASL.Tokens)
	if err != nil {
		return err
	}
	message := "n,,\x01auth=Bearer " + token.Value + "\x01"
	for _, name := range slices.Sorted(maps.Keys(token.Extensions)) {
		message += name + "=" + token.Extensions[name] + "\x01"
	}
	answer, err := link.sendCredentials(ctx, []byte(message+"\x01"))
	// The reason for a refusal comes as a challenge, or with an error code.
	if err != nil || answer.ErrorCode == 0 && len(answer.AuthBytes) == 0 {
		return err
	}
	c.tokens.drop(token)
	reason := strings.ReplaceAll(string(answer.AuthBytes)+answer.ErrorMessage, token.Value, "…")
	err = fmt.Errorf("authentication failed: the broker refused the token (SASL %s): %s", oauthBearer, fault.Excerpt(reason))
	if isNew {
		return final(err)
	}
	return err
}
