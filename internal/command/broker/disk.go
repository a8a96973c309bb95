package broker

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A diskGuard stops all writing once one write has failed, as Kafka takes a failed disk offline.
// kfake counts a batch as stored before it writes it, and so would acknowledge the next attempt.
type diskGuard struct {
	refusal atomic.Pointer[string]
	// failed gets the refusal once.
	failed chan string
}

func newDiskGuard() *diskGuard { return &diskGuard{failed: make(chan string, 1)} }

func (g *diskGuard) fail(cause error) {
	refusal := fmt.Sprintf("strata broker cannot write to its disk: %v; make room and restart it", cause)
	if g.refusal.CompareAndSwap(nil, &refusal) {
		g.failed <- refusal
	}
}

// Logf implements [kfake.Logger], through which alone kfake tells of a failed write.
func (g *diskGuard) Logf(level kfake.LogLevel, format string, args ...any) {
	if level > kfake.LogLevelWarn || !strings.HasPrefix(format, "persist ") {
		return
	}
	for _, arg := range args {
		if cause, isError := arg.(error); isError {
			g.fail(cause)
		}
	}
}

func (g *diskGuard) watch(cluster *kfake.Cluster) {
	cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		refusal := g.refusal.Load()
		if refusal == nil {
			return nil, nil, false
		}
		asked := request.(*kmsg.ProduceRequest)
		if asked.Acks == 0 {
			return nil, kerr.KafkaStorageError, true // Hanging up is all that such a producer notices.
		}
		return refuse(asked, refusal), nil, true
	})
}

func refuse(request *kmsg.ProduceRequest, message *string) kmsg.Response {
	response := request.ResponseKind().(*kmsg.ProduceResponse)
	for _, topic := range request.Topics {
		answer := kmsg.NewProduceResponseTopic()
		answer.Topic, answer.TopicID = topic.Topic, topic.TopicID
		for _, partition := range topic.Partitions {
			result := kmsg.NewProduceResponseTopicPartition()
			result.Partition, result.ErrorCode, result.ErrorMessage = partition.Partition, kerr.KafkaStorageError.Code, message
			answer.Partitions = append(answer.Partitions, result)
		}
		response.Topics = append(response.Topics, answer)
	}
	return response
}
