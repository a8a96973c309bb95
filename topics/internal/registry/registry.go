// Package registry fetches schemas from a registry that has the interface of Confluent's.
package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
)

// A Config says how to reach a registry.
type Config struct {
	// URLs are those of one registry's servers, without credentials.
	URLs []string
	// Username and Password are for basic authentication, and Token for bearer authentication.
	Username string
	Password string `json:"-"`
	Token    string `json:"-"`
	// TLS is nil to trust the system's authorities.
	TLS *tls.Config `json:"-"`
}

// String keeps the secrets out of anything printed.
func (c Config) String() string { return "the schema registry at " + strings.Join(c.URLs, ", ") }

// ErrUnreachable marks a failure that trying again may cure.
var ErrUnreachable = errors.New("does not answer")

// A Client remembers the schemas that others refer to. It is not safe for concurrent use.
type Client struct {
	config   Config
	patience time.Duration
	http     *http.Client
	api      *sr.Client
	referred map[version]sr.Schema
}

type version struct {
	subject string
	number  int
}

// New returns a client that waits for an answer as long as patience. It sends nothing yet.
func New(config Config, patience time.Duration) (*Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.TLS}
	c := &Client{config: config, patience: patience, http: &http.Client{Transport: transport, Timeout: patience}, referred: map[version]sr.Schema{}}
	options := []sr.ClientOpt{sr.URLs(config.URLs...), sr.HTTPClient(c.http), sr.UserAgent("strata"), sr.BearerToken(config.Token)}
	if config.Username != "" {
		options = append(options, sr.BasicAuth(config.Username, config.Password))
	}
	var err error
	c.api, err = sr.NewClient(options...)
	return c, err
}

// Close closes the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

var formats = map[sr.SchemaType]table.Format{sr.TypeAvro: table.Avro, sr.TypeProtobuf: table.Protobuf, sr.TypeJSON: table.JSONLines}

// LookUp returns the schema with an id. If the registry has none, the writer has that as its fault.
func (c *Client) LookUp(ctx context.Context, id messages.ID) (table.Writer, error) {
	var schema sr.Schema
	w := table.Writer{ID: id.Number()}
	err := c.ask(ctx, func() (err error) {
		if id.GUID() == "" {
			schema, err = c.api.SchemaByID(ctx, w.ID)
		} else {
			schema, w.ID, err = c.byGUID(ctx, id.GUID())
		}
		return err
	})
	switch {
	case isMissing(err):
		w.Fault = fmt.Sprintf("the schema registry has no %s", id)
		return w, nil
	case err == nil && schema.Schema == "":
		err = fmt.Errorf("%s does not answer as one: it gives no schema", c.config)
	}
	if w.Format = formats[schema.Type]; err == nil && w.Format != table.JSONLines {
		w.Text = schema.Schema
		err = c.addReferences(ctx, &w, schema.References, map[version]bool{})
	}
	if err != nil {
		return w, fmt.Errorf("fetching %s: %w", id, err)
	}
	return w, nil
}

// byGUID also returns the schema's number, which tells the newer of two.
func (c *Client) byGUID(ctx context.Context, guid string) (schema sr.Schema, number int, err error) {
	found, err := c.api.SchemaByGUID(ctx, guid)
	if err != nil {
		return schema, 0, err
	}
	ids, err := c.api.SchemaIDsByGUID(ctx, guid)
	for _, id := range ids {
		number = max(number, id.ID)
	}
	return found.Schema, number, err
}

// mostReferences ends a chain that has no end.
const mostReferences = 10_000

func (c *Client) addReferences(ctx context.Context, w *table.Writer, references []sr.SchemaReference, seen map[version]bool) error {
	for _, reference := range references {
		key := version{reference.Subject, reference.Version}
		if seen[key] {
			continue
		}
		if seen[key] = true; len(seen) > mostReferences {
			return fmt.Errorf("it refers to more than %d schemas", mostReferences)
		}
		if _, ok := c.referred[key]; !ok {
			err := c.ask(ctx, func() error {
				// A version that was deleted softly still serves old messages.
				found, err := c.api.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), key.subject, key.number)
				if err == nil {
					c.referred[key] = found.Schema
				}
				return err
			})
			if err != nil {
				return fmt.Errorf("it refers to version %d of %s: %w", key.number, fault.Excerpt(key.subject), err)
			}
		}
		if err := c.addReferences(ctx, w, c.referred[key].References, seen); err != nil {
			return err
		}
		w.References = append(w.References, c.referred[key].Schema)
	}
	return nil
}

// errMissing is the registry's own word that it lacks something. Any web server can say 404.
var errMissing = errors.New("does not have it")

func isMissing(err error) bool { return errors.Is(err, errMissing) }

// retryTime is how long a registry that fails quickly is tried.
const retryTime = 3 * time.Second

// ask repeats a request while that may help, and explains its failure.
func (c *Client) ask(ctx context.Context, request func() error) error {
	deadline := time.Now().Add(min(retryTime, c.patience))
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		err := request()
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err = c.explain(err); !errors.Is(err, ErrUnreachable) || time.Now().Add(pause).After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (c *Client) explain(err error) error {
	answer, isAnswer := errors.AsType[*sr.ResponseError](err)
	failure, isFailure := errors.AsType[*url.Error](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isUntrusted:
		return fault.New(fault.RegistryTrust, "%s is not trusted: %w", c.config, failure.Err)
	case isFailure:
		return fmt.Errorf("%s %w: %w", c.config, ErrUnreachable, failure.Err)
	case !isAnswer:
		return fmt.Errorf("%s does not answer as one: %w", c.config, err)
	case answer.StatusCode == http.StatusUnauthorized && c.config.Username+c.config.Token == "":
		return fault.New(fault.RegistryLogin, "%s needs a login", c.config)
	case answer.StatusCode == http.StatusUnauthorized:
		return fault.New(fault.RegistryLogin, "%s refuses the login", c.config)
	case answer.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%s refuses the login, or does not let this user read schemas", c.config)
	case answer.ErrorCode/100 == http.StatusNotFound:
		return fmt.Errorf("%s %w", c.config, errMissing)
	case answer.StatusCode >= http.StatusInternalServerError || answer.StatusCode == http.StatusTooManyRequests:
		return fmt.Errorf("%s %w but with status %d", c.config, ErrUnreachable, answer.StatusCode)
	}
	// The body stays out, since an error page may quote the request's credentials.
	return fmt.Errorf("%s does not answer as one: it gives status %d; is its path right?", c.config, answer.StatusCode)
}
