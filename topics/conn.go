package topics

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/segmentio/kafka-go/protocol"

	"example.com/strata/topics/internal/recordbatch"
)

// clientID is the name by which brokers' logs and quotas know Strata.
const clientID = "strata"

const maxResponseBytes = recordbatch.MaxBytes + 1<<20

var errGarbled = errors.New("the broker's answer is garbled")

// A conn is a connection to one broker, with one request under way at most.
type conn struct {
	net.Conn
	address string
	monitor *monitor
	// silence is how long the broker may send nothing while an answer is due.
	silence     time.Duration
	lastID      int32
	versions    map[protocol.ApiKey]int16
	hasTopicIDs bool
	// mutedUntil is when the broker's quota allows the next request.
	mutedUntil time.Time
	hasWaited  bool
	// retireAt, if set, is shortly before the broker ends the login's session.
	retireAt time.Time
}

func (c *Client) dial(ctx context.Context, address string) (_ *conn, err error) {
	silence := c.silence
	dialer := net.Dialer{Timeout: min(silence, firstContact)}
	raw, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = raw.Close()
		}
	}()
	link := &conn{Conn: raw, address: address, monitor: &c.monitor, silence: min(silence, firstContact)}
	if c.config.TLS != nil {
		if link.Conn, err = c.secure(ctx, link); err != nil {
			return nil, err
		}
	}
	if err := link.negotiate(ctx); err != nil {
		return nil, c.explainGreeting(err)
	}
	link.silence = silence
	if c.config.SASL != nil {
		err = c.authenticate(ctx, link)
	}
	return link, err
}

func (c *Client) secure(ctx context.Context, link *conn) (net.Conn, error) {
	config := c.config.TLS.Clone()
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(link.address)
	}
	secured := tls.Client(link.Conn, config)
	_ = secured.SetDeadline(time.Now().Add(link.silence))
	err := secured.HandshakeContext(ctx)
	if untrusted := (*tls.CertificateVerificationError)(nil); errors.As(err, &untrusted) {
		return nil, final(fmt.Errorf("the certificate of %s is not trusted: %w; name its authority with -tls-ca", link.address, untrusted.Err))
	}
	if err != nil {
		return nil, c.explainGreeting(fmt.Errorf("TLS handshake: %w", err))
	}
	return secured, nil
}

// explainGreeting names the likely cause when a broker accepts a connection and then fails it.
func (c *Client) explainGreeting(err error) error {
	var alert *net.OpError
	switch {
	case isFinal(err):
		return err
	case errors.As(err, &alert) && alert.Op == "remote error":
		return final(fmt.Errorf("the broker refused the TLS connection (%w); it wants a client certificate that it trusts: see -tls-cert and -tls-key", alert.Err))
	case c.config.TLS == nil:
		return &greetingError{fmt.Errorf("%w; if this is a Kafka listener, it may need -tls", err)}
	}
	return &greetingError{fmt.Errorf("%w; the listener may not use TLS, or may want a client certificate (-tls-cert)", err)}
}

// A greetingError says that something listens at an address, but did not answer as a broker.
type greetingError struct{ error }

// ask sends a request and decodes its answer.
func ask[Response protocol.Message](ctx context.Context, c *conn, request protocol.Message) (response Response, err error) {
	frame, err := c.exchange(ctx, request, nil, nil)
	if err != nil {
		return response, err
	}
	return decode[Response](c, request.ApiKey(), frame)
}

func decode[Response protocol.Message](c *conn, api protocol.ApiKey, frame []byte) (response Response, err error) {
	throttle, ok := checkLengths(response, c.versions[api], frame[frameHeader:])
	if !ok {
		return response, errGarbled
	}
	c.throttle(throttle)
	_, message, err := protocol.ReadResponse(bytes.NewReader(frame), api, c.versions[api])
	if err != nil {
		return response, err
	}
	return message.(Response), nil
}

// frameHeader is the size and the correlation ID that begin a response.
const frameHeader = 8

// exchange sends a request, followed by tail, and reads the whole response into buffer.
func (c *conn) exchange(ctx context.Context, request protocol.Message, tail, buffer []byte) ([]byte, error) {
	version, err := c.version(request.ApiKey())
	if err != nil {
		return nil, err
	}
	c.lastID++
	var head bytes.Buffer
	if err := protocol.WriteRequest(&head, version, c.lastID, clientID, request); err != nil {
		return nil, final(err)
	}
	return c.roundTrip(ctx, head.Bytes(), tail, buffer)
}

// roundTrip is exchange for a request that is encoded, but for its size.
func (c *conn) roundTrip(ctx context.Context, head, tail, buffer []byte) ([]byte, error) {
	if err := c.awaitTurn(ctx); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	binary.BigEndian.PutUint32(head, uint32(len(head)-4+len(tail)))
	for parts := (net.Buffers{head, tail}); len(parts) > 0; {
		_ = c.SetWriteDeadline(c.deadline())
		// A slow link may time out with part written; only a silent one has failed.
		if count, err := parts.WriteTo(c.Conn); err != nil && (count == 0 || !isTimeout(err)) {
			return nil, err
		}
	}
	var header [frameHeader]byte
	if _, err := io.ReadFull(c, header[:]); err != nil {
		return nil, err
	}
	c.mutedUntil, c.hasWaited = time.Time{}, false
	size := int(binary.BigEndian.Uint32(header[:])) + 4
	if int32(binary.BigEndian.Uint32(header[4:])) != c.lastID || size < frameHeader {
		return nil, errGarbled
	}
	if size > maxResponseBytes {
		return nil, fmt.Errorf("%w, or larger than %d MiB", errGarbled, maxResponseBytes>>20)
	}
	if cap(buffer) < size {
		buffer = make([]byte, size+size/16)
	}
	buffer = append(buffer[:0], header[:]...)[:size]
	_, err := io.ReadFull(c, buffer[frameHeader:])
	return buffer, err
}

// Read gives the broker its time anew for each piece.
func (c *conn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(c.deadline())
	return c.Conn.Read(p)
}

func isTimeout(err error) bool {
	var timeout net.Error
	return errors.As(err, &timeout) && timeout.Timeout()
}

func sleep(ctx context.Context, duration time.Duration) error {
	if duration > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(duration):
		}
	}
	return context.Cause(ctx)
}
