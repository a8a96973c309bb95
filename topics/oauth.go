package topics

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"example.com/strata/internal/base/fault"
)

// clientCredentials gets tokens from an identity provider, by OAuth's grant of that name.
type clientCredentials struct {
	config     clientcredentials.Config
	client     *http.Client
	host       string
	extensions map[string]string
}

// clientCredentials reads the settings of OAUTHBEARER. Those that -sasl-username and
// STRATA_SASL_PASSWORD set come first, since flags override the file.
func (p Properties) clientCredentials(jaas Properties) (*clientCredentials, error) {
	config := clientcredentials.Config{
		TokenURL:     p.get("sasl.oauthbearer.token.endpoint.url"),
		ClientID:     cmp.Or(p.get("sasl.username", "sasl.oauthbearer.client.id", "sasl.oauthbearer.client.credentials.client.id"), jaas["clientId"]),
		ClientSecret: cmp.Or(p.get("sasl.password", "sasl.oauthbearer.client.secret", "sasl.oauthbearer.client.credentials.client.secret"), jaas["clientSecret"]),
		Scopes:       strings.Fields(cmp.Or(p.get("sasl.oauthbearer.scope"), jaas["scope"])),
	}
	endpoint, err := url.Parse(config.TokenURL)
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, errors.New("SASL OAUTHBEARER needs the https address of a token endpoint: -sasl-token-url, or sasl.oauthbearer.token.endpoint.url in -config")
	}
	if config.ClientID == "" || config.ClientSecret == "" {
		return nil, errors.New("SASL OAUTHBEARER needs a client's id and secret: -sasl-username and STRATA_SASL_PASSWORD, or sasl.jaas.config in -config")
	}
	// The provider has a truststore of its own, as it has for Kafka's clients.
	jaas["ssl.ca.location"] = p.get("https.ca.location")
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = jaas.tlsConfig(); err != nil {
		return nil, err
	}
	// A redirect could take the secret to another host.
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &clientCredentials{config, client, endpoint.Host, p.extensions(jaas)}, nil
}

func (p Properties) extensions(jaas Properties) map[string]string {
	extensions := map[string]string{}
	for option, value := range jaas {
		if name, isExtension := strings.CutPrefix(option, "extension_"); isExtension {
			extensions[name] = value
		}
	}
	for pair := range strings.SplitSeq(p.get("sasl.oauthbearer.extensions"), ",") {
		if name, value, isPair := strings.Cut(pair, "="); isPair {
			extensions[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return extensions
}

// Token implements [TokenSource].
func (c *clientCredentials) Token(ctx context.Context) (Token, error) {
	token, err := c.config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.client))
	if err == nil {
		return Token{Value: token.AccessToken, Expiry: token.Expiry, Extensions: c.extensions}, nil
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Token{}, fmt.Errorf("the certificate of the token endpoint at %s is not trusted: %w; name its authority with https.ca.location in -config", c.host, untrusted.Err)
	}
	refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	if !isRefusal {
		return Token{}, marked(ErrUnreachable, "no token from the endpoint at %s: %w", c.host, err)
	}
	// The body is left out, since it may repeat the request.
	status := refusal.Response.StatusCode
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		return Token{}, marked(ErrUnreachable, "the token endpoint at %s fails with status %d", c.host, status)
	}
	return Token{}, fmt.Errorf("authentication failed: the token endpoint at %s refused the client %q, its secret or its scope (status %d, %s)",
		c.host, c.config.ClientID, status, fault.Excerpt(refusal.ErrorCode))
}
