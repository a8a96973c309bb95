package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"
)

// firstContact is how long brokers have to answer at all. It covers one that is just starting.
const firstContact = 3 * time.Second

// A Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	config  Config
	monitor monitor
	// silence is how long a broker may send nothing while an answer is due.
	silence time.Duration
	// quotaWindow is how long Kafka remembers traffic for its quotas, by default.
	quotaWindow time.Duration
	// lastFetched is when a fetch last got messages, in nanoseconds since 1970.
	lastFetched atomic.Int64
	tokens      tokenCache

	mutex   sync.Mutex
	idle    map[string][]*conn
	seeds   []string // addresses to ask for metadata, the last good one first
	brokers map[int32]string
	leaders map[string][]int32
}

// Connect returns a client once a broker has answered. It fails within seconds if none does.
func Connect(ctx context.Context, config Config) (*Client, error) {
	config.Patience = cmp.Or(config.Patience, DefaultPatience)
	c := &Client{config: config, idle: map[string][]*conn{}, brokers: map[int32]string{}, leaders: map[string][]int32{}}
	c.silence, c.quotaWindow = config.Patience/3, 11*time.Second
	c.monitor.throttled = config.Throttled
	for _, address := range config.Brokers {
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(address, "9092")
		}
		c.seeds = append(c.seeds, address)
	}
	if len(c.seeds) == 0 {
		return nil, errors.New("no broker address")
	}
	err := c.retry(ctx, firstContact, func() (err error) {
		for range c.seeds {
			if _, err = c.describe(ctx); err == nil || isFinal(err) {
				break
			}
		}
		return err
	})
	var stalled *stallError
	if !errors.As(err, &stalled) {
		return c, err
	}
	if errors.As(err, new(*tokenError)) {
		return nil, marked(ErrUnreachable, "%w", stalled.cause)
	}
	addresses := strings.Join(config.Brokers, ", ")
	if greeting := (*greetingError)(nil); errors.As(err, &greeting) {
		return nil, marked(ErrUnreachable, "no Kafka broker answers at %s: %w", addresses, greeting)
	}
	if config.SASL == nil && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)) {
		return nil, fmt.Errorf("the broker at %s hangs up on requests, so it seems to need a login: see -sasl-username, or -config", addresses)
	}
	return nil, marked(ErrUnreachable, "no Kafka broker at %s (%w); name yours with -ip, or start one with: strata broker", addresses, stalled.cause)
}

// Close closes the client's connections.
func (c *Client) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, links := range c.idle {
		for _, link := range links {
			_ = link.Close()
		}
	}
	clear(c.idle)
}

// use lends a connection to a broker. One on which anything failed is not used again, and nor
// are its idle siblings, which a restart will have broken too.
func (c *Client) use(ctx context.Context, address string, work func(*conn) error) (err error) {
	var link *conn
	c.mutex.Lock()
	if links := c.idle[address]; len(links) > 0 {
		link, c.idle[address] = links[len(links)-1], links[:len(links)-1]
	}
	c.mutex.Unlock()
	if link != nil && !link.retireAt.IsZero() && time.Now().After(link.retireAt) {
		_ = link.Close()
		link = nil
	}
	if link == nil {
		if link, err = c.dial(ctx, address); err != nil {
			return err
		}
	}
	err = work(link)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	answered := err == nil || errors.As(err, new(kafka.Error)) || errors.Is(err, errThrottled)
	if c.idle[address] = append(c.idle[address], link); !answered || ctx.Err() != nil {
		for _, link := range c.idle[address] {
			_ = link.Close()
		}
		delete(c.idle, address)
	}
	return err
}

// askAny sends a request that every broker can answer, and tries another next time if it fails.
func askAny[Response protocol.Message](ctx context.Context, c *Client, request protocol.Message) (response Response, err error) {
	c.mutex.Lock()
	address := c.seeds[0]
	c.mutex.Unlock()
	if response, err = askAt[Response](ctx, c, address, request); err != nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.seeds[0] == address {
			c.seeds = append(c.seeds[1:], address)
		}
	}
	return response, err
}

func askAt[Response protocol.Message](ctx context.Context, c *Client, address string, request protocol.Message) (response Response, err error) {
	err = c.use(ctx, address, func(link *conn) error {
		response, err = ask[Response](ctx, link, request)
		return err
	})
	return response, err
}

// describe fetches metadata, and never creates a topic.
func (c *Client) describe(ctx context.Context, topics ...string) (*metadata.Response, error) {
	response, err := askAny[*metadata.Response](ctx, c, &metadata.Request{TopicNames: append([]string{}, topics...)})
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, broker := range response.Brokers {
		address := joinAddress(broker.Host, broker.Port)
		if c.brokers[broker.NodeID] = address; !slices.Contains(c.seeds, address) {
			c.seeds = append(c.seeds, address)
		}
	}
	return response, nil
}

func joinAddress(host string, port int32) string { return net.JoinHostPort(host, fmt.Sprint(port)) }

// atLeader runs work on a connection to a partition's leader, following it as it moves.
func (c *Client) atLeader(ctx context.Context, topic string, partition int32, work func(*conn) error) error {
	return c.retry(ctx, c.config.Patience, func() error {
		address, err := c.leader(ctx, topic, partition)
		if err == nil {
			err = c.use(ctx, address, work)
		}
		if err != nil {
			c.forget(topic)
		}
		return err
	})
}
