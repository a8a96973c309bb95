package topics

import (
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
)

// A finalError is one that trying again cannot cure.
type finalError struct{ error }

func (e *finalError) Unwrap() error { return e.error }

func final(err error) error { return &finalError{err} }

func isFinal(err error) bool {
	var code kafka.Error
	return errors.As(err, new(*finalError)) || errors.As(err, &code) && !isRetriable(code)
}

// isRetriable adds to kafka-go's list what Kafka's own clients also retry.
func isRetriable(code kafka.Error) bool {
	switch code {
	case kafka.BrokerNotAvailable, kafka.ReplicaNotAvailable, kafka.ConcurrentTransactions, kafka.Unknown:
		return true
	}
	return code.Temporary()
}

// ErrUnreachable marks every failure that trying again may cure, such as a broker that is down.
var ErrUnreachable = errors.New("the brokers are unreachable")

// A markedError matches a sentinel without quoting it.
type markedError struct{ mark, err error }

func marked(mark error, format string, args ...any) error {
	return &markedError{mark, fmt.Errorf(format, args...)}
}

func (e *markedError) Error() string   { return e.err.Error() }
func (e *markedError) Unwrap() []error { return []error{e.mark, e.err} }

// A stallError says that retries did not help.
type stallError struct {
	patience time.Duration
	cause    error
}

func (e *stallError) Error() string {
	return fmt.Sprintf("no progress from the brokers in %v (see -windows-time): %v", e.patience, e.cause)
}

func (e *stallError) Unwrap() []error { return []error{ErrUnreachable, e.cause} }

// brokerError explains an error code, or returns nil for none. operation is what Kafka's
// access control calls the request, such as Read.
func brokerError(code int16, topic, operation string) error {
	switch err := kafka.Error(code); err {
	case 0:
		return nil
	case kafka.TopicAuthorizationFailed:
		return &codeError{err, fmt.Sprintf("permission denied: this user needs %s on the topic %q", operation, topic)}
	case kafka.ClusterAuthorizationFailed:
		return &codeError{err, fmt.Sprintf("permission denied: this user needs %s on the topic %q (before Kafka 2.8, also IdempotentWrite on the cluster)", operation, topic)}
	case kafka.UnknownTopicOrPartition:
		return &codeError{err, fmt.Sprintf("the topic %q does not exist", topic)}
	case kafka.InvalidTopic:
		return &codeError{err, fmt.Sprintf("%q is not a valid topic name: use up to 240 letters, digits, dots, hyphens and underscores", topic)}
	case kafka.UnsupportedCompressionType:
		return &codeError{err, fmt.Sprintf("topic %q: the broker is too old for zstd compression, or does not allow it", topic)}
	default:
		return &codeError{err, fmt.Sprintf("topic %q: %v", topic, err)}
	}
}

// withDetail adds the broker's own words, which only newer versions of a response have.
func withDetail(err error, detail string) error {
	if err == nil || detail == "" {
		return err
	}
	return fmt.Errorf("%w (%.240s)", err, detail)
}

type codeError struct {
	code    kafka.Error
	message string
}

func (e *codeError) Error() string { return e.message }
func (e *codeError) Unwrap() error { return e.code }
