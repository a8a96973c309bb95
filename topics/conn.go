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

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"

	"example.com/strata/topics/internal/recordbatch"
)

// versions are the protocol versions in use. Every broker from Kafka 2.4 on has them, and none
// has tagged fields, which [checkLengths] does not read.
var versions = map[protocol.ApiKey]int16{
	protocol.Produce: 8, protocol.Fetch: 11, protocol.ListOffsets: 5, protocol.Metadata: 8,
	protocol.CreateTopics: 4, protocol.InitProducerId: 1, protocol.FindCoordinator: 2, protocol.OffsetCommit: 7,
	protocol.SaslHandshake: 1, protocol.SaslAuthenticate: 1, protocol.ApiVersions: 2,
}

const maxResponseBytes = recordbatch.MaxBytes + 1<<20

var errGarbled = errors.New("the broker's answer is garbled")

// A conn is a connection to one broker, with one request under way at most.
type conn struct {
	net.Conn
	address string
	monitor *monitor
	// silence is how long the broker may send nothing while an answer is due.
	silence time.Duration
	lastID  int32
	// notBefore is when the broker's quota allows the next request.
	notBefore time.Time
}

func (c *Client) dial(ctx context.Context, address string) (_ *conn, err error) {
	silence := c.config.Patience / 3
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
	if err := link.checkVersions(ctx); err != nil {
		return nil, c.explainGreeting(err)
	}
	link.silence = silence
	if c.config.SASL != nil {
		err = link.authenticate(ctx, c.config.SASL)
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

func (c *conn) checkVersions(ctx context.Context) error {
	offered, err := ask[*apiversions.Response](ctx, c, &apiversions.Request{})
	if err != nil {
		return err
	}
	if offered.ErrorCode != 0 {
		return kafka.Error(offered.ErrorCode)
	}
	for _, api := range offered.ApiKeys {
		if version, used := versions[protocol.ApiKey(api.ApiKey)]; used && (version < api.MinVersion || version > api.MaxVersion) {
			return final(fmt.Errorf("the broker at %s lacks version %d of the %v request; Kafka 2.4 to 4 are supported", c.address, version, protocol.ApiKey(api.ApiKey)))
		}
	}
	return nil
}

func (c *conn) authenticate(ctx context.Context, login *SASL) error {
	mechanism, err := login.mechanism()
	if err != nil {
		return final(err)
	}
	handshake, err := ask[*saslhandshake.Response](ctx, c, &saslhandshake.Request{Mechanism: mechanism.Name()})
	switch {
	case err != nil:
		return err
	case handshake.ErrorCode != 0 && len(handshake.Mechanisms) == 0:
		return final(fmt.Errorf("the listener at %s does not use SASL", c.address))
	case handshake.ErrorCode != 0:
		return final(fmt.Errorf("the broker does not offer SASL %s, but %q; choose with -sasl-mechanism", mechanism.Name(), handshake.Mechanisms))
	}
	session, message, err := mechanism.Start(ctx)
	for done := false; !done && err == nil; {
		var answer *saslauthenticate.Response
		if answer, err = ask[*saslauthenticate.Response](ctx, c, &saslauthenticate.Request{AuthBytes: message}); err != nil {
			return err
		}
		if answer.ErrorCode != 0 {
			return final(fmt.Errorf("authentication failed: the broker refused the user name %q or its password (SASL %s)", login.Username, mechanism.Name()))
		}
		done, message, err = session.Next(ctx, answer.AuthBytes)
	}
	return err
}

// ask sends a request and decodes its answer.
func ask[Response protocol.Message](ctx context.Context, c *conn, request protocol.Message) (response Response, err error) {
	frame, err := c.exchange(ctx, request, nil, nil)
	if err != nil {
		return response, err
	}
	return decode[Response](c, request.ApiKey(), frame)
}

func decode[Response protocol.Message](c *conn, api protocol.ApiKey, frame []byte) (response Response, err error) {
	throttle, ok := checkLengths(response, versions[api], frame[frameHeader:])
	if !ok {
		return response, errGarbled
	}
	c.throttle(throttle)
	_, message, err := protocol.ReadResponse(bytes.NewReader(frame), api, versions[api])
	if err != nil {
		return response, err
	}
	return message.(Response), nil
}

func (c *conn) throttle(milliseconds int32) {
	if milliseconds > 0 {
		c.notBefore = time.Now().Add(min(time.Duration(milliseconds)*time.Millisecond, 3*c.silence))
		c.monitor.throttle(c.notBefore)
	}
}

// frameHeader is the size and the correlation ID that begin a response.
const frameHeader = 8

// exchange sends a request, followed by tail, and reads the whole response into buffer.
func (c *conn) exchange(ctx context.Context, request protocol.Message, tail, buffer []byte) ([]byte, error) {
	if err := sleep(ctx, time.Until(c.notBefore)); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	c.lastID++
	var head bytes.Buffer
	if err := protocol.WriteRequest(&head, versions[request.ApiKey()], c.lastID, "strata", request); err != nil {
		return nil, final(err)
	}
	binary.BigEndian.PutUint32(head.Bytes(), uint32(head.Len()-4+len(tail)))
	for parts := (net.Buffers{head.Bytes(), tail}); len(parts) > 0; {
		_ = c.SetWriteDeadline(time.Now().Add(c.silence))
		// A slow link may time out with part written; only a silent one has failed.
		if count, err := parts.WriteTo(c.Conn); err != nil && (count == 0 || !isTimeout(err)) {
			return nil, err
		}
	}
	var header [frameHeader]byte
	if _, err := io.ReadFull(c, header[:]); err != nil {
		return nil, err
	}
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
	_ = c.SetReadDeadline(time.Now().Add(c.silence))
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
